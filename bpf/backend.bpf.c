/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The server's side of the turn. A backend's time is held until it answers or waits for something:
 * only then is it certain that the client was waiting, and had not said goodbye.
 */
#include "spend.h"

static __always_inline __u32 group_of_sleep(__u32 cause)
{
	if (cause == CAUSE_TRANSPORT)
		return GROUP_TRANSPORT;
	if (cause < CAUSE_WAIT)
		return GROUP_SERVER_BLOCKED;
	switch ((cause - CAUSE_WAIT) / WAITS_PER_CLASS) {
	case WAIT_CLASS_LOCK:
		return GROUP_SERVER_LOCK;
	case WAIT_CLASS_LWLOCK:
		return GROUP_SERVER_LWLOCK;
	case WAIT_CLASS_IO:
		return GROUP_SERVER_IO;
	default:
		return GROUP_SERVER_WAIT;
	}
}

static __always_inline void charge_held(struct connection *connection, struct cpu_state *cpu)
{
	struct held_time *held = &connection->server;

	if (connection->phase == CONNECTION_RUNNING) {
		charge_activities(cpu, CAUSE_SERVER, held);
		connection->group_ns[GROUP_SERVER_CPU] += held_running_ns(held);
		connection->group_ns[GROUP_SERVER_RUNQUEUE] += held_runqueue_ns(held);
		connection->group_ns[GROUP_SERVER_IDLE_EXIT] +=
			held->activity_ns[ACTIVITY_IDLE_EXIT];
		connection->group_ns[GROUP_SERVER_THROTTLED] +=
			held->activity_ns[ACTIVITY_THROTTLED];
		if (held->sleep_ns)
			charge(cpu, connection, held->sleep_cause,
			       group_of_sleep(held->sleep_cause), held->sleep_ns);
	}
	begin_holding(held, held->turn_start);
}

static __always_inline bool has_unread_requests(const struct connection *connection)
{
	struct sock *sk = (struct sock *)connection->server_socket;

	return BPF_CORE_READ(sk, sk_receive_queue.qlen) > 0;
}

static __always_inline bool client_has_left(const struct connection *connection)
{
	struct sock *sk = (struct sock *)connection->server_socket;

	return BPF_CORE_READ(sk, sk_shutdown) & RCV_SHUTDOWN;
}

/* Under attach the next request may be hours away, so the reply is what counts. */
static __always_inline void count_watched_reply(struct connection *connection,
						struct cpu_state *cpu, __u64 now)
{
	if (!connection->replied) {
		connection->round_trips++;
		cpu->round_trips++;
	}
	if (!connection->between_transactions && !is_in_transaction())
		end_transaction(connection, cpu, now);
}

static __always_inline void give_turn(struct connection *connection, __u64 now)
{
	connection->between_transactions = !is_in_transaction();
	connection->sent_ahead = false;
	connection->reply_at = now;
}

/* A sleep in anything but ClientRead has ended. */
__noinline int backend_slept(struct connection *connection, __u32 cause, __u64 ns)
{
	struct cpu_state *cpu = this_cpu();

	if (!connection || !cpu || !ns)
		return 0;
	if (cause == CAUSE_CLIENT_WRITE)
		cause = CAUSE_TRANSPORT;
	if (ns > connection->longest_wait_ns) {
		connection->longest_wait_ns = ns;
		connection->longest_wait = cause;
	}
	if (client_holds_turn(connection) || client_has_left(connection)) {
		hold_sleep(&connection->server, cause, ns);
	} else if (connection->phase == CONNECTION_RUNNING) {
		charge_held(connection, cpu);
		charge(cpu, connection, cause, group_of_sleep(cause), ns);
	}
	return 0;
}

/* The backend cannot go on until its client reads or sends, so the turn is the client's. */
__noinline int backend_sleeps_on_client(struct task_state *task, struct connection *connection,
					__u64 now)
{
	struct cpu_state *cpu = this_cpu();

	if (!task || !connection || !cpu)
		return 0;
	if (connection->phase == CONNECTION_STARTING)
		return startup_sends(task, connection, now);
	if (task->sleep_cause == CAUSE_CLIENT_READ && has_unread_requests(connection))
		return 0;
	charge_held(connection, cpu);
	give_turn(connection, now);
	return 0;
}

/* Turns that end on another CPU than the one before show what a migration costs. */
static __always_inline void count_turn(struct connection *connection, struct cpu_state *cpu,
				       __u32 cpu_number)
{
	__u64 running_ns = connection->group_ns[GROUP_SERVER_CPU];
	struct turn_totals *turns = &cpu->moved_turns[DISTANCE_SAME_CPU];
	__u32 replied_on = connection->replied_on;

	if (unlikely(replied_on != cpu_number + 1)) {
		connection->replied_on = cpu_number + 1;
		turns = &cpu->moved_turns[distance_to(cpu, replied_on - 1)];
	}
	if (replied_on) {
		turns->count++;
		turns->running_ns += running_ns - connection->running_at_reply;
	}
	connection->running_at_reply = running_ns;
}

/*
 * Runs in the backend. The hand-over is provisional: if the backend sends again before a request
 * comes, the time in between is charged to it here, and the client's turn starts afresh.
 */
__noinline int backend_sends(struct task_state *task, struct connection *connection)
{
	__u32 cpu_number = bpf_get_smp_processor_id();
	struct cpu_state *cpu = cpu_at(cpu_number);
	__u64 now = bpf_ktime_get_ns();

	if (!task || !connection || !cpu)
		return 0;
	if (unlikely(connection->phase == CONNECTION_STARTING)) {
		spend_running(task, NULL, now);
		return startup_sends(task, connection, now);
	}
	spend_running(task, connection, now);
	charge_held(connection, cpu);
	if (settings.watches && connection->phase == CONNECTION_RUNNING)
		count_watched_reply(connection, cpu, now);
	if (unlikely(connection->sent_ahead) && !client_holds_turn(connection) &&
	    has_unread_requests(connection))
		return 0;

	if (!connection->replied && connection->thread && connection->phase == CONNECTION_RUNNING) {
		if (connection->request_cpu == cpu_number)
			cpu->replies[DISTANCE_SAME_CPU]++;
		else
			cpu->replies[distance_to(cpu, connection->request_cpu)]++;
		count_turn(connection, cpu, cpu_number);
	}
	connection->replied = true;
	give_turn(connection, now);
	return 0;
}

/* Data reached the client's socket from a proxy, another host, or a deferred softirq. */
__noinline int reply_arrives(struct connection *connection)
{
	struct cpu_state *cpu = this_cpu();
	__u64 now = bpf_ktime_get_ns();

	if (!connection || !cpu)
		return 0;
	if (connection->backend) {
		/* Later parts of a reply wait for the client to read, not for the network. */
		if (!connection->replied)
			connection->delivered_at = now;
	} else if (connection->phase == CONNECTION_RUNNING) {
		charge(cpu, connection, CAUSE_TRANSPORT, GROUP_TRANSPORT,
		       elapsed(MAX(connection->request_at, connection->reply_at), now));
		connection->reply_at = now;
	} else {
		connection->connect_ns[CONNECT_REMOTE] +=
			elapsed(MAX(connection->connected_at, connection->reply_at), now);
		connection_ready(connection, now);
	}
	connection->replied = true;
	return 0;
}

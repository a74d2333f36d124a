/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The client's side of the turn. One thread serves many clients, so a client's turn is divided when
 * the thread gets to it: up to the thread's last send or read it served others, and from there on
 * its own states apply.
 */
#include "spend.h"

static __always_inline void begin_client_turn(struct connection *connection, __u64 turn_start)
{
	begin_holding(&connection->client, turn_start);
	connection->queue_ns = 0;
	connection->parked_ns = 0;
	connection->parked_busy_ns = 0;
	connection->transport_ns = elapsed(turn_start, connection->delivered_at);
	connection->held_until = turn_start + connection->transport_ns;
	connection->has_read = false;
}

/* `may_park`: the reply has been read, so a thread that waits does so on purpose. */
__noinline int hold_pause(struct connection *connection, __u32 cause, __u64 ns, bool may_park,
			  bool shares_thread)
{
	if (!connection)
		return 0;
	if (cause < CAUSE_QUEUE)
		connection->client.activity_ns[cause % ACTIVITY_COUNT] += ns;
	else if (cause != CAUSE_PARKED)
		hold_sleep(&connection->client, cause, ns);
	else if (may_park)
		connection->parked_ns += ns;
	else if (shares_thread)
		connection->queue_ns += ns;
	else
		connection->transport_ns += ns;
	return 0;
}

static __always_inline void mark_served(struct task_state *task, __u64 now)
{
	task->thread.served_at = now;
	task->thread.paused_ns = 0;
	task->fault_ns = 0;
}

/* Holds the thread's time from `from` to `until`: its pauses, and the rest as running. */
__noinline int hold_own_time(struct connection *connection, struct task_state *task, __u64 from,
			     __u64 until, bool may_park)
{
	__u64 paused_ns = 0, running_ns, fault_ns;
	struct thread_state *thread;

	if (!connection || !task)
		return 0;
	thread = &task->thread;
	for (__u32 back = 1; back <= PAUSE_COUNT; back++) {
		struct pause *pause = &thread->pauses[(thread->next_pause - back) % PAUSE_COUNT];
		__u64 ns;

		if (pause->end <= from)
			break;
		ns = pause->end - MAX(pause->start, from);
		/* The oldest pause stands in for those that the ring has lost. */
		if (back == PAUSE_COUNT && pause->start > from)
			ns = MIN(elapsed(paused_ns, thread->paused_ns), pause->end - from);
		hold_pause(connection, pause->cause, ns, may_park, thread->connections > 1);
		paused_ns += ns;
	}
	running_ns = elapsed(from + paused_ns, until);
	fault_ns = MIN(task->fault_ns, running_ns);
	connection->client.activity_ns[ACTIVITY_CPU] += running_ns - fault_ns;
	connection->client.activity_ns[ACTIVITY_PAGE_FAULT] += fault_ns;
	return 0;
}

/* Divides the client's turn from where the last call stopped until now. */
static __always_inline void hold_client_time(struct connection *connection, struct task_state *task,
					     __u64 now, bool by_request)
{
	__u64 from = connection->held_until, until = now, served_at = task->thread.served_at;
	bool may_park = by_request && connection->has_read;

	if (served_at > from) {
		if (may_park)
			connection->parked_busy_ns += served_at - from;
		else
			connection->queue_ns += served_at - from;
		from = served_at;
	}
	/* A request that the network stack delivers late finds its sender gone from the CPU. */
	if (unlikely(task->phase == TASK_ASLEEP || task->phase == TASK_RUNNABLE)) {
		until = MAX(task->since, from);
		connection->transport_ns += elapsed(until, now);
	}
	hold_own_time(connection, task, from, until, may_park);
	connection->held_until = now;
	mark_served(task, now);
}

static __always_inline void charge_held(struct connection *connection, struct cpu_state *cpu)
{
	const struct held_time *held = &connection->client;

	charge_activities(cpu, CAUSE_CLIENT, held);
	connection->group_ns[GROUP_CLIENT_CPU] += held_running_ns(held);
	connection->group_ns[GROUP_CLIENT_SCHED] += held_runqueue_ns(held) +
						    held->activity_ns[ACTIVITY_IDLE_EXIT] +
						    held->activity_ns[ACTIVITY_THROTTLED];
	charge(cpu, connection, CAUSE_QUEUE, GROUP_CLIENT_QUEUE, connection->queue_ns);
	charge(cpu, connection, CAUSE_PARKED, GROUP_CLIENT_PARKED, connection->parked_ns);
	charge(cpu, connection, CAUSE_PARKED_BUSY, GROUP_CLIENT_PARKED, connection->parked_busy_ns);
	charge(cpu, connection, CAUSE_TRANSPORT, GROUP_TRANSPORT, connection->transport_ns);
	if (unlikely(held->sleep_ns))
		charge(cpu, connection, held->sleep_cause, GROUP_CLIENT_BLOCKED, held->sleep_ns);
}

/* Under attach. A connection that is idle between transactions delays nobody. */
static __always_inline void end_unseen_turn(struct connection *connection, struct cpu_state *cpu,
					    __u64 turn_start, __u64 now)
{
	if (connection->between_transactions)
		connection->transaction_start = now;
	else
		charge(cpu, connection, CAUSE_UNSEEN_CLIENT, GROUP_UNSEEN_CLIENT,
		       elapsed(turn_start, now));
	connection->between_transactions = false;
	connection->replied = false;
}

/* Charges the client's turn and passes it to the server. */
__noinline int end_client_turn(struct connection *connection, __u64 now, bool by_request)
{
	__u32 cpu_number = bpf_get_smp_processor_id();
	struct cpu_state *cpu = cpu_at(cpu_number);
	struct task_state *task;
	__u64 turn_start;

	if (!connection || !cpu || connection->is_setup)
		return 0;
	turn_start = READ_ONCE(connection->reply_at);
	task = task_at(connection->thread);
	if (task) {
		if (connection->client.turn_start != turn_start)
			begin_client_turn(connection, turn_start);
		hold_client_time(connection, task, now, by_request);
		charge_held(connection, cpu);
	} else {
		end_unseen_turn(connection, cpu, turn_start, now);
	}
	if (by_request && connection->replied) {
		connection->replied = false;
		connection->round_trips++;
		cpu->round_trips++;
		if (connection->between_transactions)
			end_transaction(connection, cpu, now);
	}
	connection->request_cpu = cpu_number;
	connection->request_at = MAX(now, turn_start);
	return 0;
}

/* A client's turn that no reply began: before it connects, or before its first request. */
__noinline int charge_unconnected_client(struct connection *connection, __u64 from, __u64 now)
{
	if (!connection)
		return 0;
	connection->reply_at = from;
	connection->replied = false;
	begin_client_turn(connection, from);
	connection->has_read = true;
	return end_client_turn(connection, now, true);
}

/* Behind a proxy the end of start-up cannot be seen, but none starts before the last connects. */
static __always_inline bool may_still_be_starting(const struct connection *connection)
{
	return !connection->backend && control.opened < control.expected_clients;
}

static __always_inline void first_request(struct connection *connection, __u64 now)
{
	if (!control.window_opened_at && connection->thread) {
		control.window_opened_at = control.last_ready_at;
		announce(EVENT_WINDOW_OPENED, 0);
	}
	connection->phase = CONNECTION_RUNNING;
	connection->replied = false;
	if (control.window_opened_at >= connection->reply_at) {
		__sync_fetch_and_add(&control.waited_for_window_ns,
				     control.window_opened_at - connection->reply_at);
		charge_unconnected_client(connection, control.window_opened_at, now);
	} else {
		end_client_turn(connection, now, true);
	}
	connection->transaction_start = now;
	__builtin_memcpy(connection->group_ns_at_start, connection->group_ns,
			 sizeof(connection->group_ns));
}

/* pgbench opens one connection to prepare, and closes it before its clients connect. */
static __always_inline void setup_sends(struct connection *connection, struct task_state *task)
{
	struct task_state *leader = task_at(task->thread.leader);

	if (leader && connection->phase == CONNECTION_READY)
		leader->thread.set_up = true;
}

__noinline int send_before_running(struct connection *connection, __u64 now)
{
	struct task_state *task;

	if (!connection)
		return 0;
	task = task_at(connection->thread);
	if (connection->phase == CONNECTION_READY && !connection->is_setup &&
	    !may_still_be_starting(connection)) {
		first_request(connection, now);
	} else if (task && connection->is_setup) {
		setup_sends(connection, task);
		mark_served(task, now);
	}
	return 0;
}

__noinline int client_sends(struct connection *connection)
{
	__u64 now = bpf_ktime_get_ns();

	if (!connection)
		return 0;
	if (unlikely(connection->phase != CONNECTION_RUNNING))
		return send_before_running(connection, now);
	if (client_holds_turn(connection))
		return end_client_turn(connection, now, true);
	connection->sent_ahead = true;
	return 0;
}

/* Tells a reply that waits from a client that is parked. Not attached where none can be. */
__noinline int client_reads(struct connection *connection)
{
	struct task_state *task = connection ? task_at(connection->thread) : NULL;
	__u64 now = bpf_ktime_get_ns(), turn_start;

	if (!connection || !task)
		return 0;
	turn_start = READ_ONCE(connection->reply_at);
	if (connection->is_setup || turn_start <= connection->request_at ||
	    connection->phase == CONNECTION_STARTING) {
		if (connection->phase == CONNECTION_RUNNING)
			mark_served(task, now);
		return 0;
	}
	if (connection->client.turn_start != turn_start)
		begin_client_turn(connection, turn_start);
	hold_client_time(connection, task, now, false);
	connection->has_read = true;
	return 0;
}

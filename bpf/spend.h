/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Where a stretch of a thread's time goes. Inline, because every context switch comes here. */
#pragma once
#include "burst.h"

static __always_inline void begin_holding(struct held_time *held, __u64 turn_start)
{
	held->turn_start = turn_start;
	__builtin_memset(held->activity_ns, 0, sizeof(held->activity_ns));
	held->sleep_ns = 0;
}

/* One slot serves: a turn seldom has two kinds of sleep that must be held. The longer names it. */
static __always_inline void hold_sleep(struct held_time *held, __u32 cause, __u64 ns)
{
	if (ns >= held->sleep_ns)
		held->sleep_cause = cause;
	held->sleep_ns += ns;
}

/* The part of [from, to] that lies in the current turn, whichever side has it. */
static __always_inline __u64 within_turn(struct connection *connection, __u64 from, __u64 to)
{
	__u64 request_at = READ_ONCE(connection->request_at);
	__u64 turn_start = later(request_at, connection->reply_at);

	if (connection->server.turn_start != turn_start)
		begin_holding(&connection->server, turn_start);
	return elapsed(later(from, turn_start), to);
}

static __always_inline void add_pause(struct thread_state *thread, __u32 cause, __u64 from,
				      __u64 to)
{
	struct pause *pause = &thread->pauses[thread->next_pause++ % PAUSE_COUNT];

	pause->start = from;
	pause->end = to;
	pause->cause = cause;
	thread->paused_ns += to - from;
}

static __always_inline struct connection *running_connection(const struct task_state *task)
{
	struct connection *connection = connection_at(task->connection);

	if (unlikely(!connection) || unlikely(connection->phase == CONNECTION_STARTING))
		return NULL;
	return connection;
}

#define STARTUP_NS(task, part) ((task)->process.startup_ns[(part)-CONNECT_STARTUP_CPU])

/* A server process has run until now. */
static __always_inline void spend_running(struct task_state *task, struct connection *connection,
					  __u64 now)
{
	__u64 ns = likely(connection) ? within_turn(connection, task->since, now)
				      : elapsed(task->since, now);
	__u64 fault_ns = lesser(task->fault_ns, ns);

	note_span(task, CAUSE_SERVER + ACTIVITY_CPU, task->since, now);
	if (likely(connection)) {
		connection->server.activity_ns[ACTIVITY_CPU] += ns - fault_ns;
		connection->server.activity_ns[ACTIVITY_PAGE_FAULT] += fault_ns;
	} else {
		STARTUP_NS(task, CONNECT_STARTUP_CPU) += ns - fault_ns;
		STARTUP_NS(task, CONNECT_STARTUP_PAGE_FAULT) += fault_ns;
	}
	task->fault_ns = 0;
	task->since = now;
}

/* Any traced thread was runnable, and not running, in [from, to]. */
static __always_inline void spend_runnable(struct task_state *task, __u32 activity, __u64 from,
					   __u64 to)
{
	struct connection *connection;

	if (task->occupant == OCCUPANT_CLIENT) {
		note_span(task, CAUSE_CLIENT + activity, from, to);
		add_pause(&task->thread, CAUSE_CLIENT + activity, from, to);
		return;
	}
	note_span(task, CAUSE_SERVER + activity, from, to);
	connection = running_connection(task);
	if (likely(connection)) {
		__u64 ns = within_turn(connection, from, to);

		connection->server.activity_ns[activity % ACTIVITY_COUNT] += ns;
	} else {
		STARTUP_NS(task, CONNECT_STARTUP_RUNQUEUE) += to - from;
	}
}

static __always_inline void spend_asleep(struct task_state *task, __u64 from, __u64 to)
{
	__u32 cause = task->sleep_cause;
	struct connection *connection;
	__u64 ns;

	note_span(task, cause, from, to);
	if (task->occupant == OCCUPANT_CLIENT) {
		add_pause(&task->thread, cause, from, to);
		return;
	}
	connection = running_connection(task);
	if (unlikely(!connection)) {
		STARTUP_NS(task, CONNECT_STARTUP_WAIT) += to - from;
		return;
	}
	ns = within_turn(connection, from, to);
	if (unlikely(cause != CAUSE_CLIENT_READ))
		backend_slept(connection, cause, ns);
	else if (!client_holds_turn(connection))
		hold_sleep(&connection->server, CAUSE_TRANSPORT, ns);
	else if (task->sleep_is_assumed)
		hold_sleep(&connection->server, CAUSE_SERVER_BLOCKED + BLOCKED_UNKNOWN, ns);
}

/* An idle CPU means an idle exit, unless the task came to it out of another CPU's queue. */
static __always_inline void spend_behind(struct task_state *task, struct cpu_state *cpu,
					 __u32 occupant, __u64 from, __u64 to)
{
	if (occupant == OCCUPANT_IDLE)
		occupant = task->behind;
	spend_runnable(task, ACTIVITY_IDLE_EXIT + occupant, from, to);
	if (unlikely(task->occupant == OCCUPANT_BACKGROUND))
		return;
	if (occupant == OCCUPANT_IDLE) {
		__u32 state = cpu->idle_state % IDLE_STATE_COUNT;

		cpu->idle_exits[state]++;
		cpu->idle_exit_ns[state] += to - from;
	} else if (unlikely(occupant == OCCUPANT_OTHER)) {
		note_neighbour(cpu, task->occupant, to - from);
	}
}

/* Moves one side's running and runnable time into the ledger. */
static __always_inline void charge_activities(struct cpu_state *cpu, __u32 side,
					      const struct held_time *held)
{
#pragma unroll
	for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
		cpu->cause_ns[side + activity] += held->activity_ns[activity];
}

static __always_inline __u64 held_running_ns(const struct held_time *held)
{
	return held->activity_ns[ACTIVITY_CPU] + held->activity_ns[ACTIVITY_PAGE_FAULT];
}

static __always_inline __u64 held_runqueue_ns(const struct held_time *held)
{
	return held->activity_ns[ACTIVITY_BEHIND_SERVER] +
	       held->activity_ns[ACTIVITY_BEHIND_CLIENT] +
	       held->activity_ns[ACTIVITY_BEHIND_BACKGROUND] +
	       held->activity_ns[ACTIVITY_BEHIND_OTHER];
}

static __always_inline void charge(struct cpu_state *cpu, struct connection *connection,
				   __u32 cause, __u32 group, __u64 ns)
{
	cpu->cause_ns[cause % CAUSE_COUNT] += ns;
	connection->group_ns[group % GROUP_COUNT] += ns;
}

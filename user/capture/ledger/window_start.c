#include "capture/ledger/window_start.h"

#include "capture/kernel/shared.h"
#include "capture/procfs.h"
#include "capture/server/process.h"
#include "parking.h"

/* The programs are running by now. Where one has changed the field, it knows better. */
#define REPLACE(field, old, new) __sync_bool_compare_and_swap(&(field), old, new)

static void forget_task_state(struct task_state *task, __u64 now)
{
	task->phase = TASK_UNKNOWN;
	task->since = now;
	task->woken_at = task->fault_since = task->fault_ns = 0;
	task->throttled = false;
	task->behind = OCCUPANT_IDLE;
	if (task->occupant == OCCUPANT_CLIENT) {
		task->sleep_cause = CAUSE_PARKED;
		task->thread.paused_ns = task->thread.pause_count = 0;
	} else {
		task->sleep_cause = CAUSE_SERVER_BLOCKED + BLOCKED_UNKNOWN;
	}
}

/* A request that follows no read in sight shows that the reply had been read before. */
static void assume_parked(struct connection *connection, __u64 now)
{
	connection->client = (struct held_time){.turn_start = now};
	connection->queue_ns = connection->parked_busy_ns = 0;
	connection->parked_ns = connection->transport_ns = 0;
	connection->held_until = now;
	connection->has_read = true;
}

void window_start_forget(const struct capture *capture, int64_t now_ns)
{
	const struct shared_state *shared = tracer_shared(capture->tracer);
	__u64 now = (__u64)now_ns;

	for (unsigned index = 1; index <= shared->control->highest_task; index++)
		forget_task_state(&shared->tasks[index], now);
	FOR_EACH_CONNECTION(shared, connection) {
		/* Its first request may have gone unseen. */
		if (connection->phase == CONNECTION_READY && connection->thread &&
		    !connection->is_setup)
			connection->phase = CONNECTION_RUNNING;
		if (connection->phase != CONNECTION_RUNNING)
			continue;
		connection->reply_at = now;
		connection->replied = connection->sent_ahead = false;
		connection->transaction_start = 0;
		if (pgbench_pauses(capture->pgbench))
			assume_parked(connection, now);
	}
	FOR_EACH_CPU(shared, cpu) {
		cpu->occupied_since = cpu->switched_at = now;
		cpu->throttled_until = cpu->running = cpu->handed_to = 0;
	}
}

static bool is_stopped(const struct process_stat *stat)
{
	return stat->state == 'T' || stat->state == 't';
}

static unsigned blocked_on(const struct process_stat *stat)
{
	g_autofree char *call = NULL;
	guint64 number;

	if (is_stopped(stat))
		return BLOCKED_STOPPED;
	call = procfs_text("/proc/%d/syscall", (int)stat->pid);
	if (!call || !g_ascii_isdigit(call[0]))
		return BLOCKED_UNKNOWN;
	number = g_ascii_strtoull(call, NULL, 10);
	return MIN(number, BLOCKED_UNKNOWN);
}

static unsigned sleep_cause(const struct task_state *task, const struct process_stat *stat,
			    __u32 wait_event)
{
	unsigned blocked;

	if (wait_event && !is_stopped(stat))
		return wait_cause(wait_event);
	blocked = blocked_on(stat);
	if (task->occupant != OCCUPANT_CLIENT)
		return CAUSE_SERVER_BLOCKED + blocked;
	if (blocked == SYSCALL_PPOLL || parks_like_ppoll(blocked) || blocked == BLOCKED_UNKNOWN)
		return CAUSE_PARKED;
	return CAUSE_CLIENT_BLOCKED + blocked;
}

/* A task that has not been seen to switch passes for running, unless it is found asleep here. */
static void look_up_sleep(struct task_state *task, __u32 wait_event)
{
	__u16 assumed = task->sleep_cause, cause;
	struct process_stat stat;

	if (task->phase != TASK_UNKNOWN || !process_stat_read((pid_t)task->pid, &stat) ||
	    (stat.state == 'R' && !task->woken_at))
		return;
	cause = sleep_cause(task, &stat, wait_event);
	if (REPLACE(task->phase, TASK_UNKNOWN, TASK_ASLEEP))
		REPLACE(task->sleep_cause, assumed, cause);
}

/* `expects_work`: its client sends again as soon as it can. */
static bool backend_is_busy(struct task_state *task, const struct control *control,
			    bool expects_work)
{
	pid_t pid = (pid_t)task->pid;
	__u32 wait_event = 0;
	__u64 statement = 0;
	bool awaits_client;

	process_read(pid, task->process.wait_address, &wait_event, sizeof(wait_event));
	awaits_client = wait_cause(wait_event) == CAUSE_CLIENT_READ ||
			wait_cause(wait_event) == CAUSE_CLIENT_WRITE;
	if (awaits_client && !expects_work)
		return false;
	look_up_sleep(task, wait_event);
	if (task->phase == TASK_ASLEEP &&
	    task->sleep_cause == CAUSE_SERVER_BLOCKED + BLOCKED_STOPPED)
		return expects_work || !awaits_client;
	if (wait_event)
		return !awaits_client;
	process_read(pid, control->symbols.query_string, &statement, sizeof(statement));
	return statement != 0;
}

static bool turn_is_the_servers(const struct capture *capture, const struct connection *connection)
{
	const struct shared_state *shared = tracer_shared(capture->tracer);
	struct task_state *thread = &shared->tasks[connection->thread];
	bool expects_work = false;

	if (connection->thread) {
		look_up_sleep(thread, 0);
		expects_work =
			!pgbench_pauses(capture->pgbench) &&
			(thread->phase != TASK_ASLEEP || thread->sleep_cause == CAUSE_PARKED);
	}
	if (!connection->backend)
		return expects_work;
	return backend_is_busy(&shared->tasks[connection->backend], shared->control, expects_work);
}

void window_start_look_up_silent(const struct capture *capture, int64_t forgot_ns)
{
	const struct shared_state *shared = tracer_shared(capture->tracer);
	__u64 forgot_at = (__u64)forgot_ns;

	FOR_EACH_CONNECTION(shared, connection) {
		__u64 request_at = connection->request_at;

		if (connection->phase == CONNECTION_RUNNING && connection->reply_at == forgot_at &&
		    request_at < forgot_at && turn_is_the_servers(capture, connection))
			REPLACE(connection->request_at, request_at, forgot_at);
	}
}

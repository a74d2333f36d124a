/*
 * A pgbench thread does not wait while one of its clients is ready to connect. So a thread that
 * waits has no clients left but the connected ones, and one that has ended has none.
 */
#include "capture/ledger/finished_clients.h"

#include <string.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "capture/kernel/shared.h"

struct thread_load {
	int connected;
	bool is_connecting;
};

/*
 * A thread also seems to wait for replies while it prepares a statement, looks up a remote host, or
 * goes on with a connection attempt from before a window of --duty.
 */
static bool waits_only_for_replies(const struct capture *capture)
{
	return capture->server && capture->traced_share >= 1 &&
	       strcmp(capture->pgbench->protocol, "prepared") != 0;
}

static bool has_nobody_to_connect(const struct capture *capture, const struct task_state *thread,
				  const struct thread_load *load)
{
	if (thread->phase != TASK_ASLEEP || load->is_connecting)
		return false;
	/* The main thread ends by waiting for the others. */
	if (thread->sleep_cause == CAUSE_CLIENT_BLOCKED + SYS_futex)
		return !load->connected;
	return thread->sleep_cause == CAUSE_PARKED && waits_only_for_replies(capture);
}

/* Threads go on meanwhile: one that has run since `scan_ns` counts as having all its clients. */
static int most_clients_left(const struct capture *capture)
{
	const struct shared_state *shared = tracer_shared(capture->tracer);
	const struct pgbench_options *pgbench = capture->pgbench;
	g_autofree struct thread_load *loads = g_new0(struct thread_load, shared->task_capacity);
	int per_thread = (pgbench->clients + pgbench->threads - 1) / pgbench->threads;
	__u64 scan_ns = (__u64)monotonic_ns();
	int left;

	FOR_EACH_CONNECTION(shared, connection) {
		struct thread_load *load = &loads[connection->thread];
		enum connection_phase phase = connection->phase;

		load->connected += phase != CONNECTION_FREE;
		load->is_connecting |= phase == CONNECTION_STARTING || phase == CONNECTION_READY;
	}
	left = loads[0].connected; /* opened between the windows of --duty, by any thread */
	FOR_EACH_TASK(shared, task) {
		const struct thread_load *load = &loads[task - shared->tasks];

		if (!task->pid || task->occupant != OCCUPANT_CLIENT)
			continue;
		left += has_nobody_to_connect(capture, task, load) && task->since < scan_ns
				? MIN(load->connected, per_thread)
				: per_thread;
	}
	return left;
}

int finished_clients(const struct capture *capture)
{
	const struct pgbench_options *pgbench = capture->pgbench;

	if (pgbench->rate > 0 || pgbench->threads < 1)
		return 0;
	return MAX(pgbench->clients - most_clients_left(capture), 0);
}

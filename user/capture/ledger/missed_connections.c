#include "capture/ledger/missed_connections.h"

#include "capture/kernel/shared.h"
#include "capture/server/process.h"

static __u64 read_pointer(const struct task_state *task, __u64 address)
{
	__u64 value = 0;

	process_read((pid_t)task->pid, address, &value, sizeof(value));
	return value;
}

/* It has started up, and does not replicate. */
static bool serves_a_client(const struct task_state *task, const struct server_symbols *symbols)
{
	bool is_walsender = false;

	if (!read_pointer(task, symbols->message_context))
		return false;
	process_read((pid_t)task->pid, symbols->is_walsender, &is_walsender, 1);
	return !is_walsender;
}

/* Returns whether it found any. */
static bool find_client_descriptors(const struct shared_state *shared)
{
	const struct server_symbols *symbols = &shared->control->symbols;
	bool found = false;

	for (unsigned index = 1; index <= shared->control->highest_task; index++) {
		struct task_state *task = &shared->tasks[index];
		__u32 pid = task->pid;
		int fd = 0;

		if (!pid || task->occupant == OCCUPANT_CLIENT || task->connection ||
		    task->process.client_fd || !serves_a_client(task, symbols))
			continue;
		process_read((pid_t)pid, read_pointer(task, symbols->client_port), &fd, sizeof(fd));
		/* Its entry may have passed to a new process meanwhile. */
		if (fd > 0 && task->pid == pid) {
			task->process.client_fd = fd;
			found = true;
		}
	}
	return found;
}

static void note_finished_startups(const struct shared_state *shared)
{
	const struct server_symbols *symbols = &shared->control->symbols;

	FOR_EACH_CONNECTION(shared, connection) {
		struct task_state *backend = &shared->tasks[connection->backend];
		__u64 wait_address;

		if (connection->phase != CONNECTION_STARTING || connection->is_setup ||
		    &shared->connections[backend->connection] != connection ||
		    !serves_a_client(backend, symbols))
			continue;
		wait_address = read_pointer(backend, symbols->wait_pointer);
		backend->process.wait_address =
			wait_address ? wait_address + symbols->wait_offset : 0;
		connection->between_transactions = true;
		/* Unless the backend has exited meanwhile. */
		__sync_bool_compare_and_swap(&connection->phase, CONNECTION_STARTING,
					     CONNECTION_READY);
	}
}

void missed_connections_follow(const struct capture *capture, bool is_first_window)
{
	const struct shared_state *shared = tracer_shared(capture->tracer);
	const struct bpf_program *finder = tracer_skeleton(capture->tracer)->progs.find_backends;

	if (capture->pgbench && !capture->pgbench->reconnects)
		return;
	/* Later processes are followed from their fork. */
	if (is_first_window && capture->watched_pid)
		tracer_visit_tasks(finder);
	if (find_client_descriptors(shared))
		tracer_visit_tasks(finder);
	note_finished_startups(shared);
}

/* Every hook on a round trip costs TPS, so this keeps only those that the run in hand needs. */
#include "base/clock.h"
#include "capture/collector.h"
#include "capture/kernel/shared.h"

#define RETRY_NS (50 * NS_PER_MS)

static void on_event(void *state G_GNUC_UNUSED, struct capture *capture,
		     const void *event G_GNUC_UNUSED, size_t size G_GNUC_UNUSED)
{
	const struct pgbench_options *pgbench = capture->pgbench;
	struct control *control = tracer_shared(capture->tracer)->control;

	if (!pgbench || capture->window_start_ns)
		return;
	control->single_statements = pgbench->single_statements;
	control->script_sleeps = pgbench->sleeps;
	control->parking_is_idle = pgbench->rate > 0;
	control->expected_clients = window_includes_connecting(pgbench) ? 0 : pgbench->clients;
}

/* Reads tell a reply that waits from a client that is parked, or is between two transactions. */
static bool needs_reads(const struct pgbench_options *pgbench)
{
	return pgbench->sleeps || pgbench->rate > 0 || pgbench->clients > pgbench->threads;
}

static int64_t detach_what_is_done(void *state G_GNUC_UNUSED, struct capture *capture)
{
	const struct shared_state *shared = tracer_shared(capture->tracer);
	struct pgtrace_bpf *skeleton = tracer_skeleton(capture->tracer);
	const struct pgbench_options *pgbench = capture->pgbench;
	bool all_local = true;

	if (skeleton->rodata->settings.watches) {
		if (!shared->control->postmaster)
			return monotonic_ns() + RETRY_NS;
		tracer_use_program(capture->tracer, skeleton->progs.find_watched_server, false);
		return 0;
	}
	if (!pgbench || pgbench->reconnects || pgbench->clients <= 0)
		return 0;
	if (shared->control->ready < (__u64)pgbench->clients)
		return monotonic_ns() + RETRY_NS;
	FOR_EACH_CONNECTION(shared, connection)
		all_local &= connection->phase == CONNECTION_FREE || connection->backend;
	tracer_use_program(capture->tracer, skeleton->progs.on_send, !all_local);
	tracer_use_program(capture->tracer, skeleton->progs.on_receive,
			   !all_local || needs_reads(pgbench));
	return 0;
}

const struct collector hooks_collector = {
	.name = "hooks",
	.event = on_event,
	.timer = detach_what_is_done,
};

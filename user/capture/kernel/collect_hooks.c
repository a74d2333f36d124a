/* Every hook on a round trip costs TPS, so this keeps only those that the run in hand needs. */
#include <linux/perf_event.h>

#include "base/clock.h"
#include "capture/collector.h"
#include "capture/kernel/shared.h"
#include "capture/kernel/support.h"

#define RETRY_NS (50 * NS_PER_MS)

static void configure(void *state G_GNUC_UNUSED, struct capture *capture)
{
	bpf_program__set_autoload(tracer_skeleton(capture->tracer)->progs.on_fault_event,
				  !tracer_has_tracepoint(capture->tracer, "page_fault_user"));
}

static bool attach_on_every_cpu(struct tracer *tracer, struct bpf_program *program, int event)
{
	for (int cpu = 0; cpu < tracer_shared(tracer)->cpu_count; cpu++) {
		int fd = support_open_software_event(event, cpu);

		if (fd < 0 && errno == ENODEV) /* offline */
			continue;
		if (fd < 0 || !tracer_attach_perf_event(tracer, program, fd))
			return false;
	}
	return true;
}

static void start(void *state G_GNUC_UNUSED, struct capture *capture)
{
	struct tracer *tracer = capture->tracer;
	struct pgtrace_bpf *skeleton = tracer_skeleton(tracer);

	if (attach_on_every_cpu(tracer, skeleton->progs.on_minor_fault_end,
				PERF_COUNT_SW_PAGE_FAULTS_MIN) &&
	    attach_on_every_cpu(tracer, skeleton->progs.on_major_fault_end,
				PERF_COUNT_SW_PAGE_FAULTS_MAJ) &&
	    (!bpf_program__autoload(skeleton->progs.on_fault_event) ||
	     attach_on_every_cpu(tracer, skeleton->progs.on_fault_event,
				 PERF_COUNT_SW_PAGE_FAULTS)))
		return;
	writer_put_unobserved(capture->writer, "page fault time",
			      "perf events are unavailable (%s); their time counts as running",
			      g_strerror(errno));
	tracer_use_program(tracer, skeleton->progs.on_fault, false);
	tracer_use_program(tracer, skeleton->progs.on_fault_event, false);
}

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
	.configure = configure,
	.start = start,
	.event = on_event,
	.timer = detach_what_is_done,
};

/* The server's page faults in the window, by mapping. */
#include "base/clock.h"
#include "capture/collector.h"
#include "capture/cpu/layout.h"
#include "capture/kernel/shared.h"
#include "capture/procfs.h"

static const char *const kind_ids[FAULT_KIND_COUNT] = {
	[FAULT_OTHER] = "other", [FAULT_SHARED] = "shared_buffers", [FAULT_HEAP] = "heap",
	[FAULT_CODE] = "code",	 [FAULT_STACK] = "stack",
};

struct faults_state {
	bool has_layout;
	int64_t counting_since_ns; /* a busy host may keep pgtrace from starting on time */
	struct fault_totals before[FAULT_KIND_COUNT];
};

static struct fault_totals read_totals(struct tracer *tracer, enum fault_kind kind)
{
	struct fault_totals sum = {0};

	for (int cpu = 0; cpu < tracer_cpu_count(tracer); cpu++) {
		const struct fault_totals *part = &tracer_cpu(tracer, cpu)->faults[kind];

		sum.minor += part->minor;
		sum.major += part->major;
		sum.ns += part->ns;
	}
	return sum;
}

static void count_from_here(void *state, struct capture *capture)
{
	struct faults_state *faults = state;

	faults->counting_since_ns = monotonic_ns();
	for (enum fault_kind kind = 0; kind < FAULT_KIND_COUNT; kind++)
		faults->before[kind] = read_totals(capture->tracer, kind);
}

static void server_found(void *state, struct capture *capture)
{
	g_autofree char *text = procfs_text("/proc/%d/maps", capture->server->postmaster);
	g_autoptr(GArray) mappings = parse_mappings(text);
	struct faults_state *faults = state;

	faults->has_layout = mappings->len > 0;
	if (!faults->has_layout)
		writer_put_unobserved(capture->writer, "page faults by mapping",
				      "the server's memory map cannot be read");
	layout_of_mappings(&tracer_skeleton(capture->tracer)->bss->server_layout, mappings);
	count_from_here(faults, capture);
}

static void window_opened(void *state, struct capture *capture)
{
	if (!window_includes_connecting(capture->pgbench))
		count_from_here(state, capture);
}

static void save(void *state, struct capture *capture)
{
	struct faults_state *faults = state;
	json_int_t from_us =
		MAX(faults->counting_since_ns - capture->window_start_ns, 0) / NS_PER_US;
	json_t *kinds = json_array();

	for (enum fault_kind kind = 0; faults->has_layout && kind < FAULT_KIND_COUNT; kind++) {
		struct fault_totals now = read_totals(capture->tracer, kind);
		const struct fault_totals *before = &faults->before[kind];
		json_t *row;

		if (now.minor == before->minor && now.major == before->major)
			continue;
		row = append_object(kinds);
		set_string(row, "id", kind_ids[kind]);
		set_integer(row, "minor", now.minor - before->minor);
		set_integer(row, "major", now.major - before->major);
		set_integer(row, "ns", now.ns - before->ns);
	}
	if (json_array_size(kinds) > 0)
		writer_put_latest(capture->writer, "faults",
				  json_pack("{sOsI}", "kinds", kinds, "from_us", from_us));
	json_decref(kinds);
}

const struct collector faults_collector = {
	.name = "faults",
	.state_size = sizeof(struct faults_state),
	.server_found = server_found,
	.window_opened = window_opened,
	.save = save,
};

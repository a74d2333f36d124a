/* Findings about how the machine is set up. */
#include <string.h>

#include "analysis/findings/rules.h"

#define IDLE_EXIT_SHARE 0.1
#define DEEP_IDLE_US 20
#define SECOND_NODE_SHARE 0.1
#define REMOTE_MEMORY_SHARE 0.2
#define MUCH_DIRTY_MB 256
#define ENOUGH_SAMPLES 1000

static void set_idle_fix(const struct evidence *evidence, json_t *finding)
{
	const json_t *remedy = json_object_get(evidence_section(evidence, "idle"), "remedy");
	const char *command = get_string(remedy, "command");

	/* Keeping every core awake can lower the clock under a power limit: be narrow, and test. */
	if (command)
		set_format(finding, "fix", "%s, after trying it with pgtrace prove.", command);
	else
		set_string(
			finding, "fix",
			"Use enough clients to keep the cores busy, or see what keeping them awake "
			"gives with pgtrace prove.");
}

static bool allows_deep_idle(const struct evidence *evidence)
{
	return fact_number(evidence, "host.idle_exit_latency_us") >= DEEP_IDLE_US &&
	       !(fact_number(evidence, "host.cpu_dma_latency_us") < DEEP_IDLE_US);
}

static void find_idle_exits(const struct evidence *evidence, json_t *finding)
{
	double share = share_of(evidence, "server.sched.idle_exit", "client.sched.idle_exit", NULL);

	if (share >= IDLE_EXIT_SHARE) {
		set_string(finding, "message",
			   "Cores fall asleep between messages, so the result depends on power "
			   "saving and on where the scheduler puts each process.");
		set_format(finding, "evidence", "Waking them takes %.0f%% of a transaction.",
			   100 * share);
		set_idle_fix(evidence, finding);
		set_number(finding, "share", share);
	} else if (isnan(share) && allows_deep_idle(evidence)) {
		set_string(finding, "message",
			   "Deep idle states are on, which slows runs with few clients.");
		set_format(finding, "evidence", "Of %s, the deepest takes %.0f us to leave.",
			   fact_text(evidence, "host.idle_states"),
			   fact_number(evidence, "host.idle_exit_latency_us"));
		set_string(finding, "fix",
			   "cpupower -c CPUS idle-set -D 10, for the benchmark's CPUs only, after "
			   "trying it with pgtrace prove.");
	}
}

static bool governor_saves_power(const struct evidence *evidence)
{
	const char *governor = fact_text(evidence, "host.governor");

	return *governor && strcmp(governor, "performance") != 0;
}

static void find_low_clock(const struct evidence *evidence, json_t *finding)
{
	const json_t *clock = evidence_section(evidence, "clock");
	double share = share_of(evidence, "server.cpu.low_clock", "client.cpu.low_clock", NULL);

	if (share >= SLIGHT_SHARE) {
		set_string(finding, "message",
			   "The cores ran below the clock that they can sustain.");
		set_format(finding, "evidence", "That costs up to %.0f%% of a transaction.",
			   100 * share);
		set_number(finding, "share", share);
	} else if (!clock && governor_saves_power(evidence)) {
		set_string(finding, "message",
			   "The CPU governor saves power, so the clock may follow the load.");
		set_format(finding, "evidence", "It is %s.", fact_text(evidence, "host.governor"));
	} else {
		return;
	}
	set_string(finding, "fix",
		   strcmp(fact_text(evidence, "host.governor"), "performance") == 0
			   ? "The governor is already performance: check scaling_max_freq, cooling "
			     "and the power limit."
			   : "cpupower frequency-set -g performance");
}

static double run_share_off_main_node(const json_t *placement)
{
	double largest = NAN;
	json_t *node;
	size_t index;

	json_array_foreach(json_object_get(placement, "nodes"), index, node)
		largest = fmax(largest, get_number(node, "run_share"));
	return 1 - largest;
}

static void find_numa_spread(const struct evidence *evidence, json_t *finding)
{
	const json_t *placement = evidence_section(evidence, "placement");
	double elsewhere = run_share_off_main_node(placement);
	double remote = get_number(placement, "remote_memory_share");
	const char *nodes = fact_text(evidence, "server.cpu_nodes");

	if (remote >= REMOTE_MEMORY_SHARE)
		set_format(finding, "evidence",
			   "About %.0f%% of shared memory was on another node than the backend.",
			   100 * remote);
	else if (elsewhere >= SECOND_NODE_SHARE)
		set_format(finding, "evidence",
			   "Backends ran %.0f%% of the time off their main node.", 100 * elsewhere);
	else if (isnan(elsewhere) && strpbrk(nodes, ",-"))
		set_format(finding, "evidence", "It may run on nodes %s.", nodes);
	else
		return;
	set_string(finding, "message",
		   "The server spans NUMA nodes, and results vary with where it lands.");
	set_format(finding, "fix",
		   "Start the server and pgbench under numactl --cpunodebind=0 --membind=0%s.",
		   g_str_has_prefix(fact_text(evidence, "server.numa_policy"), "interleave")
			   ? ""
			   : ", or the server under numactl --interleave=all");
}

/* NAN unless the profile could have shown the cost. */
static double clock_reading_share(const struct evidence *evidence)
{
	static const char *const readers[] = {"read_hpet", "acpi_pm_read", "pit_read", "i8253_read",
					      NULL};
	const json_t *profile = evidence_section(evidence, "profile");
	json_t *function;
	size_t index;
	double us = 0;

	if (!(get_number(profile, "samples") >= ENOUGH_SAMPLES) ||
	    g_strcmp0(get_string(json_object_get(profile, "symbols"), "kernel"), "kallsyms") != 0)
		return NAN;
	json_array_foreach(json_object_get(profile, "functions"), index, function) {
		if (g_strv_contains(readers, get_string_or(function, "name", "")))
			us += get_number_or(function, "us_per_tx", 0);
	}
	/* Reads with interrupts off are sampled elsewhere, so finding none proves nothing. */
	return us > 0 ? share_of_time(evidence, us) : NAN;
}

static void find_slow_clocksource(const struct evidence *evidence, json_t *finding)
{
	static const char *const slow[] = {"hpet", "acpi_pm", "pit", "xen", NULL};
	const char *source = fact_text(evidence, "host.clocksource");
	g_auto(GStrv) offered = g_strsplit(fact_text(evidence, "host.clocksources"), " ", 32);
	double share = clock_reading_share(evidence);

	if (!g_strv_contains(slow, source) || share < SLIGHT_SHARE / 2)
		return;
	set_string(finding, "message",
		   "Reading the clock is slow here, and pgbench, the server and pgtrace all do it "
		   "several times a statement.");
	if (isnan(share))
		set_format(finding, "evidence", "The clocksource is %s.", source);
	else
		set_format(finding, "evidence",
			   "The clocksource is %s, and takes at least %.0f%% of a transaction.",
			   source, 100 * share);
	set_string(finding, "fix",
		   g_strv_contains((const char *const *)offered, "tsc")
			   ? "echo tsc > /sys/devices/system/clocksource/clocksource0/"
			     "current_clocksource"
			   : "Find out why the kernel gave up the TSC: dmesg | grep -i tsc");
	set_number(finding, "share", share);
}

static void find_dirty_cache(const struct evidence *evidence, json_t *finding)
{
	double dirty_mb = fact_number(evidence, "host.dirty_mb");
	double disk_waits = share_of(evidence, "server.wait.io", "server.blocked", NULL);

	if (!(dirty_mb >= MUCH_DIRTY_MB) || disk_waits < SLIGHT_SHARE)
		return;
	set_string(
		finding, "message",
		"Earlier writes were still on their way to disk, and compete with the server's.");
	set_format(finding, "evidence", "%.0f MB of the page cache was dirty.", dirty_mb);
	set_string(finding, "fix", "Run sync first: --prepare sync.");
}

const struct finding_rule machine_rules[] = {
	{"slow_clocksource", "warning", 90, find_slow_clocksource},
	{"low_clock", "warning", 100, find_low_clock},
	{"idle_exit", "note", 110, find_idle_exits},
	{"numa_spread", "note", 130, find_numa_spread},
	{"dirty_cache", "note", 180, find_dirty_cache},
	{NULL},
};

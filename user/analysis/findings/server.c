/* Findings about the server's build, settings and state. */
#include <string.h>

#include "analysis/causes.h"
#include "analysis/findings/rules.h"
#include "base/text.h"

#define FRESH_SERVER_S 60
#define NOTABLE_MISS_RATIO 0.02
#define WAL_BOUND_SHARE 0.3
#define LARGE_SHARED_MEMORY_MB 4096

static void find_assertions(const struct evidence *evidence, json_t *finding)
{
	if (!get_bool(evidence->facts, "server.assertions"))
		return;
	set_string(finding, "message",
		   "The server is an assertion build, whose checks cost more in some releases than "
		   "in others.");
	set_string(finding, "evidence", "debug_assertions is on.");
	set_string(finding, "fix", "Build without --enable-cassert (meson: -Dcassert=false).");
}

static void find_unoptimised_build(const struct evidence *evidence, json_t *finding)
{
	if (!json_is_false(json_object_get(evidence->facts, "server.optimized")))
		return;
	set_string(finding, "message", "The server was compiled without optimisation.");
	set_format(finding, "evidence", "Its compiler flags amount to %s.",
		   get_string_or(evidence->facts, "server.optimization", "-O0"));
	set_string(finding, "fix", "Build with CFLAGS=-O2 (meson: --buildtype=release).");
}

/* A miss that the page cache serves is no wait, so the misses count as well as the waits. */
static void find_large_data(const struct evidence *evidence, json_t *finding)
{
	double data_mb = fact_number(evidence, "server.database_mb");
	double buffers_mb = fact_number(evidence, "server.shared_buffers_mb");
	double reads = fact_number(evidence, "stats.blocks_read");
	double misses = reads / (reads + fact_number(evidence, "stats.blocks_hit"));
	double waits = share_of(evidence, "server.wait.io.datafileread",
				"server.wait.io.aioiocompletion", NULL);
	g_autoptr(GString) text = NULL;

	if (!(data_mb > buffers_mb) || !(misses >= NOTABLE_MISS_RATIO || waits >= SLIGHT_SHARE))
		return;
	text = g_string_new(NULL);
	g_string_printf(text, "The database has %.0f MB and shared_buffers %.0f MB", data_mb,
			buffers_mb);
	if (isfinite(misses))
		g_string_append_printf(text, "; %.0f%% of block accesses missed", 100 * misses);
	if (waits >= SLIGHT_SHARE) {
		g_string_append_printf(text, "; reads take %.0f%% of a transaction", 100 * waits);
		set_number(finding, "share", waits);
	}
	set_string(finding, "message",
		   "The data does not fit in shared_buffers, so this also measures the page cache "
		   "or the disk.");
	set_format(finding, "evidence", "%s.", text->str);
	if (1.25 * data_mb > fact_number(evidence, "host.memory_mb") / 2)
		set_string(finding, "fix", "Unless that is the aim, use a smaller scale.");
	else
		set_format(finding, "fix",
			   "Unless that is the aim, set shared_buffers = %.0fMB or use a smaller "
			   "scale.",
			   1.25 * data_mb);
}

static void find_fresh_server(const struct evidence *evidence, json_t *finding)
{
	double uptime_s = fact_number(evidence, "server.uptime_s");

	if (!(uptime_s < FRESH_SERVER_S) ||
	    (evidence->analysis && uptime_s + evidence->analysis->range.from_s >= FRESH_SERVER_S))
		return;
	set_string(finding, "message",
		   "The server had only just started: its buffers are cold and not yet in memory.");
	set_format(finding, "evidence", "It had been up for %.0f s.", uptime_s);
	set_string(finding, "fix", "Warm it up with a run that you discard.");
}

static double wal_flush_us(const json_t *rows)
{
	double us = 0;
	json_t *row;
	size_t index;

	json_array_foreach(rows, index, row) {
		if (cause_has_trait(get_string_or(row, "id", ""), FLUSHES_WAL))
			us += get_number_or(row, "us_per_tx", 0);
	}
	return us;
}

/* Roots come first: they count the waits behind a flush, and not a lock holder's lack of CPU. */
static void find_wal_limit(const struct evidence *evidence, json_t *finding)
{
	const json_t *roots = evidence_section(evidence, "roots");
	const json_t *rows = json_array_size(roots) ? roots : evidence_section(evidence, "causes");
	double share = share_of_time(evidence, wal_flush_us(rows));
	const char *device = get_string(evidence->facts, "server.wal_device");

	if (!(share >= WAL_BOUND_SHARE))
		return;
	set_string(finding, "message",
		   "The run is bound by WAL flushes: it measures the disk more than PostgreSQL.");
	set_format(finding, "evidence",
		   "Flushing%s%s and waiting behind it take %.0f%% of a transaction.",
		   device ? " to " : "", device ? device : "", 100 * share);
	set_string(finding, "fix",
		   "Put pg_wal on a faster device, or take the disk out of the test with "
		   "PGOPTIONS='-c synchronous_commit=off'.");
	set_number(finding, "share", share);
}

static double shared_memory_fault_us(const struct evidence *evidence)
{
	const json_t *kinds = json_object_get(evidence_section(evidence, "faults"), "kinds");

	return get_number(find_by_id(kinds, "shared_buffers"), "us_per_tx");
}

static void find_small_pages(const struct evidence *evidence, json_t *finding)
{
	double size_mb = fact_number(evidence, "server.shared_memory_mb");
	double share = share_of_time(evidence, shared_memory_fault_us(evidence));

	if (strcmp(fact_text(evidence, "server.shared_memory_pages"), "normal") != 0 ||
	    !(evidence_is_traced(evidence) ? share >= NOTABLE_SHARE
					   : size_mb >= LARGE_SHARED_MEMORY_MB))
		return;
	set_string(finding, "message",
		   "Shared memory is in small pages, which each backend must fault in anew.");
	if (isnan(share))
		set_format(finding, "evidence", "It has %.0f MB.", size_mb);
	else
		set_format(finding, "evidence",
			   "Faults in its %.0f MB take %.0f%% of a transaction.", size_mb,
			   100 * share);
	set_format(finding, "fix",
		   "Reserve 2 MB pages with sysctl vm.nr_hugepages=%.0f, and restart with "
		   "huge_pages = on.",
		   ceil(size_mb / 2) + 1 + fmax(0, fact_number(evidence, "host.huge_pages")));
	set_number(finding, "share", share);
}

const struct finding_rule server_rules[] = {
	{"assertion_build", "warning", 10, find_assertions},
	{"unoptimised_build", "warning", 20, find_unoptimised_build},
	{"wal_bound", "note", 120, find_wal_limit},
	{"data_exceeds_shared_buffers", "note", 140, find_large_data},
	{"no_huge_pages", "note", 150, find_small_pages},
	{"server_just_started", "note", 190, find_fresh_server},
	{NULL},
};

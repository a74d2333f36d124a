/* The rules behind findings. findings.c gives each its id. */
#pragma once
#include "analysis/report.h"

/* Below these shares of a transaction's time, a measured cost is not worth a finding. */
#define SLIGHT_SHARE 0.02
#define NOTABLE_SHARE 0.05

struct evidence {
	const json_t *facts;
	const struct analysis *analysis; /* NULL without a run */
};

static inline double fact_number(const struct evidence *evidence, const char *key)
{
	return get_number(evidence->facts, key);
}

static inline const char *fact_text(const struct evidence *evidence, const char *key)
{
	return get_string_or(evidence->facts, key, "");
}

/* A key of the report so far, or NULL. */
const json_t *evidence_section(const struct evidence *evidence, const char *key);

/* Whether there is a ledger. Without one, shares are NAN and rules go by the facts. */
bool evidence_is_traced(const struct evidence *evidence);

/*
 * The rows under the given prefixes, which end with NULL, as a share of a transaction's time. That
 * leaves out what the clients spent parked on purpose.
 */
double share_of(const struct evidence *evidence, const char *prefix, ...) G_GNUC_NULL_TERMINATED;

/* The same for microseconds per transaction from another source. */
double share_of_time(const struct evidence *evidence, double us_per_tx);

/*
 * A rule that finds something sets "message", "evidence" and "fix" in `finding`, as sentences, and
 * "share" if it measured the cost. Otherwise it leaves `finding` empty.
 */
typedef void finding_rule(const struct evidence *evidence, json_t *finding);

/* workload.c */
finding_rule find_small_scale, find_short_run, find_saturated_pgbench;

/* server.c */
finding_rule find_assertions, find_unoptimised_build, find_large_data, find_fresh_server,
	find_wal_limit, find_small_pages;

/* maintenance.c */
finding_rule find_checkpoint, find_autovacuum;

/* machine.c */
finding_rule find_idle_exits, find_low_clock, find_numa_spread, find_slow_clocksource,
	find_dirty_cache;

/* contention.c */
finding_rule find_quota, find_throttling_mismatch, find_steal, find_busy_neighbour;

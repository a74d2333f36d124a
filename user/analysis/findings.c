#include "analysis/findings.h"

#include "analysis/findings/rules.h"
#include "analysis/sections.h"

/* A warning puts the result in doubt; a note says what shaped it. Ids never change. */
static const struct {
	const char *id;
	const char *severity;
	finding_rule *find;
} rules[] = {
	{"assertion_build", "warning", find_assertions},
	{"unoptimised_build", "warning", find_unoptimised_build},
	{"scale_too_small", "warning", find_small_scale},
	{"pgbench_saturated", "warning", find_saturated_pgbench},
	{"cpu_quota", "warning", find_quota},
	{"throttling_mismatch", "warning", find_throttling_mismatch},
	{"busy_neighbour", "warning", find_busy_neighbour},
	{"steal", "warning", find_steal},
	{"slow_clocksource", "warning", find_slow_clocksource},
	{"low_clock", "warning", find_low_clock},
	{"idle_exit", "note", find_idle_exits},
	{"wal_bound", "note", find_wal_limit},
	{"numa_spread", "note", find_numa_spread},
	{"data_exceeds_shared_buffers", "note", find_large_data},
	{"no_huge_pages", "note", find_small_pages},
	{"checkpoint_during_run", "note", find_checkpoint},
	{"autovacuum_during_run", "note", find_autovacuum},
	{"dirty_cache", "note", find_dirty_cache},
	{"server_just_started", "note", find_fresh_server},
	{"short_run", "note", find_short_run},
};

const json_t *evidence_section(const struct evidence *evidence, const char *key)
{
	const json_t *section =
		evidence->analysis ? json_object_get(evidence->analysis->report, key) : NULL;

	return json_is_null(section) ? NULL : section;
}

bool evidence_is_traced(const struct evidence *evidence)
{
	return evidence->analysis && evidence->analysis->ledger->rows->len > 0;
}

static double share_of_active_time(const struct ledger *ledger, double share_of_cycle)
{
	double active =
		1 - ledger_share(ledger, "client.think") - ledger_share(ledger, "client.finished");

	return active > 0 ? fmin(1, share_of_cycle / active) : 0;
}

double share_of(const struct evidence *evidence, const char *prefix, ...)
{
	double share = 0;
	va_list prefixes;

	if (!evidence_is_traced(evidence))
		return NAN;
	va_start(prefixes, prefix);
	for (; prefix; prefix = va_arg(prefixes, const char *))
		share += ledger_share(evidence->analysis->ledger, prefix);
	va_end(prefixes);
	return share_of_active_time(evidence->analysis->ledger, share);
}

double share_of_time(const struct evidence *evidence, double us_per_tx)
{
	double share = evidence_is_traced(evidence)
			       ? us_per_tx / evidence->analysis->ledger->cycle_us
			       : NAN;

	return isfinite(share) ? share_of_active_time(evidence->analysis->ledger, share) : NAN;
}

static json_t *findings_of(const struct evidence *evidence)
{
	json_t *findings = json_array();

	for (size_t index = 0; index < G_N_ELEMENTS(rules); index++) {
		json_auto_t *found = json_object();
		json_t *finding;

		rules[index].find(evidence, found);
		if (json_object_size(found) == 0)
			continue;
		finding = append_object(findings);
		set_string(finding, "id", rules[index].id);
		set_string(finding, "severity", rules[index].severity);
		json_object_update(finding, found);
		set_number(finding, "share", get_number(found, "share"));
	}
	return findings;
}

json_t *findings_of_facts(const json_t *facts)
{
	return findings_of(&(struct evidence){.facts = facts});
}

void analyse_findings(struct analysis *analysis)
{
	struct evidence evidence = {.facts = analysis->run->facts, .analysis = analysis};

	json_object_set_new(analysis->report, "findings", findings_of(&evidence));
}

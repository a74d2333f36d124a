/*
 * The report of one run, as the JSON document of docs/schema. Every format is rendered from that
 * document, so none can say what the JSON does not.
 */
#pragma once
#include "analysis/ledger.h"

/* What a section works from. Sections run in table order, and may read earlier ones' keys. */
struct analysis {
	const struct run *run;
	struct time_range range;
	const struct ledger *ledger;
	json_t *report;
};

json_t *report_of_run(const struct run *run, struct time_range range);

/* The same for a file: with several runs it also describes the series. */
json_t *report_of_recording(const struct recording *recording, struct time_range range);

void report_not_observed(struct analysis *analysis, const char *source, const char *reason);

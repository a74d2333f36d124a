#include "analysis/compare/trial.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/compare.h"
#include "analysis/report.h"

#define ROUND_PREFIX "ab round "

char *compare_round_label(guint32 experiment, int round)
{
	return g_strdup_printf(ROUND_PREFIX "%d of experiment %08x", round, experiment);
}

int trial_round_number(const struct trial *trial)
{
	long number = trial->round ? strtol(trial->round + strlen(ROUND_PREFIX), NULL, 10) : 0;

	return (int)CLAMP(number, 0, G_MAXINT);
}

static const char *why_unusable(const struct trial *trial)
{
	if (get_string(trial->run->end, "error"))
		return get_string(trial->run->end, "error");
	if (!(trial->tps > 0 && trial->tps < 1e12 && trial->clients > 0 && trial->clients < 1e9))
		return "it has no transaction rate";
	return NULL;
}

static struct trial *trial_new(const struct recording *recording, const struct run *run)
{
	struct trial *trial = g_new0(struct trial, 1);
	struct ledger *ledger = ledger_build(run, WHOLE_RUN);
	const json_t *summary = run_last_record(run, "pgbench");
	const char *label = get_string_or(run->start, "label", "");

	trial->run = run;
	trial->file = recording->name;
	trial->report = report_of_run(run, WHOLE_RUN);
	trial->tps = ledger->tps;
	trial->clients = ledger->clients;
	trial->traced = ledger->rows->len > 0;
	trial->paced = ledger->paced;
	trial->latency_us = get_number(summary, "latency_avg_ms") * 1000;
	trial->lag_us = get_number(summary, "lag_avg_ms") * 1000;
	trial->round = g_str_has_prefix(label, ROUND_PREFIX) ? label : NULL;
	trial->excluded = why_unusable(trial);
	if (!trial->excluded && g_strcmp0(get_string(run->start, "mode"), "attach") != 0)
		trial->client_count = (int)lround(trial->clients);
	ledger_free(ledger);
	return trial;
}

static void trial_free(void *pointer)
{
	struct trial *trial = pointer;

	json_decref(trial->report);
	g_free(trial);
}

static bool ran_to_its_end(const struct trial *trial)
{
	const json_t *end = trial->run->end;
	bool is_attach = trial->client_count == 0; /* for which Ctrl-C is the usual end */

	return end && (is_attach ||
		       (!get_bool(end, "interrupted") && get_number_or(end, "status", 0) == 0 &&
			!get_bool(run_last_record(trial->run, "pgbench"), "aborted")));
}

/* A run that was cut short is better than none, but it would bias whole ones. */
static void exclude_broken_runs(GPtrArray *trials)
{
	bool has_whole_run = false;

	for (guint i = 0; i < trials->len; i++) {
		const struct trial *trial = trials->pdata[i];

		has_whole_run |= !trial->excluded && ran_to_its_end(trial);
	}
	for (guint i = 0; has_whole_run && i < trials->len; i++) {
		struct trial *trial = trials->pdata[i];

		if (!trial->excluded && !ran_to_its_end(trial))
			trial->excluded = "it failed or was cut short";
	}
}

/* A file named twice would otherwise pass for repeats that agree perfectly. */
static void exclude_copies(GPtrArray *trials)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = 0; i < trials->len; i++) {
		struct trial *trial = trials->pdata[i];
		char *start = json_dumps(trial->run->start, JSON_SORT_KEYS);

		if (!g_hash_table_add(seen, g_strdup_printf("%a %s", trial->tps, start ?: "")) &&
		    !trial->excluded)
			trial->excluded = "it is a copy of another run";
		free(start);
	}
}

GPtrArray *trials_of_recordings(const GPtrArray *recordings)
{
	GPtrArray *trials = g_ptr_array_new_with_free_func(trial_free);

	for (guint i = 0; i < recordings->len; i++) {
		const struct recording *recording = recordings->pdata[i];

		for (guint j = 0; j < recording->runs->len; j++)
			g_ptr_array_add(trials, trial_new(recording, recording->runs->pdata[j]));
	}
	exclude_broken_runs(trials);
	exclude_copies(trials);
	return trials;
}

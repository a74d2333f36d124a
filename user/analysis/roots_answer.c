/* The main root in plain words: what it is, how it spreads, and what removing it would give. */
#include <string.h>

#include "analysis/root_ledger.h"
#include "analysis/roots.h"
#include "base/figure.h"

/* Less of the cycle than this is not worth a clause. */
#define NOTABLE_SHARE 0.1

/* A gain smaller than this is lost in the noise of a benchmark. */
#define NOTABLE_GAIN 1.03

static const char *describe_wait(const char *cause)
{
	if (strcmp(cause, "client.queue") == 0)
		return "replies waiting for pgbench";
	if (strcmp(cause, "server.wait.lwlock.walwrite") == 0)
		return "waits for another backend's flush";
	switch (state_kind_of(cause)) {
	case STATE_RUN_QUEUE:
		return "queueing for a core";
	case STATE_LOCK:
		return "lock waits";
	case STATE_LWLOCK:
		return "LWLock waits";
	default:
		return "waits for another process";
	}
}

/* The kind of wait through which the root acts most, and how much time that is. */
static const char *main_wait(const json_t *root, double *us_per_tx)
{
	const json_t *includes = json_object_get(root, "includes");
	const char *words = NULL;
	const json_t *cause;
	size_t i;

	*us_per_tx = 0;
	json_array_foreach(includes, i, cause) {
		const char *kind = describe_wait(get_string_or(cause, "id", ""));

		words = words ? words : kind;
		if (strcmp(kind, words) == 0)
			*us_per_tx += get_number(cause, "us_per_tx");
	}
	return words;
}

static void say_what_is_passed_over(json_t *report, const json_t *root)
{
	const json_t *first = json_array_get(json_object_get(report, "roots"), 0);

	if (get_number(first, "share") > get_number(root, "share"))
		report_say(report, "%s of that is slack (%s).",
			   figure_percent(get_number(first, "share")).text,
			   get_string(first, "label"));
}

static void say_root(json_t *report, const json_t *root)
{
	const char *process = get_string(root, "process");
	const char *relation = get_string(root, "relation");
	double wait_us, cycle_us = get_number(report, "cycle_us");
	const char *wait = main_wait(root, &wait_us);
	double own_us = get_number(root, "own_us_per_tx");
	g_autofree char *cost = NULL;

	report_say(report, "The main root cause, with %s of that time: %s%s%s%s.",
		   figure_percent(get_number(root, "share")).text, get_string(root, "label"),
		   process ? " (" : "", process ? process : "", process ? ")" : "");
	if (!(wait_us >= NOTABLE_SHARE * cycle_us))
		return;
	if (own_us > 0)
		cost = g_strdup_printf("takes %s itself, and ", figure_duration(own_us).text);
	report_say(report, "It %scauses %s of %s%s%s.", cost ? cost : "",
		   figure_duration(wait_us).text, wait, relation ? " on " : "",
		   relation ? relation : "");
}

static void say_prediction(json_t *report, const json_t *root)
{
	const json_t *range = json_object_get(root, "tps_range");
	double tps = get_number(root, "tps_if_removed"), halved = get_number(root, "tps_if_halved");
	const char *limit = get_string_or(root, "next_limit", "unknown");

	if (isfinite(halved))
		report_say(report, "With half of it, expect about %s TPS.", figure(halved).text);
	else if (tps < NOTABLE_GAIN * get_number(report, "tps"))
		report_say(report, "Removing it would gain little, since the limit is %s.", limit);
	else if (isfinite(tps))
		report_say(report, "Without it, expect %s to %s TPS; the next limit is %s.",
			   figure(json_number_value(json_array_get(range, 0))).text,
			   figure(json_number_value(json_array_get(range, 1))).text, limit);
}

bool roots_say_answer(json_t *report)
{
	const json_t *root = roots_main(report);
	const char *id = get_string(root, "id");

	if (!id || strcmp(id, "unaccounted") == 0 || state_awaits_task(state_kind_of(id)))
		return false;
	say_what_is_passed_over(report, root);
	say_root(report, root);
	say_prediction(report, root);
	return true;
}

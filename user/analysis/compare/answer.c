/* The comparison in plain words, from the rest of its document. */
#include <math.h>
#include <string.h>

#include "analysis/compare/comparison.h"
#include "analysis/report.h"
#include "base/figure.h"
#include "base/text.h"

#define LONGEST_VALUE 40

static bool has_verdict(const json_t *document, enum verdict verdict)
{
	return g_strcmp0(get_string(document, "verdict"), verdict_name(verdict)) == 0;
}

static bool has_interval(const json_t *document)
{
	return json_is_array(json_object_get(document, "interval_percent"));
}

static double side_figure(const json_t *document, int s, const char *key)
{
	return get_number(json_object_get(json_object_get(document, "sides"), SIDE_KEY(s)), key);
}

static char *describe_means(const struct comparison *comparison)
{
	const json_t *document = comparison->document;
	double a = comparison->sides[SIDE_A].tps, b = comparison->sides[SIDE_B].tps;
	/* Three digits would hide a small gap. */
	struct figure (*shown)(double) = a > 1000 && fabs(b / a - 1) < 0.1 ? figure_count : figure;

	if (comparison->by_latency)
		return g_strdup_printf(
			"%s -> %s latency",
			figure_duration(side_figure(document, SIDE_A, "latency_us")).text,
			figure_duration(side_figure(document, SIDE_B, "latency_us")).text);
	return g_strdup_printf("%s -> %s TPS", shown(a).text, shown(b).text);
}

static void write_headline(const struct comparison *comparison)
{
	json_t *document = comparison->document;
	double change = get_number(document, "change_percent") / 100;
	const char *direction = (change < 0) != comparison->by_latency ? "slower" : "faster";
	g_autofree char *means = describe_means(comparison);
	g_autofree char *where =
		json_object_get(document, "sweep")
			? g_strdup_printf(" at %.0f clients", comparison->sides[SIDE_A].clients)
			: g_strdup("");

	if (has_verdict(document, VERDICT_EQUIVALENT))
		set_format(document, "headline", "A and B are within %g%% of each other%s: %s",
			   100 * comparison->margin, where, means);
	else if (has_verdict(document, VERDICT_UNDECIDED) && has_interval(document))
		set_format(document, "headline", "No clear difference%s: %s (%s%s)", where, means,
			   change > 0 ? "+" : "", figure_percent(change).text);
	else
		set_format(document, "headline", "B %s %s %s than A%s: %s",
			   has_interval(document) ? "is" : "was", figure_percent(fabs(change)).text,
			   direction, where, means);
}

static void write_confidence(const struct comparison *comparison)
{
	json_t *document = comparison->document;
	const json_t *interval = json_object_get(document, "interval_percent");
	guint a = comparison->sides[SIDE_A].timed->len, b = comparison->sides[SIDE_B].timed->len;
	const char *unit = comparison->pairing == PAIRED ? "round" : "run";
	double more = get_number(document, "more_runs_to_decide");
	g_autoptr(GString) text = g_string_new(get_string(document, "verdict"));

	text->str[0] = g_ascii_toupper(text->str[0]);
	if (!has_interval(document)) {
		set_format(document, "confidence",
			   "%s: one run of %s cannot tell a gap from noise.", text->str,
			   a == b ? "each" : SIDE_NAME(a == 1 ? SIDE_A : SIDE_B));
		return;
	}
	g_string_append_printf(text, ": 95%% interval %s%% to %s%%, from ",
			       figure_signed(json_number_value(json_array_get(interval, 0))).text,
			       figure_signed(json_number_value(json_array_get(interval, 1))).text);
	if (comparison->pairing == PAIRED)
		g_string_append_printf(text, "%u interleaved rounds.", a);
	else
		g_string_append_printf(text, "%u runs of A and %u of B.", a, b);
	if (more > 1000)
		g_string_append_printf(
			text, " At this noise, even 1,000 more %ss may not decide it.", unit);
	else if (more > 0)
		g_string_append_printf(text,
				       " About %.0f more %s%s%s would decide it, if gap and noise "
				       "stay as they are.",
				       more, unit, more > 1 ? "s" : "",
				       comparison->pairing == PAIRED ? "" : " of each");
	set_string(document, "confidence", text->str);
}

static void append_difference(GString *text, const json_t *difference)
{
	const char *a = get_string(difference, "a"), *b = get_string(difference, "b");

	g_string_append_printf(text, "%s%s", text->len ? "; " : "",
			       get_string(difference, "label"));
	if (strlen(a) <= LONGEST_VALUE && strlen(b) <= LONGEST_VALUE)
		g_string_append_printf(text, " (%s -> %s)", *a ? a : "none", *b ? b : "none");
}

static void warn_of_other_workload(struct comparison *comparison)
{
	g_autoptr(GString) list = g_string_new(NULL);
	const json_t *difference;
	size_t index;

	json_array_foreach(json_object_get(comparison->document, "differences"), index,
			   difference) {
		if (get_bool(difference, "workload"))
			append_difference(list, difference);
	}
	if (list->len > 0)
		report_warn(comparison->document, "not_comparable",
			    "The workloads are not comparable. They differ in: %s.", list->str);
}

static void say_suspects(json_t *document, const json_t *lead)
{
	const json_t *suspects = json_object_get(lead, "suspects"), *difference, *key;
	g_autoptr(GString) list = g_string_new(NULL);
	size_t i, j;

	json_array_foreach(suspects, i, key) {
		json_array_foreach(json_object_get(document, "differences"), j, difference) {
			if (json_equal(key, json_object_get(difference, "key")))
				append_difference(list, difference);
		}
	}
	if (list->len > 0)
		report_say(document, "%s on it: %s.",
			   json_array_size(suspects) > 1 ? "Differences that bear"
							 : "The difference that bears",
			   list->str);
	else if (!get_string(lead, "process"))
		report_say(document, "No recorded difference between the set-ups bears on it.");
}

static char *name_family(const json_t *family)
{
	GString *text = g_string_new(get_string(family, "label"));

	if (get_string(family, "relation") &&
	    id_is_under(get_string(family, "id"), "server.wait.lock"))
		g_string_append_printf(text, " on %s", get_string(family, "relation"));
	if (get_string(family, "process"))
		g_string_append_printf(text, " (%s, in %s)", get_string(family, "process"),
				       get_string(family, "larger_in"));
	return g_string_free(text, FALSE);
}

static char *describe_family(const json_t *family)
{
	g_autofree char *name = name_family(family);
	GString *text = g_string_new(name);

	if (isfinite(get_number(family, "us_per_tx_a")))
		g_string_append_printf(text, ": %s -> %s per transaction",
				       figure_duration(get_number(family, "us_per_tx_a")).text,
				       figure_duration(get_number(family, "us_per_tx_b")).text);
	return g_string_free(text, FALSE);
}

static void say_lead(json_t *document, const json_t *lead)
{
	const json_t *symptom = json_object_get(lead, "shows_as");
	g_autofree char *cause = describe_family(lead);
	double share = get_number(lead, "share");

	if (g_strcmp0(get_string(lead, "id"), "unaccounted") == 0) {
		report_say(
			document,
			"The largest part of the gap is time that pgtrace could not account for.");
		return;
	}
	report_say(document, "%s the gap is %s.",
		   share > 1.25	 ? "More than all of"
		   : share > 0.5 ? "Most of"
				 : "The largest part of",
		   cause);
	if (symptom) {
		g_autofree char *name = name_family(symptom);

		report_say(document, "It shows up as %s.", name);
	}
	say_suspects(document, lead);
	if (json_object_get(lead, "waits_for"))
		report_say(document, "At the root of these waits is %s.",
			   get_string(json_object_get(lead, "waits_for"), "label"));
}

static void say_server_change(json_t *document, const json_t *lead)
{
	g_autofree char *change = NULL;

	report_say(document,
		   "An attach does not see the clients, so the gap in TPS may be theirs, and "
		   "only time in the server is compared.");
	if (!json_is_object(lead) || get_bool(lead, "may_be_noise"))
		return;
	change = describe_family(lead);
	report_say(document, "The largest change is in %s.", change);
	say_suspects(document, lead);
}

static void say_common_bottleneck(json_t *document, const json_t *bulk)
{
	const json_t *dwarfed = json_object_get(bulk, "dwarfs");

	report_say(document, "Both sides spend %s of their time or more on one thing: %s.",
		   figure_percent(get_number(bulk, "share")).text, get_string(bulk, "label"));
	if (json_is_object(dwarfed)) {
		g_autofree char *change = describe_family(dwarfed);

		report_say(document, "That dwarfs the change in %s.", change);
	} else {
		report_say(document, "That leaves little room for a difference elsewhere to show.");
	}
}

static void say_cause(const struct comparison *comparison)
{
	json_t *document = comparison->document;
	const json_t *lead = json_object_get(document, "lead");
	const json_t *bulk = json_object_get(document, "common_bottleneck");
	bool has_gap = has_verdict(document, VERDICT_DIFFERENT) || !has_interval(document);

	if (json_array_size(json_object_get(document, "causes")) == 0) {
		report_say(document, "Causes are unknown: they need a traced run of each side.");
	} else if (comparison->server_only) {
		say_server_change(document, lead);
	} else if (has_gap && json_is_object(lead) && !get_bool(lead, "may_be_noise")) {
		say_lead(document, lead);
	} else if (has_gap) {
		report_say(document, "No one cause stands out from the noise between runs.");
	} else if (get_bool(lead, "is_clear") && !bulk) {
		g_autofree char *change = describe_family(lead);

		report_say(document, "The clearest change is in %s.", change);
	}
	if (bulk)
		say_common_bottleneck(document, bulk);
}

static void say_rate(const struct comparison *comparison)
{
	json_t *document = comparison->document;

	if (comparison->by_latency)
		report_say(document,
			   "Both sides met their --rate, so latency is compared and not TPS. Of "
			   "that, schedule lag was %s in A and %s in B.",
			   figure_duration(side_figure(document, SIDE_A, "lag_us")).text,
			   figure_duration(side_figure(document, SIDE_B, "lag_us")).text);
	else if (comparison->throttled)
		report_say(document,
			   "A side that meets its --rate could have gone faster, so the gap in "
			   "TPS is not one in capacity.");
}

static void say_sweep(json_t *document)
{
	const json_t *points = json_object_get(json_object_get(document, "sweep"), "points"),
		     *point;
	g_autoptr(GString) counts = g_string_new(NULL);
	size_t index, different = 0;

	json_array_foreach(points, index, point) {
		if (has_verdict(point, VERDICT_DIFFERENT))
			g_string_append_printf(counts, "%s%.0f", different++ ? ", " : "",
					       get_number(point, "clients"));
	}
	if (different > 0)
		report_say(document, "Of %zu client counts, the sides differ at %s.",
			   json_array_size(points), counts->str);
}

void compare_answer(struct comparison *comparison)
{
	child_array(comparison->document, "answer");
	write_headline(comparison);
	write_confidence(comparison);
	warn_of_other_workload(comparison);
	say_cause(comparison);
	say_rate(comparison);
	say_sweep(comparison->document);
}

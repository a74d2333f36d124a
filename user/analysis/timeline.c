/* TPS and the ledger over time, with each dip, step, warm-up or drift and the cause that grew. */
#include <string.h>

#include "analysis/blame.h"
#include "analysis/causes.h"
#include "analysis/episodes.h"
#include "analysis/events.h"
#include "analysis/sections.h"
#include "base/figure.h"

#define MAX_POINTS 240
#define MAX_PLOTTED_CAUSES 8
#define MAX_SHOWN_EPISODES 9
#define MAX_SHOWN_EVENTS 500
#define MAX_TESTED_EVENTS 200
#define CLEAR_RISE 0.1
#define NOTABLE_LOSS 0.05

struct timeline {
	struct analysis *analysis;
	struct counting counting;
	json_t *events; /* of the whole run */
	json_t *out;
};

static struct ledger *ledger_of(const struct timeline *timeline, struct time_range range)
{
	return ledger_build_counted(timeline->analysis->run, range, &timeline->counting);
}

static double row_share(const struct ledger *ledger, const char *id)
{
	for (size_t index = 0; index < ledger->rows->len; index++) {
		if (strcmp(ledger_row(ledger, index)->id, id) == 0)
			return ledger_row(ledger, index)->share;
	}
	return 0;
}

/* The ledgers of stretches of equal time, each of whole bins. */
static GPtrArray *point_ledgers(const struct timeline *timeline, const GArray *bins, json_t *points)
{
	GPtrArray *ledgers = g_ptr_array_new_with_free_func((GDestroyNotify)ledger_free);
	struct time_range shown = timeline->analysis->range;
	double from_s = fmax(shown.from_s, g_array_index(bins, struct bin, 0).start_s);
	double to_s = fmin(shown.to_s, g_array_index(bins, struct bin, bins->len - 1).end_s);
	double least_s = (to_s - from_s) / (MAX_POINTS - 1);

	for (size_t index = 0; index < bins->len && from_s < to_s; index++) {
		double end_s = fmin(to_s, g_array_index(bins, struct bin, index).end_s);
		struct ledger *ledger;
		json_t *point;

		if (end_s < to_s && end_s - from_s < least_s)
			continue;
		ledger = ledger_of(timeline, (struct time_range){from_s, end_s});
		point = append_object(points);
		set_number(point, "start_s", from_s);
		set_number(point, "end_s", end_s);
		set_number(point, "tps", ledger->tps);
		g_ptr_array_add(ledgers, ledger);
		from_s = end_s;
	}
	return ledgers;
}

/* By mean share plus a part of the peak, so that the cause of a short dip is drawn too. */
static json_t *causes_to_plot(const struct ledger *whole, const GPtrArray *ledgers)
{
	json_t *peaks = json_object();
	json_t *causes = json_array();
	json_t *cause;
	size_t index;

	for (size_t point = 0; point < ledgers->len; point++) {
		const struct ledger *ledger = g_ptr_array_index(ledgers, point);

		for (index = 0; index < MIN(ledger->rows->len, MAX_PLOTTED_CAUSES); index++) {
			const struct ledger_row *row = ledger_row(ledger, index);

			set_number(peaks, row->id, fmax(get_number(peaks, row->id), row->share));
		}
	}
	for (index = 0; index < whole->rows->len; index++) {
		const struct ledger_row *row = ledger_row(whole, index);
		g_autofree char *label = cause_label(row->id);

		cause = append_object(causes);
		set_string(cause, "id", row->id);
		set_string(cause, "label", label);
		set_number(cause, "rank", row->share + get_number_or(peaks, row->id, 0) / 5);
	}
	json_decref(peaks);
	sort_by_number(causes, "rank");
	truncate_array(causes, MAX_PLOTTED_CAUSES);
	json_array_foreach(causes, index, cause)
		json_object_del(cause, "rank");
	return causes;
}

static void add_points(struct timeline *timeline, const GArray *bins)
{
	json_t *points = child_array(timeline->out, "points");
	g_autoptr(GPtrArray) ledgers = point_ledgers(timeline, bins, points);
	json_t *causes = causes_to_plot(timeline->analysis->ledger, ledgers);

	for (size_t point = 0; point < ledgers->len; point++) {
		json_t *shares = child_array(json_array_get(points, point), "shares");
		double rest = 1;
		json_t *cause;
		size_t index;

		json_array_foreach(causes, index, cause) {
			double share = row_share(ledgers->pdata[point], get_string(cause, "id"));

			json_array_append_new(shares, new_number(round(share * 1e4) / 1e4));
			rest -= share;
		}
		json_array_append_new(shares, new_number(round(rest * 1e4) / 1e4));
	}
	json_array_append_new(causes, json_pack("{s:s, s:s}", "id", "other", "label", "other"));
	json_object_set_new(timeline->out, "causes", causes);
}

/* Details are totals of the whole run: a name is given only if it cannot all lie elsewhere. */
static const char *certain_detail(const struct timeline *timeline, const struct ledger *slow,
				  const struct ledger_row *row)
{
	const json_t *details = run_last_record(timeline->analysis->run, "details");
	json_t *names = json_object_get(json_object_get(details, "rows"), row->id);
	double inside_ns = row->share * slow->clients * slow->window_s * slow->traced_share * 1e9;
	double whole_ns = 0;
	const char *name;
	json_t *value;

	json_object_foreach(names, name, value)
		whole_ns += json_number_value(value);
	json_object_foreach(names, name, value) {
		if (json_number_value(value) - fmax(0, whole_ns - inside_ns) > inside_ns / 2)
			return name;
	}
	return NULL;
}

static json_t *find_cause(const struct timeline *timeline, const struct episode *episode)
{
	struct ledger *slow = ledger_of(timeline, episode->slow);
	struct ledger *fast = ledger_of(timeline, episode->fast);
	struct blame blame = blame_slowdown(slow, fast);
	json_t *cause = blame.row ? json_object() : json_null();

	if (blame.row) {
		g_autofree char *theme = cause_theme(blame.row->id);
		g_autofree char *label = blame.with_its_theme
						 ? g_strconcat("time spent ", theme, NULL)
						 : cause_label(blame.row->id);

		set_string(cause, "id", blame.row->id);
		set_string(cause, "label", label);
		set_string(cause, "detail", certain_detail(timeline, slow, blame.row));
		set_number(cause, "share_of_change", blame.explained);
		set_number(cause, "share", blame.share);
		set_number(cause, "baseline_share", blame.baseline_share);
		set_bool(cause, "amplified", blame.amplified);
	}
	ledger_free(slow);
	ledger_free(fast);
	return cause;
}

/* One of each kind. What also covers the faster stretch does not set this one apart. */
static json_t *events_beside(const struct timeline *timeline, const struct episode *episode)
{
	json_t *found = json_array();
	json_t *kinds = json_object();
	json_t *event;
	size_t index;

	json_array_foreach(timeline->events, index, event) {
		const char *kind = get_string(event, "kind");
		bool throughout = get_number(event, "start_s") <= episode->fast.from_s &&
				  get_number(event, "end_s") >= episode->fast.to_s;

		if (event_lines_up(event, episode->slow) && !throughout &&
		    !json_object_get(kinds, kind)) {
			json_array_append(found, event);
			set_bool(kinds, kind, true);
		}
	}
	json_decref(kinds);
	return found;
}

static void describe_shape(GString *message, const struct episode *episode)
{
	struct figure change = figure_percent(fabs(episode->tps / episode->baseline_tps - 1));
	struct figure length = figure_duration(1e6 * (episode->when.to_s - episode->when.from_s));
	bool from_start = episode->fast.from_s > episode->when.from_s;

	if (episode->kind == EPISODE_DRIFT)
		g_string_printf(message, "TPS drifted %s by %s over the run",
				episode->tps < episode->baseline_tps ? "down" : "up", change.text);
	else if (episode->kind == EPISODE_WARM_UP)
		g_string_printf(message, "TPS was %s lower while warming up, until %.1f s",
				change.text, episode->when.to_s);
	else if (episode->kind == EPISODE_STEP && from_start)
		g_string_printf(message, "TPS was %s lower until %.1f s", change.text,
				episode->when.to_s);
	else if (episode->kind == EPISODE_STEP)
		g_string_printf(message, "TPS was %s lower from %.1f s on", change.text,
				episode->when.from_s);
	else
		g_string_printf(message, "TPS dipped by %s at %.1f s, for %s", change.text,
				episode->when.from_s, length.text);
}

static void write_message(json_t *entry, const struct episode *episode)
{
	const json_t *cause = json_object_get(entry, "cause");
	g_autoptr(GString) message = g_string_new(NULL);
	const char *joiner = ", along with";
	json_t *event;
	size_t index;

	describe_shape(message, episode);
	json_array_foreach(json_object_get(entry, "events"), index, event) {
		if (event_restates(event, get_string_or(cause, "id", "")))
			continue;
		g_string_append_printf(message, "%s %s", joiner, event_words(event));
		joiner = " and";
	}
	if (!json_is_object(cause)) {
		set_format(entry, "message", "%s. No one cause stands out.", message->str);
		return;
	}
	g_string_append_printf(message, ". Cause: %s", get_string(cause, "label"));
	if (get_string(cause, "detail"))
		g_string_append_printf(message, " (%s)", get_string(cause, "detail"));
	if (get_bool(cause, "amplified")) {
		set_format(entry, "message", "%s, which held up the clients queued behind it.",
			   message->str);
		return;
	}
	set_format(entry, "message", "%s; %s of the time, against %s when faster.", message->str,
		   figure_percent(get_number(cause, "share")).text,
		   figure_percent(get_number(cause, "baseline_share")).text);
}

/* Takes the reference to `cause`. */
static void add_episode(struct timeline *timeline, struct episode *episode, json_t *cause)
{
	static const char *const kinds[] = {
		[EPISODE_DIP] = "dip",
		[EPISODE_WARM_UP] = "warm_up",
		[EPISODE_STEP] = "step",
		[EPISODE_DRIFT] = "drift",
	};
	json_t *entry;

	/* Under --rate, a lull in the arrivals is chance. */
	if (timeline->analysis->ledger->paced &&
	    g_strcmp0(get_string(cause, "id"), "client.think") == 0) {
		json_decref(cause);
		return;
	}
	if (episode->kind == EPISODE_WARM_UP &&
	    cause_has_trait(get_string_or(cause, "id", ""), IMPOSED_BY_HOST))
		episode->kind = EPISODE_STEP;
	entry = append_object(child_array(timeline->out, "episodes"));
	set_string(entry, "kind", kinds[episode->kind]);
	set_number(entry, "start_s", episode->when.from_s);
	set_number(entry, "end_s", episode->when.to_s);
	set_number(entry, "tps", episode->tps);
	set_number(entry, "baseline_tps", episode->baseline_tps);
	set_number(entry, "change", episode->tps / episode->baseline_tps - 1);
	json_object_set_new(entry, "cause", cause);
	json_object_set_new(entry, "events", events_beside(timeline, episode));
	write_message(entry, episode);
}

static bool is_explained(const json_t *episodes, const json_t *event)
{
	json_t *episode;
	size_t index;

	json_array_foreach(episodes, index, episode) {
		const json_t *cause = json_object_get(episode, "cause");
		struct time_range when = {get_number(episode, "start_s"),
					  get_number(episode, "end_s")};

		if (json_is_object(cause) &&
		    !cause_has_trait(get_string_or(cause, "id", ""), IMPOSED_BY_HOST) &&
		    event_overlaps(event, when))
			return true;
	}
	return false;
}

/*
 * Noise in TPS can hide a dip that the ledger shows clearly. Where the server was busy with
 * something else, a smaller dip counts if one cause took up that much more of the time.
 */
static void add_dips_at_events(struct timeline *timeline, const GArray *bins)
{
	json_t *shown = child_array(timeline->out, "episodes");
	size_t tested = 0;
	json_t *event;
	size_t index;

	json_array_foreach(timeline->events, index, event) {
		struct time_range when = {get_number(event, "start_s"), get_number(event, "end_s")};
		struct episode episode;
		json_t *cause;

		if (!event_is_server_work(event) ||
		    !event_overlaps(event, timeline->analysis->range) || is_explained(shown, event))
			continue;
		if (json_array_size(shown) >= MAX_SHOWN_EPISODES || ++tested > MAX_TESTED_EVENTS)
			break;
		if (!episode_during(bins, when, &episode))
			continue;
		cause = find_cause(timeline, &episode);
		if (get_number(cause, "share") - get_number(cause, "baseline_share") >=
			    CLEAR_RISE &&
		    !cause_has_trait(get_string_or(cause, "id", ""), IMPOSED_BY_HOST))
			add_episode(timeline, &episode, cause);
		else
			json_decref(cause);
	}
}

static void add_episodes(struct timeline *timeline, const GArray *bins)
{
	struct analysis *analysis = timeline->analysis;
	g_autoptr(GArray) episodes = episodes_find(bins, analysis->ledger->paced);
	json_t *shown = child_array(timeline->out, "episodes");
	size_t omitted = 0;

	for (size_t index = 0; index < episodes->len; index++) {
		struct episode *episode = &g_array_index(episodes, struct episode, index);

		if (episode->when.to_s <= analysis->range.from_s ||
		    episode->when.from_s >= analysis->range.to_s)
			continue;
		if (json_array_size(shown) < MAX_SHOWN_EPISODES)
			add_episode(timeline, episode, find_cause(timeline, episode));
		else
			omitted++;
	}
	add_dips_at_events(timeline, bins);
	sort_by_number_ascending(shown, "start_s");
	set_integer(timeline->out, "smaller_episodes", (int64_t)omitted);
}

static void say_if_uneven(struct timeline *timeline)
{
	struct analysis *analysis = timeline->analysis;
	double lost_s = 0;
	json_t *episode;
	size_t index;

	json_array_foreach(json_object_get(timeline->out, "episodes"), index, episode)
		lost_s += fabs(get_number(episode, "change")) *
			  (get_number(episode, "end_s") - get_number(episode, "start_s"));
	if (range_is_whole(analysis->range) && lost_s >= NOTABLE_LOSS * analysis->ledger->window_s)
		report_say(analysis->report, "TPS was not steady: see its timeline below.");
}

static void add_events(struct timeline *timeline)
{
	json_t *shown = child_array(timeline->out, "events");
	size_t omitted = 0;
	json_t *event;
	size_t index;

	json_array_foreach(timeline->events, index, event) {
		if (!event_overlaps(event, timeline->analysis->range))
			continue;
		if (json_array_size(shown) < MAX_SHOWN_EVENTS)
			json_array_append(shown, event);
		else
			omitted++;
	}
	set_integer(timeline->out, "later_events", (int64_t)omitted);
}

void analyse_timeline(struct analysis *analysis)
{
	struct timeline timeline = {analysis, counting_of_run(analysis->run), NULL, NULL};
	g_autoptr(GArray) bins = throughput_bins(analysis->run, &timeline.counting);

	if (bins->len == 0)
		return;
	timeline.events = events_of_run(analysis->run);
	timeline.out = child_object(analysis->report, "timeline");
	set_number(timeline.out, "typical_tps", throughput_median(first_bin(bins), bins->len));
	add_episodes(&timeline, bins);
	add_events(&timeline);
	add_points(&timeline, bins);
	say_if_uneven(&timeline);
	json_decref(timeline.events);
}

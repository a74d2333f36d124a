/* What the runs' own reports say: findings, what was not observed, timeline and placement. */
#include "analysis/compare/comparison.h"

/* Keyed by `name`, the first entry of each kind, with how many runs of each side have it. */
static void gather(json_t *gathered, const struct side *side, int s, const char *key,
		   const char *name)
{
	const GPtrArray *trials = side->traced->len ? side->traced : side->timed;

	for (guint i = 0; i < trials->len; i++) {
		const struct trial *trial = trials->pdata[i];
		json_t *entry, *runs;
		size_t index;

		json_array_foreach(json_object_get(trial->report, key), index, entry) {
			const char *kind = get_string_or(entry, name, "");

			if (!json_object_get(gathered, kind))
				json_object_set_new(gathered, kind, json_copy(entry));
			runs = child_object(json_object_get(gathered, kind), "runs");
			set_integer(runs, SIDE_KEY(s),
				    (int64_t)get_number_or(runs, SIDE_KEY(s), 0) + 1);
		}
	}
}

static void merge_lists(struct comparison *comparison, const char *key, const char *name)
{
	json_t *merged = child_array(comparison->document, key), *gathered = json_object(), *entry;
	const char *kind;

	for_each_side(s) gather(gathered, &comparison->sides[s], s, key, name);
	json_object_foreach(gathered, kind, entry) {
		const json_t *runs = json_object_get(entry, "runs");

		set_string(entry, "sides",
			   json_object_size(runs) == SIDES ? "A and B"
			   : json_object_get(runs, "a")	   ? "A"
							   : "B");
		json_array_append(merged, entry);
	}
	json_decref(gathered);
}

static int by_tps(const void *left, const void *right)
{
	double x = (*(struct trial *const *)left)->tps, y = (*(struct trial *const *)right)->tps;

	return (x > y) - (x < y);
}

/* What cannot be averaged over runs is taken from the median one. */
static void copy_from_median_run(const struct side *side, json_t *entry)
{
	g_autoptr(GPtrArray) sorted = g_ptr_array_copy(side->traced, NULL, NULL);
	const struct trial *median;

	if (sorted->len == 0)
		return;
	g_ptr_array_sort(sorted, by_tps);
	median = sorted->pdata[sorted->len / 2];
	json_object_set(entry, "timeline", json_object_get(median->report, "timeline"));
	json_object_set(entry, "placement", json_object_get(median->report, "placement"));
}

void compare_reports(struct comparison *comparison)
{
	merge_lists(comparison, "findings", "id");
	merge_lists(comparison, "not_observed", "source");
	for_each_side(s) copy_from_median_run(
		&comparison->sides[s],
		child_object(child_object(comparison->document, "sides"), SIDE_KEY(s)));
}

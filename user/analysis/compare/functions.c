/* The functions that gained or lost CPU time, and each side's stacks for a flame graph. */
#include "analysis/compare/comparison.h"
#include "analysis/profile.h"

#define MOST_STACKS 1000

static GPtrArray *traced_runs(const struct side *side)
{
	GPtrArray *runs = g_ptr_array_new();

	for (guint i = 0; i < side->traced->len; i++)
		g_ptr_array_add(runs, (void *)((const struct trial *)side->traced->pdata[i])->run);
	return runs;
}

/* A new array of {stack, us_per_tx}: the mean over the runs that have a profile. */
static json_t *mean_stacks(const GPtrArray *trials)
{
	json_auto_t *sums = json_object();
	json_t *means = json_array(), *entry;
	double profiled = 0;
	const char *stack;
	size_t index;

	for (guint i = 0; i < trials->len; i++) {
		const struct trial *trial = trials->pdata[i];
		const json_t *stacks =
			json_object_get(json_object_get(trial->report, "profile"), "stacks");

		profiled += json_array_size(stacks) > 0;
		json_array_foreach(stacks, index, entry) {
			stack = get_string(entry, "stack");
			add_number(sums, stack, get_number_or(entry, "us_per_tx", 0));
		}
	}
	json_object_foreach(sums, stack, entry) {
		json_t *mean = append_object(means);

		set_string(mean, "stack", stack);
		set_number(mean, "us_per_tx", json_number_value(entry) / profiled);
	}
	sort_by_number(means, "us_per_tx");
	truncate_array(means, MOST_STACKS);
	return means;
}

void compare_functions(struct comparison *comparison)
{
	g_autoptr(GPtrArray) a = traced_runs(&comparison->sides[SIDE_A]);
	g_autoptr(GPtrArray) b = traced_runs(&comparison->sides[SIDE_B]);
	json_t *sides = child_object(comparison->document, "sides");

	json_object_set_new(comparison->document, "functions",
			    profile_compare((const struct run *const *)a->pdata, a->len,
					    (const struct run *const *)b->pdata, b->len));
	json_object_set_new(child_object(sides, "a"), "stacks",
			    mean_stacks(comparison->sides[SIDE_A].traced));
	json_object_set_new(child_object(sides, "b"), "stacks",
			    mean_stacks(comparison->sides[SIDE_B].traced));
}

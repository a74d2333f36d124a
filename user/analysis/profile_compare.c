#include <string.h>

#include "analysis/profile.h"
#include "analysis/statistics.h"

#define MAX_CHANGES 50
/* Hundreds of functions are compared at once, so two standard errors would flag a dozen. */
#define SIGNIFICANT_ERRORS 3.5
#define WHOLE_OBJECT "[all]"

/* One side of the comparison. Each run is an object: function key -> row. */
struct profiled_runs {
	json_t *runs;
	json_t *sampled; /* its keys are "server" and "client", if they have samples */
	json_t *symbols; /* object -> where its symbols came from */
};

/* A stripped file names fewer functions, and would seem to lose them all to [unknown]. */
static bool are_named_alike(const char *object, const struct profiled_runs sides[2])
{
	const char *a = get_string(sides[0].symbols, object);
	const char *b = get_string(sides[1].symbols, object);
	const char *const complete[] = {"symtab", "debug file", NULL};

	return !a || !b || strcmp(a, b) == 0 ||
	       (g_strv_contains(complete, a) && g_strv_contains(complete, b));
}

/* Compilers name the pieces and copies of a function as they please: f.part.0, f.isra.2, f.cold. */
static void merge_function(json_t *by_key, json_t *function, const struct profiled_runs sides[2])
{
	const char *object = get_string_or(function, "object", "");
	const char *full =
		are_named_alike(object, sides) ? get_string_or(function, "name", "") : WHOLE_OBJECT;
	g_autofree char *name = g_strndup(full, strcspn(full, "."));
	g_autofree char *key = g_strjoin("/", get_string(function, "side"), object, name, NULL);
	json_t *known = json_object_get(by_key, key);

	if (!known) {
		set_string(function, "name", name);
		json_object_set(by_key, key, function);
		return;
	}
	set_number(known, "samples",
		   get_number(known, "samples") + get_number(function, "samples"));
	set_number(known, "us_per_tx",
		   get_number(known, "us_per_tx") + get_number(function, "us_per_tx"));
}

static void add_run(struct profiled_runs sides[2], int side, const struct run *run)
{
	struct ledger *ledger = ledger_build(run, WHOLE_RUN);
	json_auto_t *functions = json_array();
	json_t *function, *by_key;
	size_t index;

	for (int id = PROFILE_SERVER; id <= PROFILE_CLIENT; id++) {
		struct profile_group group = profile_group(run, ledger, id);

		if (!isfinite(group.us_per_tx) || group.samples == 0)
			continue;
		profile_add_functions(&group, functions);
		set_bool(sides[side].sampled, group.side, true);
	}
	ledger_free(ledger);
	if (json_array_size(functions) == 0)
		return;
	by_key = append_object(sides[side].runs);
	json_array_foreach(functions, index, function)
		merge_function(by_key, function, sides);
}

/* A function's time in each run, and the variance that sampling alone gives their mean. */
struct function_times {
	double *us_per_tx;
	size_t runs;
	double sampling_variance;
};

static struct function_times times_of(const json_t *runs, const char *key)
{
	struct function_times times = {.runs = json_array_size(runs)};

	times.us_per_tx = g_new0(double, times.runs);
	for (size_t run = 0; run < times.runs; run++) {
		const json_t *row = json_object_get(json_array_get(runs, run), key);
		double part = get_number_or(row, "us_per_tx", 0) / (double)times.runs;

		times.us_per_tx[run] = get_number_or(row, "us_per_tx", 0);
		times.sampling_variance += part * part / get_number_or(row, "samples", 1);
	}
	return times;
}

static void add_change(json_t *changes, const char *key, const json_t *function,
		       const struct profiled_runs sides[2])
{
	struct function_times a = times_of(sides[0].runs, key), b = times_of(sides[1].runs, key);
	struct sample sample_a = {a.us_per_tx, a.runs}, sample_b = {b.us_per_tx, b.runs};
	struct estimate change = estimate_difference(sample_a, sample_b, UNPAIRED);
	double sampling_error = sqrt(a.sampling_variance + b.sampling_variance);
	json_t *row = append_object(changes);

	set_string(row, "side", get_string(function, "side"));
	set_string(row, "name", get_string(function, "name"));
	set_string(row, "object", get_string(function, "object"));
	set_number(row, "a_us_per_tx", sample_mean(sample_a));
	set_number(row, "b_us_per_tx", sample_mean(sample_b));
	set_number(row, "delta_us_per_tx", change.value);
	set_number(row, "sampling_error_us", sampling_error);
	json_object_set_new(row, "interval_us",
			    isfinite(change.low) && isfinite(change.high)
				    ? json_pack("[ff]", change.low, change.high)
				    : json_null());
	set_bool(row, "significant",
		 fabs(change.value) > SIGNIFICANT_ERRORS * sampling_error &&
			 !(change.low <= 0 && change.high >= 0));
	set_number(row, "size", fabs(change.value));
	g_free(a.us_per_tx);
	g_free(b.us_per_tx);
}

static json_t *changes_between(const struct profiled_runs sides[2])
{
	json_auto_t *functions = json_object();
	json_t *changes = json_array();
	const char *key;
	json_t *element;
	size_t index;

	for (int side = 0; side < 2; side++) {
		json_array_foreach(sides[side].runs, index, element)
			json_object_update_missing(functions, element);
	}
	json_object_foreach(functions, key, element) {
		const char *owner = get_string(element, "side");

		/* A remote server, or a client under attach, is unseen and not idle. */
		if (get_bool(sides[0].sampled, owner) && get_bool(sides[1].sampled, owner))
			add_change(changes, key, element, sides);
	}
	sort_by_number(changes, "size");
	truncate_array(changes, MAX_CHANGES);
	json_array_foreach(changes, index, element)
		json_object_del(element, "size");
	return changes;
}

json_t *profile_compare(const struct run *const *a, size_t runs_a, const struct run *const *b,
			size_t runs_b)
{
	const struct run *const *runs[2] = {a, b};
	size_t counts[2] = {runs_a, runs_b};
	struct profiled_runs sides[2];
	json_t *changes;

	for (int side = 0; side < 2; side++) {
		sides[side] = (struct profiled_runs){json_array(), json_object(), json_object()};
		for (size_t i = 0; i < counts[side]; i++)
			json_object_update(
				sides[side].symbols,
				json_object_get(run_last_record(runs[side][i], "profile"),
						"symbols"));
	}
	for (int side = 0; side < 2; side++) {
		for (size_t i = 0; i < counts[side]; i++)
			add_run(sides, side, runs[side][i]);
	}
	changes = changes_between(sides);
	for (int side = 0; side < 2; side++) {
		json_decref(sides[side].runs);
		json_decref(sides[side].sampled);
		json_decref(sides[side].symbols);
	}
	return changes;
}

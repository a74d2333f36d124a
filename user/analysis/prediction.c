#include "analysis/prediction.h"

#include <string.h>

#include "analysis/statistics.h"
#include "analysis/warmth.h"
#include "analysis/workload.h"
#include "base/text.h"

/* The run is cut into this many stretches to see how steady its TPS was. */
#define STRETCHES 8

/* With more of the cycle than this unaccounted, the model's inputs are not known well enough. */
#define MAX_UNACCOUNTED_SHARE 0.25

/* About the CPU time of a simple statement, which goes once through its code. Longer ones loop. */
#define FRESH_WORK_US 50

/* The rate and the warmth of the cores depend on each other, but only weakly. */
#define WARMING_STEPS 4

struct predictor {
	const struct run *run;
	const struct ledger *ledger;
	const struct root_ledger *roots;
	const char *obstacle;
	struct workload as_run;
	double spread; /* the half-width of the 95% interval of the run's TPS, as a share of it */
};

static const char *const limit_names[] = {
	[LIMIT_ROUND_TRIPS] = "client count", [LIMIT_CPU] = "CPU",
	[LIMIT_SERVER_CPU] = "server CPU",    [LIMIT_THREADS] = "pgbench threads",
	[LIMIT_QUOTA] = "CPU quota",	      [LIMIT_LOCK] = "lock contention",
	[LIMIT_FLUSH] = "WAL flush",
};

static const char *find_obstacle(const struct run *run, const struct ledger *ledger)
{
	if (get_number(run->facts, "pgbench.rate") > 0)
		return "--rate sets the TPS, so a root costs latency and lag instead";
	if (ledger->clients_inferred || g_strcmp0(get_string(run->start, "mode"), "attach") == 0)
		return "the clients were not pgbench's, so their pace is unknown";
	if (!(ledger->clients >= 1 && ledger->tps > 0 && ledger->cycle_us > 0 &&
	      isfinite(ledger->cycle_us)))
		return "the run's TPS is unknown";
	if (fabs(ledger_sum(ledger, "unaccounted")) > MAX_UNACCOUNTED_SHARE * ledger->cycle_us)
		return "too much of the cycle is unaccounted";
	return NULL;
}

static double measure_spread(const struct run *run, struct time_range range)
{
	double trips[STRETCHES] = {0}, seconds[STRETCHES] = {0}, rates[STRETCHES];
	g_autoptr(GPtrArray) intervals = g_ptr_array_new();
	struct estimate rate;
	size_t count = 0;

	for (guint i = 0; i < run->intervals->len; i++) {
		struct interval *interval = &g_array_index(run->intervals, struct interval, i);

		if (interval->start_s >= range.from_s && interval->end_s <= range.to_s)
			g_ptr_array_add(intervals, interval);
	}
	for (guint i = 0; i < intervals->len; i++) {
		const struct interval *interval = intervals->pdata[i];
		double traced_ns = (double)amounts_get(&interval->counts, "traced_ns");
		size_t stretch = (size_t)i * STRETCHES / intervals->len;

		trips[stretch] += (double)amounts_get(&interval->counts, "round_trips");
		seconds[stretch] +=
			traced_ns > 0 ? traced_ns / 1e9 : interval->end_s - interval->start_s;
	}
	for (size_t stretch = 0; stretch < STRETCHES; stretch++) {
		if (seconds[stretch] > 0)
			rates[count++] = trips[stretch] / seconds[stretch];
	}
	rate = estimate_mean((struct sample){rates, count});
	return rate.value > 0 && isfinite(rate.high) ? rate.high / rate.value - 1 : 0;
}

struct predictor *predictor_new(const struct run *run, struct time_range range,
				const struct ledger *ledger, const struct root_ledger *roots)
{
	struct predictor *predictor = g_new0(struct predictor, 1);

	predictor->run = run;
	predictor->ledger = ledger;
	predictor->roots = roots;
	predictor->obstacle = find_obstacle(run, ledger);
	if (!predictor->obstacle) {
		predictor->as_run = workload_measure(run, ledger, roots, NULL);
		predictor->spread = measure_spread(run, range);
	}
	return predictor;
}

void predictor_free(struct predictor *predictor)
{
	g_free(predictor);
}

const char *predictor_obstacle(const struct predictor *predictor)
{
	return predictor->obstacle;
}

bool change_touches(const struct change *change, const char *root)
{
	for (const char *const *id = change->roots; id && *id; id++) {
		if (change->takes_prefixes ? id_is_under(root, *id) : strcmp(root, *id) == 0)
			return true;
	}
	return false;
}

/* The model gives the factor by which TPS changes, so that its error on the run as it was cancels.
 */
static double tps_of(const struct predictor *predictor, const struct workload *w)
{
	return predictor->ledger->tps * queueing_solve(w).rate /
	       queueing_solve(&predictor->as_run).rate;
}

/* For how long nothing of the benchmark runs, from one transaction to the next. */
static double slowdown_at(const struct predictor *predictor, const struct workload *w, double tps)
{
	return warmth_slowdown(predictor->run,
			       1e6 / tps - w->own[PART_SERVER_CPU] - w->own[PART_CLIENT_CPU]);
}

static void scale_cpu(struct workload *w, enum part part, double *off_turn, double cpu_us)
{
	double factor = w->own[part] > 0 ? cpu_us / w->own[part] : 1;

	w->own[part] *= factor;
	w->held[part] *= factor;
	*off_turn *= factor;
}

/* The workload on cores as warm as its own rate keeps them. */
static struct workload warmed(const struct predictor *predictor, const struct workload *cold,
			      double fresh_us)
{
	double before = slowdown_at(predictor, &predictor->as_run, predictor->ledger->tps);
	struct workload w = *cold;

	for (int step = 0; step < WARMING_STEPS; step++) {
		double after = fmin(slowdown_at(predictor, &w, tps_of(predictor, &w)), before);

		w = *cold;
		scale_cpu(&w, PART_SERVER_CPU, &w.server_off_turn,
			  warmth_rescale(w.own[PART_SERVER_CPU], fresh_us, before, after));
		scale_cpu(&w, PART_CLIENT_CPU, &w.client_off_turn,
			  warmth_rescale(w.own[PART_CLIENT_CPU], fresh_us, before, after));
	}
	return w;
}

struct prediction predict(const struct predictor *predictor, const struct change *change)
{
	const struct ledger *ledger = predictor->ledger;
	double round_trips = fmax(ledger_count(ledger, "round_trips") / ledger->transactions, 1);
	double cold_tps, tps, renewed, margin;
	struct workload cold, likely, best;

	if (predictor->obstacle)
		return NO_PREDICTION;
	cold = workload_measure(predictor->run, ledger, predictor->roots, change);
	cold_tps = tps_of(predictor, &cold);
	if (!(isfinite(cold_tps) && cold_tps > 0))
		return NO_PREDICTION;
	/* The share of the cycle that the change does away with. A small change is a safe bet. */
	renewed = 1 - fmin(cold_tps / ledger->tps, ledger->tps / cold_tps);
	margin = 1 + predictor->spread * renewed;
	likely = warmed(predictor, &cold, FRESH_WORK_US);
	best = warmed(predictor, &cold, FRESH_WORK_US * round_trips);
	best.variability = 1 - renewed;
	tps = tps_of(predictor, &likely);
	return (struct prediction){
		.tps = tps,
		.low_tps = fmin(cold_tps, tps) / margin,
		.high_tps = fmax(tps_of(predictor, &best), tps) * margin,
		.next_limit = limit_names[queueing_solve(&likely).limit],
	};
}

struct prediction predict_once(const struct run *run, const struct change *change)
{
	struct ledger *ledger = ledger_build(run, WHOLE_RUN);
	struct root_ledger *roots = root_ledger_build(run, WHOLE_RUN, ledger);
	struct predictor *predictor = predictor_new(run, WHOLE_RUN, ledger, roots);
	struct prediction prediction = predict(predictor, change);

	predictor_free(predictor);
	root_ledger_free(roots);
	ledger_free(ledger);
	return prediction;
}

void prediction_set_keys(json_t *object, const struct prediction *prediction)
{
	json_t *range = json_null();

	if (isfinite(prediction->low_tps) && isfinite(prediction->high_tps))
		range = json_pack("[ff]", prediction->low_tps, prediction->high_tps);
	set_number(object, "tps_if_removed", prediction->tps);
	json_object_set_new(object, "tps_range", range);
	set_string(object, "next_limit", prediction->next_limit);
}

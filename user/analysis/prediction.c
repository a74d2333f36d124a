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

struct predictor {
	const struct run *run;
	const struct ledger *ledger;
	const struct root_ledger *roots;
	const char *obstacle;
	struct workload as_run;
	struct warmth warmth;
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
		predictor->warmth = warmth_measure(run, range);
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

/* `part` is how far towards the run's warmest cores to go, from 0 to 1. */
static struct workload warmed(struct workload w, struct warmth warmth, double part)
{
	double cpu = pow(warmth.cpu, part), idle_exit = pow(warmth.idle_exit, part);
	const double factors[PART_COUNT] = {
		[PART_SERVER_CPU] = cpu, [PART_CLIENT_CPU] = cpu, [PART_IDLE_EXIT] = idle_exit,
		[PART_FLUSH] = 1,	 [PART_DELAY] = 1,
	};

	for (int i = 0; i < PART_COUNT; i++) {
		w.own[i] *= factors[i];
		w.held[i] *= factors[i];
	}
	w.server_off_turn *= cpu;
	w.client_off_turn *= cpu;
	return w;
}

/* The model gives the factor by which TPS changes, so that its error on the run as it was cancels.
 */
static double gain(const struct predictor *predictor, struct workload changed)
{
	return queueing_solve(&changed).rate / queueing_solve(&predictor->as_run).rate;
}

struct prediction predict(const struct predictor *predictor, const struct change *change)
{
	double tps = predictor->ledger->tps, cold, renewed, high, margin;
	struct workload changed, likely, best;

	if (predictor->obstacle)
		return NO_PREDICTION;
	changed = workload_measure(predictor->run, predictor->ledger, predictor->roots, change);
	cold = gain(predictor, changed);
	if (!(isfinite(cold) && cold > 0))
		return NO_PREDICTION;
	/* How much of the cycle the change does away with: a small change leaves the cores as they
	 * are. */
	renewed = 1 - fmin(cold, 1 / cold);
	likely = warmed(changed, predictor->warmth, renewed);
	best = likely;
	best.variability = 1 - renewed;
	high = gain(predictor, best);
	margin = 1 + predictor->spread * renewed;
	return (struct prediction){
		.tps = tps * gain(predictor, likely),
		.low_tps = tps * cold / margin,
		.high_tps = tps * high * margin,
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

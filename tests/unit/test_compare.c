#include "analysis/compare.h"
#include "analysis/compare/comparison.h"
#include "support/checks.h"
#include "support/synthetic.h"

#define SHARED_CORE "{'server.cpu':12,'client.cpu':7,'unaccounted':1}"
#define TWO_CORES                                                                                  \
	"{'server.cpu':16,'client.cpu':7,'server.sched.idle_exit':30,'client.sched.idle_exit':25," \
	"'unaccounted':2}"

struct made_run {
	const char *us_per_tx; /* NULL for an untraced run ... */
	double tps;	       /* ... which has this rate instead */
	int clients;
	const char *facts;
	const char *unobserved;
	int round;
	const char *end;
};

static struct recording *make(struct made_run run)
{
	static int serial;
	struct synthetic *synthetic = synthetic_new();
	g_autofree char *label = run.round ? compare_round_label(7, run.round) : g_strdup("");
	int clients = run.clients ? run.clients : 1;
	struct recording *recording;
	json_t *start;

	synthetic_facts(synthetic, "{'pgbench.clients':%d}", clients);
	synthetic_facts(synthetic, "%s", run.facts ? run.facts : "{}");
	if (run.unobserved)
		synthetic_put(synthetic, "unobserved", "{'source':'%s','reason':'no'}",
			      run.unobserved);
	if (run.us_per_tx)
		synthetic_steady(synthetic, 1, clients, "%s", run.us_per_tx);
	if (run.tps)
		synthetic_put(synthetic, "pgbench", "{'tps':%f,'transactions':%.0f,'clients':%d}",
			      run.tps, run.tps, clients);
	else
		synthetic_summary(synthetic, clients);
	recording = synthetic_finish(synthetic);
	start = first_run(recording)->start;
	set_string(start, "label", label);
	set_string(start, "mode", run.us_per_tx ? "run" : "untraced");
	set_format(start, "started", "%d", serial++);
	if (run.end)
		json_object_update_new(first_run(recording)->end, parse_json("%s", run.end));
	return recording;
}

static GPtrArray *new_side(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)recording_free);
}

#define ADD(side, ...) g_ptr_array_add(side, make((struct made_run){__VA_ARGS__}))
#define RUN(...) ((struct made_run){.us_per_tx = __VA_ARGS__})

static double sum_of(const json_t *rows, const char *key)
{
	const json_t *row;
	double sum = 0;
	size_t index;

	json_array_foreach(rows, index, row)
		sum += get_number(row, key);
	return sum;
}

static void assert_effects_close(const json_t *document, const char *key)
{
	const json_t *rows = json_object_get(document, key);
	double gap = get_number(document, "tps_b") - get_number(document, "tps_a");

	if (json_array_size(rows) > 0 && g_strcmp0(get_string(document, "effect_unit"), "tps") == 0)
		assert_true(fabs(sum_of(rows, "delta_tps") - gap) < 1e-6);
}

/* Frees the sides. Every comparison made here must close, and fit a mail. */
static json_t *compare(GPtrArray *a, GPtrArray *b)
{
	json_t *document = compare_recordings(a, b, DEFAULT_MARGIN_PERCENT);
	g_autofree char *text = rendered(document, FORMAT_TEXT);
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	for (char **line = lines; *line; line++)
		assert_in_range(g_utf8_strlen(*line, -1), 0, 80);
	assert_null(strstr(text, "(null)"));
	assert_effects_close(document, "causes");
	assert_effects_close(document, "roots");
	g_ptr_array_unref(a);
	g_ptr_array_unref(b);
	return document;
}

static json_t *compare_two(struct made_run run_a, struct made_run run_b)
{
	GPtrArray *a = new_side(), *b = new_side();

	g_ptr_array_add(a, make(run_a));
	g_ptr_array_add(b, make(run_b));
	return compare(a, b);
}

static const json_t *element(const json_t *document, const char *key, size_t index)
{
	return json_array_get(json_object_get(document, key), index);
}

static const json_t *cause(const json_t *document, const char *id)
{
	return find_by_id(json_object_get(document, "causes"), id);
}

static bool warns(const json_t *document, const char *id)
{
	return find_by_id(json_object_get(document, "warnings"), id);
}

static double bound(const json_t *object, const char *key, size_t end)
{
	return json_number_value(element(object, key, end));
}

static void one_run_a_side_explains_the_gap_without_a_verdict(G_GNUC_UNUSED void **state)
{
	json_auto_t *document = compare_two(RUN(SHARED_CORE), RUN(TWO_CORES));
	const json_t *first = element(document, "causes", 0);

	assert_string_equal(get_string(document, "headline"),
			    "B was 75% slower than A: 50,000 -> 12,500 TPS");
	assert_string_equal(get_string(document, "verdict"), "undecided");
	assert_true(json_is_null(json_object_get(document, "interval_percent")));
	assert_string_equal(get_string(first, "id"), "server.sched.idle_exit");
	assert_close(get_number(first, "delta_us_per_tx"), 30, 0.01);
	assert_close(get_number(first, "delta_tps"), -30e6 / (20 * 80), 1);
	assert_true(json_is_null(json_object_get(first, "interval_tps")));
	assert_close(get_number(cause(document, "unaccounted"), "delta_tps"), -625, 1);
	assert_contains(json_string_value(element(document, "answer", 0)),
			"Most of the gap is waking idle cores");
}

static void swapping_the_sides_negates_every_effect(G_GNUC_UNUSED void **state)
{
	struct made_run few = RUN(SHARED_CORE), many = RUN(TWO_CORES, .clients = 8);
	json_auto_t *forth = compare_two(few, many), *back = compare_two(many, few);
	const json_t *row;
	size_t index;

	json_array_foreach(json_object_get(forth, "causes"), index, row)
		assert_close(get_number(row, "delta_tps"),
			     -get_number(cause(back, get_string(row, "id")), "delta_tps"), 0.1);
}

static void more_clients_are_a_row_and_another_workload(G_GNUC_UNUSED void **state)
{
	json_auto_t *document = compare_two(RUN(SHARED_CORE), RUN(SHARED_CORE, .clients = 4));

	assert_string_equal(get_string(element(document, "causes", 0), "id"), "clients");
	assert_close(get_number(cause(document, "clients"), "delta_tps"), 150000, 1);
	assert_false(get_bool(document, "comparable"));
	assert_true(warns(document, "not_comparable"));
}

static void a_script_counts_by_its_text_and_not_its_name(G_GNUC_UNUSED void **state)
{
	struct made_run a =
		RUN(SHARED_CORE, .facts = "{'pgbench.scripts':'a.sql','pgbench.script_hash':'1'}");
	json_auto_t *renamed = compare_two(
		a,
		RUN(SHARED_CORE, .facts = "{'pgbench.scripts':'b.sql','pgbench.script_hash':'1'}"));
	json_auto_t *edited = compare_two(
		a,
		RUN(SHARED_CORE, .facts = "{'pgbench.scripts':'a.sql','pgbench.script_hash':'2'}"));

	assert_true(get_bool(renamed, "comparable"));
	assert_false(get_bool(edited, "comparable"));
}

static void differences_are_ranked_by_the_cause_they_bear_on(G_GNUC_UNUSED void **state)
{
	json_auto_t *document = compare_two(
		RUN("{'server.cpu':100,'server.wait.io.walsync':50}",
		    .facts = "{'host.idle_states':'C1','server.wal_filesystem':'tmpfs','host.load':"
			     "0.2,"
			     "'stats.wal_bytes':1,'host.turbo':true,'setting.work_mem':'4MB'}"),
		RUN("{'server.cpu':105,'server.wait.io.walsync':2000}",
		    .facts = "{'host.idle_states':'C1,C6','server.wal_filesystem':'ext4','host."
			     "load':0.6,"
			     "'stats.wal_bytes':2,'setting.work_mem':'8MB'}"));
	const json_t *first = element(document, "differences", 0);
	g_autofree char *text = rendered(document, FORMAT_TEXT);

	assert_string_equal(get_string(first, "key"), "server.wal_filesystem");
	assert_string_equal(get_string(first, "b"), "ext4");
	assert_string_equal(get_string(first, "bears_on"), "server.wait.io.walsync");
	assert_string_equal(get_string(element(document, "differences", 1), "key"),
			    "setting.work_mem");
	assert_int_equal(json_array_size(json_object_get(document, "differences")), 4);
	assert_false(get_bool(element(document, "differences", 2), "relevant"));
	assert_false(get_bool(element(document, "differences", 3), "relevant"));
	assert_contains(text, "idle states\n");
}

static void wal_sync_without_a_wait_event_is_still_wal_sync(G_GNUC_UNUSED void **state)
{
	json_auto_t *document = compare_two(RUN("{'server.cpu':100,'server.blocked.fdatasync':900}",
						.facts = "{'server.major':10}"),
					    RUN("{'server.cpu':350,'server.wait.io.walsync':900}",
						.facts = "{'server.major':16}"));

	assert_string_equal(get_string(element(document, "causes", 0), "id"), "server.cpu");
	assert_close(get_number(cause(document, "server.wait.io.walsync"), "delta_us_per_tx"), 0,
		     0.1);
	assert_null(cause(document, "server.blocked.fdatasync"));
	assert_string_equal(get_string(element(document, "one_sided", 0), "not_observed_in"), "A");
}

static void a_cause_seen_on_one_side_only_is_not_blamed(G_GNUC_UNUSED void **state)
{
	static const struct {
		struct made_run blind, seeing;
		const char *merged;
	} cases[] = {
		{{.us_per_tx = "{'server.cpu':100}"},
		 {.us_per_tx = "{'server.cpu.user':70,'server.cpu.kernel':30}"},
		 "server.cpu"},
		{{.us_per_tx = "{'server.cpu.user':70,'server.cpu.kernel':30}"},
		 {.us_per_tx =
			  "{'server.cpu.user':40,'server.cpu.kernel':20,'server.cpu.low_clock':40}",
		  .facts = "{'clock.source':'aperf_mperf'}"},
		 "server.cpu"},
		{{.us_per_tx = "{'transport':100}", .unobserved = "server"},
		 {.us_per_tx = "{'server.cpu':60,'server.wait.lock.tuple':40}"},
		 "server_and_transport"},
		{{.us_per_tx = "{'server.blocked.futex':100}", .unobserved = "wait events"},
		 {.us_per_tx = "{'server.wait.lock.tuple':100}"},
		 "server.wait"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		json_auto_t *document = compare_two(cases[i].blind, cases[i].seeing);

		assert_close(get_number(cause(document, cases[i].merged), "us_per_tx_b"), 100, 0.1);
		assert_close(get_number(element(document, "causes", 0), "delta_tps"), 0, 1);
		assert_non_null(element(document, "one_sided", 0));
	}
}

static void a_slower_clock_is_a_row_of_its_own(G_GNUC_UNUSED void **state)
{
	json_auto_t *measured =
		compare_two(RUN("{'server.cpu':100}", .facts = "{'clock.mean_mhz':4000}"),
			    RUN("{'server.cpu':250}", .facts = "{'clock.mean_mhz':2000}"));
	json_auto_t *calibrated =
		compare_two(RUN("{'server.cpu':200}",
				.facts = "{'cpu.calibration_us':80,'host.cpu_model':'old'}"),
			    RUN("{'server.cpu':100}",
				.facts = "{'cpu.calibration_us':40,'host.cpu_model':'new'}"));

	assert_close(get_number(cause(measured, "server.cpu.clock"), "delta_us_per_tx"), 125, 0.1);
	assert_close(get_number(cause(measured, "server.cpu"), "delta_us_per_tx"), 25, 0.1);
	assert_string_equal(get_string(cause(measured, "server.cpu.clock"), "method"), "estimated");
	assert_string_equal(get_string(element(measured, "differences", 0), "key"),
			    "clock.mean_mhz");
	assert_close(get_number(cause(calibrated, "server.cpu.clock"), "delta_us_per_tx"), -100,
		     0.1);
}

static void a_clock_is_not_blamed_twice_or_for_jitter(G_GNUC_UNUSED void **state)
{
	json_auto_t *saving_power = compare_two(
		RUN("{'server.cpu':100}", .facts = "{'clock.source':'x','clock.mean_mhz':4000}"),
		RUN("{'server.cpu':100,'server.cpu.low_clock':100}",
		    .facts = "{'clock.source':'x','clock.mean_mhz':2000}"));
	json_auto_t *one_machine =
		compare_two(RUN("{'server.cpu':100}",
				.facts = "{'cpu.calibration_us':40,'host.cpu_model':'m'}"),
			    RUN("{'server.cpu':200}",
				.facts = "{'cpu.calibration_us':60,'host.cpu_model':'m'}"));

	assert_null(cause(saving_power, "server.cpu.clock"));
	assert_null(cause(one_machine, "server.cpu.clock"));
}

static void add_paced(GPtrArray *side, int work_us)
{
	g_autofree char *rows =
		g_strdup_printf("{'server.cpu':%d,'client.think':%d}", work_us, 1000 - work_us);
	struct recording *recording = make(RUN(rows, .facts = "{'pgbench.rate':1000}"));
	json_t *summary = (json_t *)run_last_record(first_run(recording), "pgbench");

	set_number(summary, "latency_avg_ms", (work_us + 50) / 1000.0);
	set_number(summary, "lag_avg_ms", 0.05);
	g_ptr_array_add(side, recording);
}

static void under_a_rate_latency_is_judged_and_slack_is_no_cause(G_GNUC_UNUSED void **state)
{
	GPtrArray *a = new_side(), *b = new_side();
	json_auto_t *document = NULL;
	const json_t *causes;

	for (int i = -1; i <= 1; i++) {
		add_paced(a, 150 + i);
		add_paced(b, 350 + i);
	}
	document = compare(a, b);
	causes = json_object_get(document, "causes");
	assert_string_equal(get_string(document, "headline"),
			    "B is 100% slower than A: 200 us -> 400 us latency");
	assert_string_equal(get_string(json_array_get(causes, 0), "id"), "server.cpu");
	assert_true(json_is_null(json_object_get(json_array_get(causes, 0), "delta_tps")));
	assert_string_equal(get_string(json_array_get(causes, json_array_size(causes) - 1), "id"),
			    "client.think");
}

static void add_rounds(GPtrArray *side, const char *rows, double untraced_tps, int rounds)
{
	for (int round = 1; round <= rounds; round++) {
		ADD(side, .us_per_tx = rows, .round = round);
		ADD(side, .tps = untraced_tps * (1 + 0.1 * round), .round = round);
	}
}

static void untraced_rounds_judge_and_traced_ones_explain(G_GNUC_UNUSED void **state)
{
	GPtrArray *a = new_side(), *b = new_side();
	json_auto_t *document = NULL;
	const json_t *side_a;

	add_rounds(a, SHARED_CORE, 40000, 5);
	add_rounds(b, TWO_CORES, 10000, 5);
	ADD(a, .tps = 1, .round = 6);
	document = compare(a, b);
	side_a = json_object_get(json_object_get(document, "sides"), "a");
	assert_close(get_number(document, "tps_a"), 52000, 0.1);
	assert_true(get_bool(document, "paired"));
	assert_close(bound(document, "interval_percent", 0), -75, 0.01);
	assert_close(get_number(json_object_get(side_a, "tracing_cost"), "percent"), 100 * 2 / 52.0,
		     0.01);
	assert_close(get_number(cause(document, "server.sched.idle_exit"), "delta_us_per_tx"), 30,
		     0.01);
	assert_non_null(cause(document, "tracing"));
	assert_true(warns(document, "drift"));
	assert_string_equal(get_string(element(document, "runs", 10), "excluded"),
			    "its round is unfinished");
}

static void no_run_is_dropped_silently(G_GNUC_UNUSED void **state)
{
	static const double rates[] = {1000, 1010, 990, 500, 1005, 995};
	GPtrArray *a = new_side(), *b = new_side();
	json_auto_t *document = NULL;
	g_autofree char *text = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(rates); i++)
		ADD(a, .tps = rates[i]);
	ADD(b, .tps = 1000);
	ADD(b, .tps = 7, .end = "{'interrupted':true}");
	ADD(b, .tps = 8, .end = "{'error':'two benchmarks ran'}");
	ADD(b, .tps = 9, .clients = 2);
	ADD(b, .tps = 1000);
	json_object_update(first_run(b->pdata[4])->start, first_run(b->pdata[0])->start);
	document = compare(a, b);
	text = rendered(document, FORMAT_TEXT);
	assert_close(get_number(document, "runs_a"), 6, 0);
	assert_close(get_number(document, "runs_b"), 1, 0);
	assert_true(get_bool(element(document, "runs", 3), "outlier"));
	assert_contains(text, "A, run 4 (500 TPS)");
	assert_contains(text, "cut short");
	assert_contains(text, "two benchmarks ran");
	assert_contains(text, "as many");
	assert_contains(text, "a copy");
}

static void a_side_without_a_usable_run_is_an_error(G_GNUC_UNUSED void **state)
{
	g_autoptr(GPtrArray) a = new_side();
	g_autoptr(GPtrArray) b = new_side();

	ADD(a, .tps = 1000);
	ADD(b, .tps = 8, .end = "{'error':'no benchmark ran'}");
	assert_null(compare_recordings(a, b, DEFAULT_MARGIN_PERCENT));
}

static void a_sweep_judges_each_count_and_names_what_grows(G_GNUC_UNUSED void **state)
{
	GPtrArray *a = new_side(), *b = new_side();
	json_auto_t *document = NULL;
	const json_t *sweep;

	for (int i = 0; i < 2; i++) {
		ADD(a, .us_per_tx = "{'server.cpu':100}");
		ADD(b, .us_per_tx = "{'server.cpu':100}");
		ADD(a, .us_per_tx = "{'server.cpu':125}", .clients = 8);
		ADD(b, .us_per_tx = "{'server.cpu':125,'server.wait.lwlock.procarray':75}",
		    .clients = 8);
	}
	document = compare(a, b);
	sweep = json_object_get(document, "sweep");
	assert_string_equal(get_string(element(sweep, "points", 0), "verdict"), "equivalent");
	assert_string_equal(get_string(element(sweep, "points", 1), "verdict"), "different");
	assert_string_equal(
		get_string(json_object_get(json_object_get(sweep, "growing"), "b"), "id"),
		"server.wait.lwlock.procarray");
	assert_close(get_number(document, "tps_b"), 40000, 1);
}

static void add_noisy(GPtrArray *side, GRand *random, double cpu_us, double sync_us, int round)
{
	g_autofree char *rows = g_strdup_printf("{'server.cpu':%f,'server.wait.io.walsync':%f}",
						cpu_us * g_rand_double_range(random, 0.9, 1.1),
						sync_us * g_rand_double_range(random, 0.9, 1.1));

	ADD(side, .us_per_tx = rows, .round = round);
}

static void a_slow_flush_is_said_to_dwarf_a_real_change(G_GNUC_UNUSED void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);
	GPtrArray *a = new_side(), *b = new_side();
	json_auto_t *document = NULL;
	const json_t *bulk;

	for (int round = 1; round <= 8; round++) {
		add_noisy(a, random, 100, 5000, round);
		add_noisy(b, random, 70, 5000, round);
	}
	document = compare(a, b);
	bulk = json_object_get(document, "common_bottleneck");
	assert_string_equal(get_string(bulk, "id"), "server.wait.io.walsync");
	assert_string_equal(get_string(json_object_get(bulk, "dwarfs"), "id"), "server.cpu");
}

static void the_intervals_of_rows_cover_their_true_effects(G_GNUC_UNUSED void **state)
{
	const double true_effect = -1e6 * (600 - 100) / (200 * 700);
	g_autoptr(GRand) random = g_rand_new_with_seed(4);
	int large_covered = 0, none_covered = 0;

	for (int trial = 0; trial < 100; trial++) {
		GPtrArray *a = new_side(), *b = new_side();
		json_auto_t *document = NULL;
		const json_t *large, *none;

		for (int round = 1; round <= 4; round++) {
			add_noisy(a, random, 100, 100, trial % 2 * round);
			add_noisy(b, random, 100, 600, trial % 2 * round);
		}
		document = compare(a, b);
		large = cause(document, "server.wait.io.walsync");
		none = cause(document, "server.cpu");
		large_covered += bound(large, "interval_tps", 0) < true_effect &&
				 true_effect < bound(large, "interval_tps", 1);
		none_covered +=
			bound(none, "interval_tps", 0) < 0 && 0 < bound(none, "interval_tps", 1);
	}
	assert_in_range(large_covered, 89, 99);
	assert_in_range(none_covered, 89, 99);
}

/* 9,000 quick transactions and 1,000 that wait for a lock, each within 1% of the time given. */
static void add_latencies(GPtrArray *side, int quick_us, int slow_us)
{
	struct recording *recording = make(RUN(SHARED_CORE));

	json_array_append_new(
		child_array(first_run(recording)->records, "latency"),
		parse_json("{'buckets':[[%d,%d,9000],[%d,%d,1000]],'max_ns':%d,'bands':["
			   "{'low_ns':0,'high_ns':500000,'count':9000,'times':{'server.cpu':1}},"
			   "{'low_ns':500000,'high_ns':1e9,'count':1000,'times':{'server.wait.lock'"
			   ":1}}]}",
			   quick_us * 990, quick_us * 1010, slow_us * 990, slow_us * 1010,
			   slow_us * 1010));
	g_ptr_array_add(side, recording);
}

static json_t *compare_latencies(int quick_b_us, int slow_b_us)
{
	GPtrArray *a = new_side(), *b = new_side();

	add_latencies(a, 100, 1000);
	add_latencies(b, quick_b_us, slow_b_us);
	return compare(a, b);
}

static void crossing_distributions_are_found_with_the_cause_of_the_tail(G_GNUC_UNUSED void **state)
{
	json_auto_t *crossing = compare_latencies(80, 4000), *apart = compare_latencies(200, 4000);
	json_auto_t *alike = compare_latencies(99, 1020);
	const json_t *tail = json_object_get(crossing, "tail");

	assert_int_equal(json_array_size(json_object_get(tail, "crossings")), 1);
	assert_close(get_number(element(tail, "crossings", 0), "percentile"), 90, 0.5);
	assert_string_equal(get_string(element(tail, "crossings", 0), "slower_above"), "B");
	assert_string_equal(get_string(element(tail, "causes", 0), "id"), "server.wait.lock");
	assert_close(get_number(element(tail, "causes", 0), "delta_us"), 3000, 60);
	assert_null(element(json_object_get(apart, "tail"), "crossings", 0));
	assert_null(element(json_object_get(alike, "tail"), "crossings", 0));
}

static void the_waterfall_steps_from_a_to_b(G_GNUC_UNUSED void **state)
{
	json_auto_t *document = compare_two(RUN(SHARED_CORE), RUN(TWO_CORES));
	g_autofree char *html = rendered(document, FORMAT_HTML);

	assert_contains(html, "class=\"total\" x=\"0.00%\" width=\"100.00%\"");
	assert_contains(html, "class=\"c-idle\" x=\"62.50%\" width=\"37.50%\"");
	assert_contains(html, "class=\"total\" x=\"0.00%\" width=\"25.00%\"");
	assert_contains(html, "<tr class=\"cause c-idle\">");
}

/* Lock waits make the gap, and all of them lead back to the flush. */
static json_t *lead_with_difference(const char *key)
{
	g_autoptr(GPtrArray) none = g_ptr_array_new();
	json_auto_t *document = parse_json("{'causes':[{'id':'server.wait.lock.tuple','delta_tps':-"
					   "90},{'id':'server.wait.io.walsync','delta_tps':-10}],"
					   "'roots':[{'id':'server.wait.io.walsync','delta_tps':-"
					   "100}],'differences':[{'key':'%s','a':'1','b':'2'}]}",
					   key);

	compare_lead(&(struct comparison){.sides = {{.traced = none}, {.traced = none}},
					  .document = document});
	return json_incref(json_object_get(document, "lead"));
}

static void the_root_leads_unless_only_its_queue_has_a_suspect(G_GNUC_UNUSED void **state)
{
	json_auto_t *new_disk = lead_with_difference("server.wal_device");
	json_auto_t *less_data = lead_with_difference("pgbench.scale");

	assert_string_equal(get_string(new_disk, "id"), "server.wait.io.walsync");
	assert_string_equal(get_string(json_object_get(new_disk, "shows_as"), "id"),
			    "server.wait.lock.tuple");
	assert_string_equal(get_string(less_data, "id"), "server.wait.lock.tuple");
	assert_string_equal(get_string(json_object_get(less_data, "waits_for"), "id"),
			    "server.wait.io.walsync");
}

static void the_closest_suspect_comes_first(G_GNUC_UNUSED void **state)
{
	struct made_run a =
		RUN(SHARED_CORE,
		    .facts = "{'server.version':'15','server.shared_memory_pages':'huge'}");
	const char *facts = "{'server.version':'16','server.shared_memory_pages':'normal'}";
	json_auto_t *faults =
		compare_two(a, RUN("{'server.cpu':12,'client.cpu':7,'server.cpu.page_fault':31}",
				   .facts = facts));
	json_auto_t *work = compare_two(a, RUN("{'server.cpu':43,'client.cpu':7}", .facts = facts));

	assert_string_equal(string_at(faults, "lead/suspects/0"), "server.shared_memory_pages");
	assert_string_equal(string_at(work, "lead/suspects/0"), "server.version");
}

static void an_attach_is_compared_by_server_time_alone(G_GNUC_UNUSED void **state)
{
	GPtrArray *a = new_side(), *b = new_side();
	json_auto_t *document = NULL;

	ADD(a, .us_per_tx = "{'server.cpu':100,'client.cpu':900}", .clients = 2);
	ADD(b, .us_per_tx = "{'server.cpu':125}");
	set_string(first_run(b->pdata[0])->start, "mode", "attach");
	json_object_del(first_run(b->pdata[0])->records, "pgbench");
	document = compare(a, b);
	assert_string_equal(string_at(document, "lead/id"), "server.cpu");
	assert_close(number_at(document, "causes/0/delta_us_per_tx"), 25, 0.1);
	assert_true(json_is_null(json_at(document, "causes/0/delta_tps")));
	assert_null(cause(document, "clients"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_run_a_side_explains_the_gap_without_a_verdict),
		cmocka_unit_test(swapping_the_sides_negates_every_effect),
		cmocka_unit_test(more_clients_are_a_row_and_another_workload),
		cmocka_unit_test(a_script_counts_by_its_text_and_not_its_name),
		cmocka_unit_test(differences_are_ranked_by_the_cause_they_bear_on),
		cmocka_unit_test(wal_sync_without_a_wait_event_is_still_wal_sync),
		cmocka_unit_test(a_cause_seen_on_one_side_only_is_not_blamed),
		cmocka_unit_test(a_slower_clock_is_a_row_of_its_own),
		cmocka_unit_test(a_clock_is_not_blamed_twice_or_for_jitter),
		cmocka_unit_test(under_a_rate_latency_is_judged_and_slack_is_no_cause),
		cmocka_unit_test(untraced_rounds_judge_and_traced_ones_explain),
		cmocka_unit_test(no_run_is_dropped_silently),
		cmocka_unit_test(a_side_without_a_usable_run_is_an_error),
		cmocka_unit_test(a_sweep_judges_each_count_and_names_what_grows),
		cmocka_unit_test(a_slow_flush_is_said_to_dwarf_a_real_change),
		cmocka_unit_test(the_intervals_of_rows_cover_their_true_effects),
		cmocka_unit_test(crossing_distributions_are_found_with_the_cause_of_the_tail),
		cmocka_unit_test(the_waterfall_steps_from_a_to_b),
		cmocka_unit_test(the_root_leads_unless_only_its_queue_has_a_suspect),
		cmocka_unit_test(the_closest_suspect_comes_first),
		cmocka_unit_test(an_attach_is_compared_by_server_time_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "support/checks.h"
#include "support/synthetic.h"

/* Each connection takes 2 ms, and in the postmaster 10 us more for every client. */
static void add_run(struct synthetic *synthetic, int clients, int threads)
{
	double postmaster_ns = 1e4 * clients * clients;
	double startup_ns = 2e6 * clients;
	double wall_ns = (postmaster_ns + startup_ns) / threads;

	synthetic_steady(synthetic, 0.1, clients, "{'server.cpu':100}");
	synthetic_put(synthetic, "connect",
		      "{'connections':%d,'threads':%d,'wall_ns':%f,"
		      "'times':{'connect.postmaster':%f,'connect.startup.cpu':%f}}",
		      clients, threads, wall_ns, postmaster_ns, startup_ns);
	synthetic_put(
		synthetic, "profile",
		"{'period_ns':1000000,'frames':[['scan','postgres'],['start','postgres']],"
		"'groups':[{'side':'server','phase':'connecting','stacks':[[%.0f,0],[%.0f,1]]}]}",
		postmaster_ns / 1e6, startup_ns / 1e6);
	synthetic_put(synthetic, "pgbench",
		      "{'tps':1e4,'transactions':1000,'clients':%d,'initial_connection_ms':%f}",
		      clients, wall_ns / 1e6 + 5);
}

static void parts_add_up_to_pgbenchs_figure(G_GNUC_UNUSED void **state)
{
	struct synthetic *synthetic = synthetic_new();
	json_t *report;

	add_run(synthetic, 100, 2);
	report = report_and_free(synthetic_finish(synthetic));
	assert_close(number_at(report, "connections/total_ms"), 150, 1e-6);
	assert_close(number_at(report, "connections/parts/0/ms"), 100, 1e-6);
	assert_close(number_at(report, "connections/parts/0/us_per_connection"), 2000, 1e-6);
	assert_close(number_at(report, "connections/parts/unaccounted/ms"), 5, 1e-6);
	json_decref(report);
}

static void uneven_threads_are_a_part_and_not_a_gap(G_GNUC_UNUSED void **state)
{
	struct synthetic *synthetic = synthetic_new();
	json_t *report;

	synthetic_put(
		synthetic, "connect",
		"{'connections':3,'threads':2,'wall_ns':4e6,'times':{'connect.postmaster':6e6}}");
	report = report_and_free(synthetic_finish(synthetic));
	assert_close(number_at(report, "connections/parts/connect.slowest_thread/ms"), 1, 1e-6);
	assert_close(number_at(report, "connections/parts/unaccounted/ms"), 0, 1e-6);
	json_decref(report);
}

static void a_sweep_names_the_part_that_grows(G_GNUC_UNUSED void **state)
{
	struct synthetic *synthetic = synthetic_new();
	g_autofree char *text = NULL;
	const json_t *growth;
	json_t *report;

	for (int clients = 1600; clients >= 100; clients /= 4) {
		add_run(synthetic, clients, 1);
		if (clients > 100)
			synthetic_next_run(synthetic, "run");
	}
	report = report_and_free(synthetic_finish(synthetic));
	growth = json_at(report, "series/connection_growth");
	text = rendered(report, FORMAT_TEXT);
	assert_close(number_at(growth, "exponent"), log(28805.0 / 305) / log(16), 1e-6);
	assert_string_equal(string_at(growth, "parts/0/id"), "connect.postmaster");
	assert_close(number_at(growth, "parts/0/exponent"), 2, 1e-6);
	assert_close(number_at(growth, "parts/0/growth_ms"), 24000, 1e-3);
	assert_close(number_at(growth, "parts/connect.startup.cpu/growth_ms"), 0, 1e-3);
	assert_int_equal(json_array_size(json_at(growth, "functions")), 1);
	assert_close(number_at(growth, "functions/0/growth_ms"), 24000, 1e-3);
	assert_contains(text, "scan (postgres, server)");
	assert_contains(text, "clients^1.64");
	json_decref(report);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(parts_add_up_to_pgbenchs_figure),
		cmocka_unit_test(uneven_threads_are_a_part_and_not_a_gap),
		cmocka_unit_test(a_sweep_names_the_part_that_grows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

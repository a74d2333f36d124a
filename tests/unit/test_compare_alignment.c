/* Rows that only one side can observe, and processors of different speeds. */
#include "support/comparisons.h"

static void wal_sync_without_a_wait_event_is_still_wal_sync(G_GNUC_UNUSED void **state)
{
	json_auto_t *document = compare_two(RUN("{'server.cpu':100,'server.blocked.fdatasync':900}",
						.facts = "{'server.major':10}"),
					    RUN("{'server.cpu':350,'server.wait.io.walsync':900}",
						.facts = "{'server.major':16}"));

	assert_string_equal(get_string(element_of(document, "causes", 0), "id"), "server.cpu");
	assert_close(get_number(cause_row(document, "server.wait.io.walsync"), "delta_us_per_tx"),
		     0, 0.1);
	assert_null(cause_row(document, "server.blocked.fdatasync"));
	assert_string_equal(get_string(element_of(document, "one_sided", 0), "not_observed_in"),
			    "A");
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

		assert_close(get_number(cause_row(document, cases[i].merged), "us_per_tx_b"), 100,
			     0.1);
		assert_close(get_number(element_of(document, "causes", 0), "delta_tps"), 0, 1);
		assert_non_null(element_of(document, "one_sided", 0));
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

	assert_close(get_number(cause_row(measured, "server.cpu.clock"), "delta_us_per_tx"), 125,
		     0.1);
	assert_close(get_number(cause_row(measured, "server.cpu"), "delta_us_per_tx"), 25, 0.1);
	assert_string_equal(get_string(cause_row(measured, "server.cpu.clock"), "method"),
			    "estimated");
	assert_string_equal(get_string(element_of(measured, "differences", 0), "key"),
			    "clock.mean_mhz");
	assert_close(get_number(cause_row(calibrated, "server.cpu.clock"), "delta_us_per_tx"), -100,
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

	assert_null(cause_row(saving_power, "server.cpu.clock"));
	assert_null(cause_row(one_machine, "server.cpu.clock"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(wal_sync_without_a_wait_event_is_still_wal_sync),
		cmocka_unit_test(a_cause_seen_on_one_side_only_is_not_blamed),
		cmocka_unit_test(a_slower_clock_is_a_row_of_its_own),
		cmocka_unit_test(a_clock_is_not_blamed_twice_or_for_jitter),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

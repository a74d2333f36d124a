#include "base/figure.h"
#include "support/checks.h"

static void figures_keep_about_three_digits(G_GNUC_UNUSED void **state)
{
	assert_string_equal(figure(45412).text, "45,400");
	assert_string_equal(figure(-1234.4).text, "-1,234");
	assert_string_equal(figure(99.96).text, "100");
	assert_string_equal(figure(30.14).text, "30.1");
	assert_string_equal(figure(0.126).text, "0.13");
	assert_string_equal(figure(-0.001).text, "0.0");
	assert_string_equal(figure(NAN).text, "-");
	assert_string_equal(figure(1e300).text, "1.00e+300");
	assert_string_equal(figure_signed(1000).text, "+1,000");
	assert_string_equal(figure_count(1234567).text, "1,234,567");
}

static void percentages_and_durations_round_into_the_next_unit(G_GNUC_UNUSED void **state)
{
	assert_string_equal(figure_percent(0.31).text, "31%");
	assert_string_equal(figure_percent(0.0996).text, "10%");
	assert_string_equal(figure_percent(0.997).text, "99.7%");
	assert_string_equal(figure_duration(850).text, "850 us");
	assert_string_equal(figure_duration(999.7).text, "1.0 ms");
	assert_string_equal(figure_duration(43e6).text, "43.0 s");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(figures_keep_about_three_digits),
		cmocka_unit_test(percentages_and_durations_round_into_the_next_unit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "analysis/causes.h"
#include "support/checks.h"

static void assert_words(char *(*words_for)(const char *id), const char *id, const char *expected)
{
	g_autofree char *words = words_for(id);

	assert_string_equal(words, expected);
}

static void an_id_without_a_row_takes_after_its_longest_prefix(G_GNUC_UNUSED void **state)
{
	const char *id = "server.wait.lock.extend";

	assert_words(cause_label, id, "lock wait: extend");
	assert_words(cause_theme, id, "waiting for locks");
	assert_words(cause_lead_label, id, "waiting for locks");
	assert_string_equal(cause_group(id), "server.wait.lock");
	assert_contains(cause_advice(id), "Spread the updates");
}

static void each_property_is_inherited_by_itself(G_GNUC_UNUSED void **state)
{
	assert_words(cause_theme, "server.wait.io.datafileread", "waiting for I/O");
	assert_contains(cause_advice("server.wait.io.datafileread"), "shared_buffers");
	assert_int_equal(cause_kind("server.sched.runqueue.client"), CAUSE_QUEUE);
	assert_int_equal(cause_kind("server.sched.runqueue.other"), CAUSE_DELAY);
}

static void an_unknown_id_stands_alone(G_GNUC_UNUSED void **state)
{
	assert_words(cause_label, "new", "new");
	assert_words(cause_theme, "new", "in \"new\"");
	assert_words(cause_lead_label, "new", "new");
	assert_int_equal(cause_kind("new"), CAUSE_DELAY);
	assert_contains(cause_advice("new"), "no general remedy");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_id_without_a_row_takes_after_its_longest_prefix),
		cmocka_unit_test(each_property_is_inherited_by_itself),
		cmocka_unit_test(an_unknown_id_stands_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

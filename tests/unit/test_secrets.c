#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <string.h>

#include "capture/secrets.h"

static const char *const with_secrets[] = {
	"host=db password=hunter2 dbname=x",
	"password = 'a \\' hunter2'",
	"sslpassword=hunter2",
	"oauth_client_secret=hunter2",
	"scram_client_key=hunter2",
	"PGPASSWORD=a hunter2",
	"PGPASSWORD='a'\\''b hunter2' pgbench",
	"postgres://me:hunter2@db/x",
	"postgresql://me:a@b/hunter2@db:5432/x",
	"postgresql://me:hunter2password=x@db/x",
	"postgresql://:hunter2@db",
	"postgres://me@db/x?sslmode=require&password=hunter2",
	"postgres://db/x?pass%77ord=hunter2",
	"pgbench postgres://a:hunter2@one; pgbench postgres://b:hunter2@two",
	"--dbname=postgres://me:hunter2@db",
	"./bench.sh --db-password hunter2",
	"psql -c \"alter role me password 'hunter2'\"",
	"psql -c \"INSERT INTO t VALUES ('hunter2')\"; pgbench",
	"psql -cselect\\ \\'hunter2\\'",
	"psql --command=select'hunter2'",
	"echo \"select f('hunter2')\" | pgbench -f -",
	"echo '*:*:*:me:hunter2' > ~/.pgpass",
	"pgbench -D name=hunter2 -f x.sql",
	"-Dname=hunter2",
	"--define=name=hunter2",
	"\xff\xfe password=hunter2",
};

static const char *const harmless[] = {
	"",
	"pgbench -S -c 8 -j 2 -T 30 -M prepared",
	"--select-only",
	"select-only@3",
	"-b simple-update -T 10",
	"/home/me/select.sql",
	"host=db port=5433 dbname=x sslmode=require",
	"postgres://me@db:5432/x?sslmode=disable",
	"set -e; pg_ctl -D /data restart && pgbench -D scale=10 -T 5",
	"psql -c checkpoint",
	"PGPASSFILE=/home/me/file pgbench",
};

static void secrets_are_hidden(void **state G_GNUC_UNUSED)
{
	for (size_t index = 0; index < G_N_ELEMENTS(with_secrets); index++) {
		g_autofree char *safe = secrets_redact(with_secrets[index]);

		if (strstr(safe, "hunter2") || !strstr(safe, "[hidden]"))
			fail_msg("\"%s\" became \"%s\"", with_secrets[index], safe);
	}
}

static void ordinary_commands_stay_whole(void **state G_GNUC_UNUSED)
{
	for (size_t index = 0; index < G_N_ELEMENTS(harmless); index++) {
		g_autofree char *safe = secrets_redact(harmless[index]);

		assert_string_equal(safe, harmless[index]);
	}
}

static void a_uri_keeps_its_user_and_host(void **state G_GNUC_UNUSED)
{
	g_autofree char *safe = secrets_redact("postgres://me:hunter2@db:5432/x");

	assert_string_equal(safe, "postgres://me:[hidden]@db:5432/x");
}

static void a_value_in_the_next_argument_is_hidden(void **state G_GNUC_UNUSED)
{
	char *const command[] = {"wrap", "--password", "hunter2", "-nD", "name=hunter2",
				 "-D",	 "scale=10",   "-T",	  "5",	 NULL};
	g_auto(GStrv) safe = secrets_redact_command(command);
	g_autofree char *joined = g_strjoinv(" ", safe);

	assert_string_equal(joined, "wrap --password [hidden] -nD name=[hidden] -D scale=10 -T 5");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(secrets_are_hidden),
		cmocka_unit_test(ordinary_commands_stay_whole),
		cmocka_unit_test(a_uri_keeps_its_user_and_host),
		cmocka_unit_test(a_value_in_the_next_argument_is_hidden),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

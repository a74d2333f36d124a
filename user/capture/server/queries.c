#include "capture/server/queries.h"

#include <math.h>

#include "base/clock.h"
#include "capture/server/build_facts.h"
#include "capture/server/settings.h"

#define EXIT_WAIT_NS (500 * NS_PER_MS)
#define EXIT_POLL_US 5000

/* Type oids, which are the same in every release. */
#define BOOL_TYPE 16
#define FLOAT8_TYPE 701

/* Each gives at most one row, whose columns are named after the facts or counters. */
struct query {
	int since, until; /* majors; 0 leaves the range open */
	const char *sql;
};

static const struct query server_queries[] = {
	{0, 0,
	 "select version() as \"server.version_string\","
	 " pg_is_in_recovery() as \"server.in_recovery\","
	 " current_setting('debug_assertions')::bool as \"server.assertions\","
	 " current_setting('data_checksums') <> 'off' as \"server.checksums\","
	 " (pg_size_bytes(current_setting('shared_buffers')) / 1048576.0)::float8"
	 " as \"server.shared_buffers_mb\","
	 " round(extract(epoch from now() - pg_postmaster_start_time()))::float8"
	 " as \"server.uptime_s\""},
	{0},
};

/* The catalogue's estimate of the scale needs no lock, and no error if the table is missing. */
static const struct query database_queries[] = {
	{0, 0,
	 "select round(pg_database_size(current_database()) / 1048576.0)::float8"
	 " as \"server.database_mb\""},
	{0, 0,
	 "select reltuples::float8 as \"server.scale\" from pg_class"
	 " where oid = to_regclass('pgbench_branches') and reltuples > 0"},
	{0},
};

static const struct query counter_queries[] = {
	{0, 0,
	 "select sum(xact_commit)::float8 as commits, sum(xact_rollback)::float8 as rollbacks,"
	 " sum(blks_read)::float8 as blocks_read, sum(blks_hit)::float8 as blocks_hit,"
	 " sum(deadlocks)::float8 as deadlocks, sum(temp_bytes)::float8 as temp_bytes,"
	 " pg_postmaster_start_time()::text as started from pg_stat_database"},
	{0, 0,
	 "select sum(pg_stat_get_autovacuum_count(oid))::float8 as autovacuums,"
	 " sum(pg_stat_get_autoanalyze_count(oid))::float8 as autoanalyzes from (select oid"
	 " from pg_class where oid >= 16384 and relkind = 'r' order by oid limit 1000) as tables"},
	{0, 16,
	 "select (checkpoints_timed + checkpoints_req)::float8 as checkpoints,"
	 " checkpoints_req::float8 as checkpoints_requested,"
	 " buffers_checkpoint::float8 as checkpoint_buffers,"
	 " checkpoint_write_time as checkpoint_write_ms,"
	 " checkpoint_sync_time as checkpoint_sync_ms from pg_stat_bgwriter"},
	{17, 0,
	 "select (num_timed + num_requested)::float8 as checkpoints,"
	 " num_requested::float8 as checkpoints_requested,"
	 " buffers_written::float8 as checkpoint_buffers, write_time as checkpoint_write_ms,"
	 " sync_time as checkpoint_sync_ms from pg_stat_checkpointer"},
	{0, 13,
	 "select (pg_current_wal_insert_lsn() - '0/0')::float8 as wal_bytes"
	 " where not pg_is_in_recovery()"},
	{14, 0,
	 "select wal_bytes::float8, wal_records::float8, wal_fpi::float8,"
	 " wal_buffers_full::float8 from pg_stat_wal"},
	{0},
};

/* The limit is local to the statement's transaction, so a pooler passes it on to nobody. */
static PGresult *select_rows(PGconn *connection, const char *sql)
{
	g_autofree char *limited =
		g_strconcat("select set_config('statement_timeout', '3s', true); ", sql, NULL);

	return PQexec(connection, limited);
}

static json_t *value_of(const PGresult *result, int column)
{
	const char *text = PQgetvalue(result, 0, column);
	double number = g_ascii_strtod(text, NULL);

	if (PQftype(result, column) == BOOL_TYPE)
		return json_boolean(text[0] == 't');
	if (PQftype(result, column) != FLOAT8_TYPE)
		return new_string(text);
	return new_number(number);
}

static void add_row(json_t *object, PGconn *connection, const char *sql)
{
	PGresult *result = select_rows(connection, sql);

	for (int column = 0; PQntuples(result) > 0 && column < PQnfields(result); column++) {
		if (!PQgetisnull(result, 0, column))
			json_object_set_new(object, PQfname(result, column),
					    value_of(result, column));
	}
	PQclear(result);
}

static void add_rows(json_t *object, PGconn *connection, const struct query *queries)
{
	int major = PQserverVersion(connection) / 10000;

	for (const struct query *query = queries; query->sql; query++) {
		if (major >= query->since && (!query->until || major <= query->until))
			add_row(object, connection, query->sql);
	}
}

/* For a query of two columns: key and value. */
static void add_pairs(json_t *object, PGconn *connection, const char *sql)
{
	PGresult *result = select_rows(connection, sql);

	for (int row = 0; row < PQntuples(result) && PQnfields(result) == 2; row++)
		json_object_set_new(object, PQgetvalue(result, row, 0),
				    new_string(PQgetvalue(result, row, 1)));
	PQclear(result);
}

static void add_preloaded_libraries(json_t *facts)
{
	static const char *const keys[] = {"setting.shared_preload_libraries",
					   "setting.session_preload_libraries",
					   "setting.local_preload_libraries"};
	g_autoptr(GString) all = g_string_new(NULL);

	/* Only some roles may see the first two, and then "none" would be a guess. */
	if (!get_string(facts, keys[0]))
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		const char *libraries = get_string_or(facts, keys[i], "");

		if (*libraries)
			g_string_append_printf(all, all->len ? ",%s" : "%s", libraries);
	}
	set_string(facts, "server.preloaded_libraries", all->str);
}

/* This login negotiated as pgbench's did. But ask about pgbench's own, since its libpq may differ.
 */
static void add_encryption(json_t *facts, PGconn *connection, int client_port)
{
	g_autofree char *sql = g_strdup_printf(
		"select ssl as \"connection.tls\", version || ' ' || cipher"
		" as \"connection.tls_cipher\" from pg_stat_ssl join pg_stat_activity using (pid)"
		" where client_port = %d",
		client_port);

	add_row(facts, connection, sql);
	set_bool(facts, "connection.gss", PQgssEncInUse(connection));
	if (json_object_get(facts, "connection.tls"))
		return;
	set_bool(facts, "connection.tls", PQsslInUse(connection));
	if (PQsslInUse(connection))
		set_format(facts, "connection.tls_cipher", "%s %s",
			   PQsslAttribute(connection, "protocol"),
			   PQsslAttribute(connection, "cipher"));
}

static void add_settings(json_t *facts, PGconn *connection, const json_t *request)
{
	g_autofree char *sql = g_strdup_printf("select 'setting.' || name, current_setting(name)"
					       " from pg_settings where name = any ('{%s}')",
					       recorded_settings);
	g_autofree char *version = NULL;
	int client_port = (int)get_number_or(request, "client_port", 0);

	add_pairs(facts, connection, sql);
	add_preloaded_libraries(facts);
	add_rows(facts, connection, server_queries);
	version = g_strdup(get_string(facts, "server.version_string"));
	build_facts_add_version(facts, version);
	if (client_port)
		add_encryption(facts, connection, client_port);
}

/* A backend hands in its last statistics as it exits. */
static void await_exits(PGconn *connection, double run_s)
{
	int64_t deadline = monotonic_ns() + EXIT_WAIT_NS;
	g_autofree char *sql = g_strdup_printf(
		"select from pg_stat_activity where application_name = 'pgbench' and usename = user"
		" and backend_start > now() - interval '%.0f ms' limit 1",
		run_s * 1000);

	while (monotonic_ns() < deadline) {
		PGresult *result = select_rows(connection, sql);
		bool remain = PQntuples(result) > 0;

		PQclear(result);
		if (!remain)
			return;
		g_usleep(EXIT_POLL_US);
	}
}

json_t *queries_run(PGconn *connection, const json_t *request)
{
	json_t *answer = json_object();
	json_t *facts = child_object(answer, "facts");

	if (get_bool(request, "counters")) {
		if (get_number(request, "run_s") > 0)
			await_exits(connection, get_number(request, "run_s"));
		add_rows(child_object(answer, "counters"), connection, counter_queries);
	}
	if (get_bool(request, "settings"))
		add_settings(facts, connection, request);
	if (get_bool(request, "tables")) {
		add_pairs(child_object(answer, "relations"), connection,
			  "select oid, relname from pg_class where oid >= 16384"
			  " and relkind in ('r', 'i', 'p', 'm', 'S')"
			  " order by relname not like 'pgbench%', relpages desc limit 500");
		add_rows(facts, connection, database_queries);
	}
	return answer;
}

void queries_add_changes(json_t *facts, const json_t *before, const json_t *after)
{
	const char *name;
	json_t *value;

	if (g_strcmp0(get_string(before, "started"), get_string(after, "started")) != 0)
		return;
	json_object_foreach((json_t *)after, name, value) {
		g_autofree char *key = g_strconcat("stats.", name, NULL);
		double change = json_number_value(value) - get_number(before, name);

		if (change >= 0 && change < 0x1p62)
			set_integer(facts, key, llround(change));
	}
	/* An idle server counts the timed checkpoints that it skips. */
	if (get_number(facts, "stats.checkpoints_requested") == 0 &&
	    get_number(facts, "stats.checkpoint_buffers") == 0)
		set_integer(facts, "stats.checkpoints", 0);
}

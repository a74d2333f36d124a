#include "analysis/causes.h"

#include <glib.h>
#include <string.h>

#include "base/text.h"

/* The longest matching id wins. What follows it in a longer id is added to the label. */
static const struct cause {
	const char *id;
	const char *label;
	enum cause_kind kind;
	bool is_group;
} causes[] = {
	{"server.cpu", "backend running", CAUSE_WORK, true},
	{"server.cpu.user", "backend running, user code", CAUSE_WORK, false},
	{"server.cpu.kernel", "backend running, kernel", CAUSE_WORK, false},
	{"server.cpu.page_fault", "page faults, server", CAUSE_WORK, false},
	{"server.cpu.low_clock", "low CPU clock, server", CAUSE_WORK, false},
	{"server.cpu.steal", "CPU stolen by the host, server", CAUSE_WORK, false},
	{"server.sched", "backend waiting to run", CAUSE_DELAY, false},
	{"server.sched.idle_exit", "waking an idle core, server", CAUSE_DELAY, true},
	{"server.sched.throttled", "out of CPU quota, server", CAUSE_DELAY, true},
	{"server.sched.runqueue", "backend queued for a core", CAUSE_QUEUE, true},
	{"server.sched.runqueue.server", "backend queued behind backends", CAUSE_QUEUE, false},
	{"server.sched.runqueue.client", "backend queued behind pgbench", CAUSE_QUEUE, false},
	{"server.sched.runqueue.background", "backend queued behind upkeep", CAUSE_DELAY, false},
	{"server.sched.runqueue.other", "backend queued behind others", CAUSE_DELAY, false},
	{"server.wait", "wait event", CAUSE_DELAY, true},
	{"server.wait.io", "I/O wait", CAUSE_DELAY, true},
	{"server.wait.io.walsync", "flushing WAL", CAUSE_DELAY, false},
	{"server.wait.io.walwrite", "writing WAL", CAUSE_DELAY, false},
	{"server.wait.io.walinitwrite", "filling a new WAL file", CAUSE_DELAY, false},
	{"server.wait.io.walinitsync", "flushing a new WAL file", CAUSE_DELAY, false},
	{"server.wait.io.datafileread", "reading data files", CAUSE_DELAY, false},
	{"server.wait.io.datafilewrite", "writing data files", CAUSE_DELAY, false},
	{"server.wait.io.datafileextend", "extending data files", CAUSE_DELAY, false},
	{"server.wait.lock", "lock wait", CAUSE_DELAY, true},
	{"server.wait.lock.transactionid", "row lock, held by another", CAUSE_DELAY, false},
	{"server.wait.lock.tuple", "row lock, queued for it", CAUSE_DELAY, false},
	{"server.wait.lock.relation", "table lock", CAUSE_DELAY, false},
	{"server.wait.lock.advisory", "advisory lock", CAUSE_DELAY, false},
	{"server.wait.lwlock", "LWLock wait", CAUSE_DELAY, true},
	{"server.wait.lwlock.walwrite", "waiting for another's WAL flush", CAUSE_DELAY, false},
	{"server.wait.client.clientread", "idle in a transaction", CAUSE_DELAY, false},
	{"server.wait.ipc", "IPC wait", CAUSE_DELAY, false},
	{"server.wait.ipc.syncrep", "waiting for a standby", CAUSE_DELAY, false},
	{"server.wait.timeout", "timer", CAUSE_DELAY, false},
	{"server.wait.timeout.pgsleep", "pg_sleep()", CAUSE_DELAY, false},
	{"server.blocked", "backend blocked", CAUSE_DELAY, true},
	{"client.cpu", "pgbench running", CAUSE_WORK, true},
	{"client.cpu.user", "pgbench running, user code", CAUSE_WORK, false},
	{"client.cpu.kernel", "pgbench running, kernel", CAUSE_WORK, false},
	{"client.cpu.page_fault", "page faults, client", CAUSE_WORK, false},
	{"client.cpu.low_clock", "low CPU clock, client", CAUSE_WORK, false},
	{"client.cpu.steal", "CPU stolen by the host, client", CAUSE_WORK, false},
	{"client.sched", "pgbench waiting to run", CAUSE_DELAY, true},
	{"client.sched.idle_exit", "waking an idle core, client", CAUSE_DELAY, false},
	{"client.sched.throttled", "out of CPU quota, client", CAUSE_DELAY, false},
	{"client.sched.runqueue", "pgbench queued for a core", CAUSE_QUEUE, false},
	{"client.sched.runqueue.server", "pgbench queued behind backends", CAUSE_QUEUE, false},
	{"client.sched.runqueue.client", "pgbench queued behind pgbench", CAUSE_QUEUE, false},
	{"client.sched.runqueue.background", "pgbench queued behind upkeep", CAUSE_DELAY, false},
	{"client.sched.runqueue.other", "pgbench queued behind others", CAUSE_DELAY, false},
	{"client.blocked", "pgbench blocked", CAUSE_DELAY, true},
	{"client.queue", "reply waiting for pgbench", CAUSE_QUEUE, true},
	{"client.unseen", "idle in transaction", CAUSE_DELAY, true},
	{"client.think", "pausing on purpose", CAUSE_INTENDED, true},
	{"client.finished", "client finished early", CAUSE_INTENDED, false},
	{"transport", "in transit or out of sight", CAUSE_DELAY, true},
	{"connect", "connecting", CAUSE_DELAY, true},
	{"connect.client", "connecting: client", CAUSE_DELAY, false},
	{"connect.backlog", "connecting: listen backlog", CAUSE_DELAY, false},
	{"connect.postmaster", "connecting: postmaster, fork", CAUSE_DELAY, false},
	{"connect.authentication", "connecting: authentication", CAUSE_DELAY, false},
	{"connect.slowest_thread", "waiting for the slowest thread", CAUSE_DELAY, false},
	{"connect.startup", "backend start-up", CAUSE_DELAY, false},
	{"connect.startup.cpu", "backend start-up: running", CAUSE_WORK, false},
	{"connect.startup.page_fault", "backend start-up: page faults", CAUSE_WORK, false},
	{"connect.startup.runqueue", "backend start-up: queued", CAUSE_QUEUE, false},
	{"connect.startup.wait", "backend start-up: waiting", CAUSE_DELAY, false},
	/* Rows that only a comparison has. */
	{"server.cpu.clock", "processor speed, server", CAUSE_WORK, false},
	{"client.cpu.clock", "processor speed, client", CAUSE_WORK, false},
	{"server_and_transport", "the server and the way to it", CAUSE_DELAY, false},
	{"clients", "the number of clients", CAUSE_INTENDED, false},
	{"tracing", "untraced less traced runs", CAUSE_INTENDED, false},
	{"unaccounted", "unaccounted", CAUSE_INTENDED, false},
};

static const struct cause *closest_cause(const char *id, bool groups_only)
{
	const struct cause *closest = NULL;

	for (const struct cause *cause = causes; cause < causes + G_N_ELEMENTS(causes); cause++) {
		if ((cause->is_group || !groups_only) && id_is_under(id, cause->id) &&
		    (!closest || strlen(cause->id) > strlen(closest->id)))
			closest = cause;
	}
	return closest;
}

char *cause_label(const char *id)
{
	const struct cause *cause = closest_cause(id, false);
	const char *rest;

	if (!cause)
		return g_strdup(id);
	rest = id + strlen(cause->id);
	return *rest ? g_strdup_printf("%s: %s", cause->label, rest + 1) : g_strdup(cause->label);
}

enum cause_kind cause_kind(const char *id)
{
	const struct cause *cause = closest_cause(id, false);

	return cause ? cause->kind : CAUSE_DELAY;
}

const char *cause_group(const char *id)
{
	const struct cause *cause = closest_cause(id, true);

	return cause ? cause->id : id;
}

/* Rows of one family are named together, or a cause split over rows would lose to a lesser one. */
static const struct theme {
	const char *words;
	const char *prefixes[4];
} themes[] = {
	{"running the backend", {"server.cpu.user", "server.cpu.kernel", "=server.cpu"}},
	{"running pgbench", {"client.cpu.user", "client.cpu.kernel", "=client.cpu"}},
	{"in page faults", {"server.cpu.page_fault", "client.cpu.page_fault"}},
	{"running at a low CPU clock", {"server.cpu.low_clock", "client.cpu.low_clock"}},
	{"stolen by the hypervisor", {"server.cpu.steal", "client.cpu.steal"}},
	{"waking idle cores", {"server.sched.idle_exit", "client.sched.idle_exit"}},
	{"out of CPU quota", {"server.sched.throttled", "client.sched.throttled"}},
	{"queued for a core behind other programs",
	 {"server.sched.runqueue.other", "client.sched.runqueue.other"}},
	{"queued for a core", {"server.sched.runqueue", "client.sched.runqueue"}},
	{"writing and flushing WAL",
	 {"server.wait.io.walsync", "server.wait.io.walwrite", "server.wait.lwlock.walwrite"}},
	{"waiting for I/O", {"server.wait.io"}},
	{"waiting for locks", {"server.wait.lock"}},
	{"waiting for LWLocks", {"server.wait.lwlock"}},
	{"in pg_sleep()", {"server.wait.timeout.pgsleep"}},
	{"waiting for a busy pgbench thread", {"client.queue"}},
	{"pausing on purpose", {"client.think"}},
	{"with the client already finished", {"client.finished"}},
	{"in transit or out of sight", {"transport"}},
	{"connecting", {"connect"}},
};

/* The first theme that matches; "=" marks an id that must match whole. */
char *cause_theme(const char *id)
{
	g_autofree char *label = NULL;

	for (const struct theme *theme = themes; theme < themes + G_N_ELEMENTS(themes); theme++) {
		for (const char *const *prefix = theme->prefixes; *prefix; prefix++) {
			if (**prefix == '=' ? strcmp(id, *prefix + 1) == 0
					    : id_is_under(id, *prefix))
				return g_strdup(theme->words);
		}
	}
	label = cause_label(id);
	return g_strdup_printf("in \"%s\"", label);
}

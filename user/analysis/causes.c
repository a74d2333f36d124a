#include "analysis/causes.h"

#include <glib.h>
#include <string.h>

#include "base/text.h"

/*
 * Causes with the same words are added up and named together, or a cause that is split over rows
 * would lose to a lesser one.
 */
struct family {
	const char *theme;  /* in a report, after "time spent" */
	const char *lead;   /* in a comparison, as what made the gap */
	const char *advice; /* how to remove it by hand, in whole sentences */
};

/* Whatever a row or its family leaves out comes from the longest prefix of its id that has it. */
struct cause {
	const char *id;
	const char *label; /* what follows this row's id in a longer one is added to it */
	enum cause_kind kind;
	const struct family *family;
	bool is_group;
};

#define PAGE_FAULT_THEME "in page faults"
#define PGBENCH_LEAD "pgbench's own work, and replies queued behind it"

static const struct family low_clock = {
	.theme = "running at a low CPU clock",
	.lead = "running at a low clock",
	.advice = "Select the performance governor or power profile (cpupower frequency-set -g "
		  "performance), and check the firmware's power limits.",
};

static const struct family steal = {
	.theme = "stolen by the hypervisor",
	.lead = "time taken by the hypervisor",
	.advice = "Move to a host with dedicated cores, or to a larger share of this one.",
};

static const struct family idle_exit = {
	.theme = "waking idle cores",
	.lead = "waking idle cores",
	.advice = "Keep the cores awake: boot with idle=poll, or use the haltpoll idle driver in a "
		  "virtual machine. More clients keep them awake too.",
};

static const struct family quota = {
	.theme = "out of CPU quota",
	.advice = "Raise or remove the cgroup's CPU quota: cpu.max, CPUQuota= in systemd, or "
		  "--cpus in Docker.",
};

static const struct family run_queue = {
	.theme = "queued for a core",
	.lead = "waiting for a core",
	.advice = "Use fewer clients, or more cores.",
};

static const struct family neighbour = {
	.theme = "queued for a core behind other programs",
	.lead = "waiting for a core behind other processes",
	.advice = "Stop the other program, or keep it to other cores with taskset.",
};

static const struct family wal_flush = {
	.theme = "writing and flushing WAL",
	.advice = "Put pg_wal on a faster device, or on a RAM disk for the experiment only; or set "
		  "synchronous_commit=off.",
};

static const struct family processor_speed = {
	.lead = "the speed of the processor",
};

/* For a family that no other row shares. */
#define FAMILY(...) (&(const struct family){__VA_ARGS__})

/* clang-format off */
static const struct cause causes[] = {
	{"server.cpu", .label = "backend running", .kind = CAUSE_WORK, .is_group = true,
	 .family = FAMILY(.theme = "running the backend",
			  .lead = "the backend's CPU time",
			  .advice = "Make the statements cheaper: -M prepared saves parsing and "
				    "planning, and the report's profile names the functions that "
				    "take the time.")},
	{"server.cpu.user", .label = "backend running, user code"},
	{"server.cpu.kernel", .label = "backend running, kernel"},
	{"server.cpu.page_fault", .label = "page faults, server",
	 .family = FAMILY(.theme = PAGE_FAULT_THEME,
			  .lead = "page faults in the backend",
			  .advice = "Set huge_pages=on after reserving vm.nr_hugepages, and keep "
				    "connections open for longer.")},
	{"server.cpu.low_clock", .label = "low CPU clock, server", .family = &low_clock},
	{"server.cpu.steal", .label = "CPU stolen by the host, server", .family = &steal},

	{"server.sched", .label = "backend waiting to run"},
	{"server.sched.idle_exit", .label = "waking an idle core, server", .is_group = true,
	 .family = &idle_exit},
	{"server.sched.throttled", .label = "out of CPU quota, server", .is_group = true,
	 .family = &quota},
	{"server.sched.runqueue", .label = "backend queued for a core", .kind = CAUSE_QUEUE,
	 .is_group = true, .family = &run_queue},
	{"server.sched.runqueue.server", .label = "backend queued behind backends"},
	{"server.sched.runqueue.client", .label = "backend queued behind pgbench"},
	{"server.sched.runqueue.background", .label = "backend queued behind upkeep",
	 .kind = CAUSE_DELAY},
	{"server.sched.runqueue.other", .label = "backend queued behind others",
	 .kind = CAUSE_DELAY, .family = &neighbour},

	{"server.wait", .label = "wait event", .is_group = true},
	{"server.wait.io", .label = "I/O wait", .is_group = true,
	 .family = FAMILY(.theme = "waiting for I/O",
			  .advice = "Put the data directory on a faster device, or on a RAM disk "
				    "for the experiment only.")},
	{"server.wait.io.walsync", .label = "flushing WAL", .family = &wal_flush},
	{"server.wait.io.walwrite", .label = "writing WAL", .family = &wal_flush},
	{"server.wait.io.walinitwrite", .label = "filling a new WAL file"},
	{"server.wait.io.walinitsync", .label = "flushing a new WAL file"},
	{"server.wait.io.datafileread", .label = "reading data files",
	 .family = FAMILY(.advice = "Raise shared_buffers until the data fits, or use a smaller "
				    "scale, and warm the cache before the run.")},
	{"server.wait.io.datafilewrite", .label = "writing data files"},
	{"server.wait.io.datafileextend", .label = "extending data files"},
	{"server.wait.lock", .label = "lock wait", .is_group = true,
	 .family = FAMILY(.theme = "waiting for locks",
			  .lead = "waiting for locks",
			  .advice = "Spread the updates over more rows: for the built-in scripts, "
				    "initialise with a scale above the number of clients.")},
	{"server.wait.lock.transactionid", .label = "row lock, held by another"},
	{"server.wait.lock.tuple", .label = "row lock, queued for it"},
	{"server.wait.lock.relation", .label = "table lock"},
	{"server.wait.lock.advisory", .label = "advisory lock"},
	{"server.wait.lwlock", .label = "LWLock wait", .is_group = true,
	 .family = FAMILY(.theme = "waiting for LWLocks")},
	{"server.wait.lwlock.walwrite", .label = "waiting for another's WAL flush",
	 .family = &wal_flush},
	{"server.wait.client.clientread", .label = "idle in a transaction",
	 .family = FAMILY(.advice = "End the other connection's transaction, which holds a lock "
				    "while it is idle.")},
	{"server.wait.ipc", .label = "IPC wait"},
	{"server.wait.ipc.syncrep", .label = "waiting for a standby",
	 .family = FAMILY(.advice = "Set synchronous_commit=local, or bring the standby closer.")},
	{"server.wait.timeout", .label = "timer"},
	{"server.wait.timeout.pgsleep", .label = "pg_sleep()",
	 .family = FAMILY(.theme = "in pg_sleep()",
			  .advice = "Take pg_sleep() out of the script.")},
	{"server.blocked", .label = "backend blocked", .is_group = true},
	/* PostgreSQL 10 and 11 have no wait event for the flush, and backends sync nothing else. */
	{"server.blocked.fdatasync", .family = &wal_flush},

	{"client.cpu", .label = "pgbench running", .kind = CAUSE_WORK, .is_group = true,
	 .family = FAMILY(.theme = "running pgbench",
			  .lead = PGBENCH_LEAD,
			  .advice = "Use -M prepared, shorten the script's \\set lines, or run "
				    "pgbench on another machine.")},
	{"client.cpu.user", .label = "pgbench running, user code"},
	{"client.cpu.kernel", .label = "pgbench running, kernel"},
	{"client.cpu.page_fault", .label = "page faults, client",
	 .family = FAMILY(.theme = PAGE_FAULT_THEME)},
	{"client.cpu.low_clock", .label = "low CPU clock, client", .family = &low_clock},
	{"client.cpu.steal", .label = "CPU stolen by the host, client", .family = &steal},

	{"client.sched", .label = "pgbench waiting to run", .is_group = true},
	{"client.sched.idle_exit", .label = "waking an idle core, client", .family = &idle_exit},
	{"client.sched.throttled", .label = "out of CPU quota, client", .family = &quota},
	{"client.sched.runqueue", .label = "pgbench queued for a core", .kind = CAUSE_QUEUE,
	 .family = &run_queue},
	{"client.sched.runqueue.server", .label = "pgbench queued behind backends"},
	{"client.sched.runqueue.client", .label = "pgbench queued behind pgbench"},
	{"client.sched.runqueue.background", .label = "pgbench queued behind upkeep",
	 .kind = CAUSE_DELAY},
	{"client.sched.runqueue.other", .label = "pgbench queued behind others",
	 .kind = CAUSE_DELAY, .family = &neighbour},

	{"client.blocked", .label = "pgbench blocked", .is_group = true,
	 .family = FAMILY(.advice = "Take \\shell out of the script, and write pgbench's logs to "
				    "a faster device.")},
	{"client.queue", .label = "reply waiting for pgbench", .kind = CAUSE_QUEUE,
	 .is_group = true,
	 .family = FAMILY(.theme = "waiting for a busy pgbench thread",
			  .lead = PGBENCH_LEAD,
			  .advice = "Give pgbench more threads (-j) and more cores.")},
	{"client.unseen", .label = "idle in transaction", .is_group = true},
	{"client.think", .label = "pausing on purpose", .kind = CAUSE_INTENDED, .is_group = true,
	 .family = FAMILY(.theme = "pausing on purpose",
			  .advice = "Take \\sleep out of the script, or raise --rate.")},
	{"client.finished", .label = "client finished early", .kind = CAUSE_INTENDED,
	 .family = FAMILY(.theme = "with the client already finished",
			  .advice = "Use -T rather than -t, so that all clients run to the end.")},

	{"transport", .label = "in transit or out of sight", .is_group = true,
	 .family = FAMILY(.theme = "in transit or out of sight",
			  .advice = "Connect directly, over a Unix socket; or save round trips "
				    "with a pipeline.")},

	{"connect", .label = "connecting", .is_group = true,
	 .family = FAMILY(.theme = "connecting",
			  .lead = "setting up connections",
			  .advice = "Leave out -C, or connect through a pooler.")},
	{"connect.client", .label = "connecting: client"},
	{"connect.backlog", .label = "connecting: listen backlog"},
	{"connect.postmaster", .label = "connecting: postmaster, fork"},
	{"connect.authentication", .label = "connecting: authentication"},
	{"connect.slowest_thread", .label = "waiting for the slowest thread"},
	{"connect.startup", .label = "backend start-up"},
	{"connect.startup.cpu", .label = "backend start-up: running", .kind = CAUSE_WORK},
	{"connect.startup.page_fault", .label = "backend start-up: page faults",
	 .kind = CAUSE_WORK},
	{"connect.startup.runqueue", .label = "backend start-up: queued", .kind = CAUSE_QUEUE},
	{"connect.startup.wait", .label = "backend start-up: waiting"},

	/* Rows that only a comparison has. */
	{"server.cpu.clock", .label = "processor speed, server", .family = &processor_speed},
	{"client.cpu.clock", .label = "processor speed, client", .family = &processor_speed},
	{"server_and_transport", .label = "the server and the way to it"},
	{"clients", .label = "the number of clients", .kind = CAUSE_INTENDED},
	{"tracing", .label = "untraced less traced runs", .kind = CAUSE_INTENDED},
	{"unaccounted", .label = "unaccounted", .kind = CAUSE_INTENDED},
};
/* clang-format on */

/* Of the rows that the id lies under and that have some property, the longest; or NULL. */
static const struct cause *closest_cause(const char *id, bool (*has)(const struct cause *cause))
{
	const struct cause *closest = NULL;

	for (const struct cause *cause = causes; cause < causes + G_N_ELEMENTS(causes); cause++) {
		if (has(cause) && id_is_under(id, cause->id) &&
		    (!closest || strlen(cause->id) > strlen(closest->id)))
			closest = cause;
	}
	return closest;
}

static bool has_label(const struct cause *cause)
{
	return cause->label;
}

char *cause_label(const char *id)
{
	const struct cause *cause = closest_cause(id, has_label);
	const char *rest;

	if (!cause)
		return g_strdup(id);
	rest = id + strlen(cause->id);
	return *rest ? g_strdup_printf("%s: %s", cause->label, rest + 1) : g_strdup(cause->label);
}

static bool has_kind(const struct cause *cause)
{
	return cause->kind != 0;
}

enum cause_kind cause_kind(const char *id)
{
	const struct cause *cause = closest_cause(id, has_kind);

	return cause ? cause->kind : CAUSE_DELAY;
}

static bool is_group(const struct cause *cause)
{
	return cause->is_group;
}

const char *cause_group(const char *id)
{
	const struct cause *cause = closest_cause(id, is_group);

	return cause ? cause->id : id;
}

static bool has_theme(const struct cause *cause)
{
	return cause->family && cause->family->theme;
}

char *cause_theme(const char *id)
{
	const struct cause *cause = closest_cause(id, has_theme);
	g_autofree char *label = NULL;

	if (cause)
		return g_strdup(cause->family->theme);
	label = cause_label(id);
	return g_strdup_printf("in \"%s\"", label);
}

static bool has_lead(const struct cause *cause)
{
	return cause->family && cause->family->lead;
}

char *cause_lead_label(const char *id)
{
	const struct cause *cause = closest_cause(id, has_lead);

	return cause ? g_strdup(cause->family->lead) : cause_label(id);
}

static bool has_advice(const struct cause *cause)
{
	return cause->family && cause->family->advice;
}

const char *cause_advice(const char *id)
{
	const struct cause *cause = closest_cause(id, has_advice);

	return cause ? cause->family->advice : "pgtrace knows no general remedy for it.";
}

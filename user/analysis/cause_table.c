#include "analysis/cause_table.h"

#define PAGE_FAULT_THEME "in page faults"
#define PGBENCH_LEAD "pgbench's own work, and replies queued behind it"

/* For those that only one place names. */
#define FAMILY(...) (&(const struct family){__VA_ARGS__})
#define ROOT_GROUP(...) (&(const struct root_group){__VA_ARGS__})

static const struct root_group commit = {.id = "commit",
					 .label = "waiting for commits to be durable"};

/* A new backend's first statement costs many times what its later ones do. */
static const struct root_group connecting = {
	.id = "connect", .label = "connecting", .changes_the_rest = true};

static const struct family low_clock = {
	.theme = "running at a low CPU clock",
	.lead = "running at a low clock",
	.advice = "Select the performance governor or power profile (cpupower frequency-set -g "
		  "performance), and check the firmware's power limits.",
	.root_group = ROOT_GROUP(.id = "low_clock", .label = "a low CPU clock"),
};

static const struct family steal = {
	.theme = "stolen by the hypervisor",
	.lead = "time taken by the hypervisor",
	.advice = "Move to a host with dedicated cores, or to a larger share of this one.",
	.root_group = ROOT_GROUP(.id = "steal", .label = "CPU time stolen by the host"),
};

static const struct family idle_exit = {
	.theme = "waking idle cores",
	.lead = "waking idle cores",
	.advice = "Keep the cores awake: boot with idle=poll, or use the haltpoll idle driver in a "
		  "virtual machine. More clients keep them awake too.",
	.root_group = ROOT_GROUP(.id = "idle_exit", .label = "waking idle cores"),
};

static const struct family quota = {
	.theme = "out of CPU quota",
	.advice = "Raise or remove the cgroup's CPU quota: cpu.max, CPUQuota= in systemd, or "
		  "--cpus in Docker.",
	.root_group = ROOT_GROUP(.id = "quota", .label = "the CPU quota"),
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
	.root_group = ROOT_GROUP(.id = "neighbour", .label = "other programs on the same cores"),
};

static const struct family upkeep = {
	.theme = "queued for a core behind the server's other processes",
	.lead = "waiting for a core behind the server's other processes",
	.advice =
		"Keep checkpoints, autovacuum and other connections out of the run, or add cores.",
};

static const struct family wal_flush = {
	.theme = "writing and flushing WAL",
	.lead = "writing and flushing WAL",
	.advice = "Put pg_wal on a faster device, or on a RAM disk for the experiment only; or set "
		  "synchronous_commit=off.",
	.root_group = &commit,
};

static const struct family processor_speed = {
	.lead = "the speed of the processor",
};

/* clang-format off */
const struct cause cause_table[] = {
	{"server.cpu", .label = "backend running", .kind = CAUSE_WORK, .is_group = true,
	 .demand = DEMAND_SERVER_CPU, .traits = SCALES_WITH_CPU, .colour = "c-server",
	 .family = FAMILY(.theme = "running the backend",
			  .lead = "the backend's CPU time",
			  .advice = "Make the statements cheaper: -M prepared saves parsing and "
				    "planning, and the report's profile names the functions that "
				    "take the time.")},
	{"server.cpu.user", .label = "backend running, user code"},
	{"server.cpu.kernel", .label = "backend running, kernel", .colour = "c-server-kernel"},
	{"server.cpu.page_fault", .label = "page faults, server", .colour = "c-fault",
	 .family = FAMILY(.theme = PAGE_FAULT_THEME,
			  .lead = "page faults in the backend",
			  .advice = "Set huge_pages=on after reserving vm.nr_hugepages, and keep "
				    "connections open for longer.")},
	{"server.cpu.low_clock", .label = "low CPU clock, server", .family = &low_clock,
	 .traits = HOST_CAN_REMOVE, .colour = "c-slowed"},
	{"server.cpu.steal", .label = "CPU stolen by the host, server", .family = &steal,
	 .traits = IMPOSED_BY_HOST, .colour = "c-slowed"},

	{"server.sched", .label = "backend waiting to run", .colour = "c-runqueue"},
	{"server.sched.idle_exit", .label = "waking an idle core, server", .is_group = true,
	 .family = &idle_exit, .demand = DEMAND_IDLE_EXIT, .traits = HOST_CAN_REMOVE,
	 .colour = "c-idle"},
	{"server.sched.throttled", .label = "out of CPU quota, server", .is_group = true,
	 .family = &quota, .demand = DEMAND_QUOTA, .traits = SCALES_WITH_CPU | IMPOSED_BY_HOST,
	 .colour = "c-denied"},
	{"server.sched.runqueue", .label = "backend queued for a core", .kind = CAUSE_QUEUE,
	 .is_group = true, .family = &run_queue, .demand = DEMAND_SERVER_NEIGHBOUR,
	 .traits = SCALES_WITH_CPU},
	{"server.sched.runqueue.server", .label = "backend queued behind backends"},
	{"server.sched.runqueue.client", .label = "backend queued behind pgbench"},
	{"server.sched.runqueue.background", .label = "backend queued behind upkeep",
	 .kind = CAUSE_DELAY, .family = &upkeep, .colour = "c-upkeep"},
	{"server.sched.runqueue.other", .label = "backend queued behind others",
	 .kind = CAUSE_DELAY, .family = &neighbour, .traits = IMPOSED_BY_HOST,
	 .colour = "c-denied"},

	{"server.wait", .label = "wait event", .is_group = true, .colour = "c-wait"},
	{"server.wait.io", .label = "I/O wait", .is_group = true, .colour = "c-io",
	 .family = FAMILY(.theme = "waiting for I/O",
			  .advice = "Put the data directory on a faster device, or on a RAM disk "
				    "for the experiment only.")},
	{"server.wait.io.walsync", .label = "flushing WAL", .family = &wal_flush,
	 .demand = DEMAND_FLUSH, .traits = FLUSHES_WAL},
	{"server.wait.io.walwrite", .label = "writing WAL", .family = &wal_flush,
	 .demand = DEMAND_FLUSH, .traits = FLUSHES_WAL},
	{"server.wait.io.walinitwrite", .label = "filling a new WAL file"},
	{"server.wait.io.walinitsync", .label = "flushing a new WAL file"},
	{"server.wait.io.datafileread", .label = "reading data files",
	 .family = FAMILY(.advice = "Raise shared_buffers until the data fits, or use a smaller "
				    "scale, and warm the cache before the run.")},
	{"server.wait.io.aioiocompletion", .traits = AWAITS_WORKERS},
	{"server.wait.io.datafilewrite", .label = "writing data files"},
	{"server.wait.io.datafileextend", .label = "extending data files"},
	{"server.wait.lock", .label = "lock wait", .is_group = true, .colour = "c-lock",
	 .family = FAMILY(.theme = "waiting for locks",
			  .lead = "waiting for locks",
			  .advice = "Spread the updates over more rows: for the built-in scripts, "
				    "initialise with a scale above the number of clients.")},
	{"server.wait.lock.transactionid", .label = "row lock, held by another"},
	{"server.wait.lock.tuple", .label = "row lock, queued for it", .colour = "c-tuple-lock"},
	{"server.wait.lock.relation", .label = "table lock"},
	{"server.wait.lock.advisory", .label = "advisory lock"},
	{"server.wait.lwlock", .label = "LWLock wait", .is_group = true, .colour = "c-lwlock",
	 .family = FAMILY(.theme = "waiting for LWLocks")},
	{"server.wait.lwlock.walwrite", .label = "waiting for another's WAL flush",
	 .family = &wal_flush, .traits = FLUSHES_WAL},
	{"server.wait.client.clientread", .label = "idle in a transaction",
	 .family = FAMILY(.advice = "End the other connection's transaction, which holds a lock "
				    "while it is idle.")},
	{"server.wait.ipc", .label = "IPC wait"},
	{"server.wait.ipc.bgworkershutdown", .traits = AWAITS_WORKERS},
	{"server.wait.ipc.executegather", .traits = AWAITS_WORKERS},
	{"server.wait.ipc.parallelfinish", .traits = AWAITS_WORKERS},
	{"server.wait.ipc.syncrep", .label = "waiting for a standby",
	 .family = FAMILY(.advice = "Set synchronous_commit=local, or bring the standby closer.",
			  .root_group = &commit)},
	{"server.wait.timeout", .label = "timer"},
	{"server.wait.timeout.pgsleep", .label = "pg_sleep()",
	 .family = FAMILY(.theme = "in pg_sleep()",
			  .advice = "Take pg_sleep() out of the script.")},
	{"server.blocked", .label = "backend blocked", .is_group = true, .colour = "c-wait"},
	/* PostgreSQL 10 and 11 have no wait event for the flush, and backends sync nothing else. */
	{"server.blocked.fdatasync", .family = &wal_flush, .demand = DEMAND_FLUSH,
	 .traits = FLUSHES_WAL},

	{"client.cpu", .label = "pgbench running", .kind = CAUSE_WORK, .is_group = true,
	 .demand = DEMAND_CLIENT_CPU, .traits = SCALES_WITH_CPU | HOLDS_THREAD,
	 .colour = "c-client",
	 .family = FAMILY(.theme = "running pgbench",
			  .lead = PGBENCH_LEAD,
			  .advice = "Use -M prepared, shorten the script's \\set lines, or run "
				    "pgbench on another machine.")},
	{"client.cpu.user", .label = "pgbench running, user code"},
	{"client.cpu.kernel", .label = "pgbench running, kernel", .colour = "c-client-kernel"},
	{"client.cpu.page_fault", .label = "page faults, client",
	 .family = FAMILY(.theme = PAGE_FAULT_THEME)},
	{"client.cpu.low_clock", .label = "low CPU clock, client", .family = &low_clock,
	 .traits = HOST_CAN_REMOVE, .colour = "c-slowed"},
	{"client.cpu.steal", .label = "CPU stolen by the host, client", .family = &steal,
	 .traits = IMPOSED_BY_HOST, .colour = "c-slowed"},

	{"client.sched", .label = "pgbench waiting to run", .is_group = true,
	 .traits = HOLDS_THREAD, .colour = "c-client-runqueue"},
	{"client.sched.idle_exit", .label = "waking an idle core, client", .family = &idle_exit,
	 .demand = DEMAND_IDLE_EXIT, .traits = HOST_CAN_REMOVE, .colour = "c-client-idle"},
	{"client.sched.throttled", .label = "out of CPU quota, client", .family = &quota,
	 .demand = DEMAND_STALL, .traits = SCALES_WITH_CPU | IMPOSED_BY_HOST,
	 .colour = "c-client-denied"},
	{"client.sched.runqueue", .label = "pgbench queued for a core", .kind = CAUSE_QUEUE,
	 .family = &run_queue, .demand = DEMAND_CLIENT_NEIGHBOUR, .traits = SCALES_WITH_CPU},
	{"client.sched.runqueue.server", .label = "pgbench queued behind backends"},
	{"client.sched.runqueue.client", .label = "pgbench queued behind pgbench"},
	{"client.sched.runqueue.background", .label = "pgbench queued behind upkeep",
	 .kind = CAUSE_DELAY, .family = &upkeep, .colour = "c-upkeep"},
	{"client.sched.runqueue.other", .label = "pgbench queued behind others",
	 .kind = CAUSE_DELAY, .family = &neighbour, .traits = IMPOSED_BY_HOST,
	 .colour = "c-client-denied"},

	{"client.blocked", .label = "pgbench blocked", .is_group = true, .traits = HOLDS_THREAD,
	 .colour = "c-wait",
	 .family = FAMILY(.advice = "Take \\shell out of the script, and write pgbench's logs to "
				    "a faster device.")},
	{"client.queue", .label = "reply waiting for pgbench", .kind = CAUSE_QUEUE,
	 .is_group = true, .traits = SCALES_WITH_CPU, .colour = "c-queue",
	 .family = FAMILY(.theme = "waiting for a busy pgbench thread",
			  .lead = PGBENCH_LEAD,
			  .advice = "Give pgbench more threads (-j) and more cores.")},
	{"client.unseen", .label = "idle in transaction", .is_group = true},
	{"client.think", .label = "pausing on purpose", .kind = CAUSE_INTENDED, .is_group = true,
	 .colour = "c-pause",
	 .family = FAMILY(.theme = "pausing on purpose",
			  .advice = "Take \\sleep out of the script, or raise --rate.")},
	{"client.finished", .label = "client finished early", .kind = CAUSE_INTENDED,
	 .demand = DEMAND_FINISHED, .colour = "c-pause",
	 .family = FAMILY(.theme = "with the client already finished",
			  .advice = "Use -T rather than -t, so that all clients run to the end.")},

	{"transport", .label = "in transit or out of sight", .is_group = true,
	 .colour = "c-transport",
	 .family = FAMILY(.theme = "in transit or out of sight",
			  .advice = "Connect directly, over a Unix socket; or save round trips "
				    "with a pipeline.")},

	{"connect", .label = "connecting", .is_group = true,
	 .traits = SCALES_WITH_CPU | HOLDS_THREAD, .colour = "c-transport",
	 .family = FAMILY(.theme = "connecting",
			  .lead = "setting up connections",
			  .advice = "Leave out -C, or connect through a pooler.",
			  .root_group = &connecting)},
	{"connect.client", .label = "connecting: client", .demand = DEMAND_CLIENT_CPU},
	{"connect.backlog", .label = "connecting: listen backlog"},
	{"connect.postmaster", .label = "connecting: postmaster, fork",
	 .demand = DEMAND_SERVER_CPU},
	{"connect.authentication", .label = "connecting: authentication",
	 .demand = DEMAND_SERVER_CPU},
	{"connect.slowest_thread", .label = "waiting for the slowest thread"},
	{"connect.startup", .label = "backend start-up"},
	{"connect.startup.cpu", .label = "backend start-up: running", .kind = CAUSE_WORK,
	 .demand = DEMAND_SERVER_CPU},
	{"connect.startup.page_fault", .label = "backend start-up: page faults",
	 .kind = CAUSE_WORK, .demand = DEMAND_SERVER_CPU},
	{"connect.startup.runqueue", .label = "backend start-up: queued", .kind = CAUSE_QUEUE},
	{"connect.startup.wait", .label = "backend start-up: waiting"},

	/* Rows that only a comparison has. */
	{"server.cpu.clock", .label = "processor speed, server", .family = &processor_speed,
	 .colour = "c-slowed"},
	{"client.cpu.clock", .label = "processor speed, client", .family = &processor_speed,
	 .colour = "c-slowed"},
	{"server_and_transport", .label = "the server and the way to it"},
	{"clients", .label = "the number of clients", .kind = CAUSE_INTENDED},
	{"tracing", .label = "untraced less traced runs", .kind = CAUSE_INTENDED},
	{"unaccounted", .label = "unaccounted", .kind = CAUSE_INTENDED},
	{NULL},
};
/* clang-format on */

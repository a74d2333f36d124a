#include "analysis/advice.h"

#include <glib.h>

#include "base/text.h"

#define FAULTS                                                                                     \
	"Set huge_pages=on after reserving vm.nr_hugepages, and keep connections open for longer."
#define CLOCK                                                                                      \
	"Select the performance governor or power profile (cpupower frequency-set -g "             \
	"performance), and check the firmware's power limits."
#define STEAL "Move to a host with dedicated cores, or to a larger share of this one."
#define IDLE                                                                                       \
	"Keep the cores awake: boot with idle=poll, or use the haltpoll idle driver in a virtual " \
	"machine. More clients keep them awake too."
#define QUOTA                                                                                      \
	"Raise or remove the cgroup's CPU quota: cpu.max, CPUQuota= in systemd, or --cpus in "     \
	"Docker."
#define NEIGHBOUR "Stop the other program, or keep it to other cores with taskset."
#define FLUSH                                                                                      \
	"Put pg_wal on a faster device, or on a RAM disk for the experiment only; or set "         \
	"synchronous_commit=off."

/* The first row that the root lies under is used. */
static const struct {
	const char *prefix, *advice;
} advice[] = {
	{"server.cpu.page_fault", FAULTS},
	{"server.cpu.low_clock", CLOCK},
	{"client.cpu.low_clock", CLOCK},
	{"server.cpu.steal", STEAL},
	{"client.cpu.steal", STEAL},
	{"server.cpu",
	 "Make the statements cheaper: -M prepared saves parsing and planning, and the "
	 "report's profile names the functions that take the time."},
	{"client.cpu", "Use -M prepared, shorten the script's \\set lines, or run pgbench on "
		       "another machine."},
	{"client.queue", "Give pgbench more threads (-j) and more cores."},
	{"server.sched.idle_exit", IDLE},
	{"client.sched.idle_exit", IDLE},
	{"server.sched.throttled", QUOTA},
	{"client.sched.throttled", QUOTA},
	{"server.sched.runqueue.other", NEIGHBOUR},
	{"client.sched.runqueue.other", NEIGHBOUR},
	{"server.sched.runqueue", "Use fewer clients, or more cores."},
	{"client.sched.runqueue", "Use fewer clients, or more cores."},
	{"server.wait.io.walsync", FLUSH},
	{"server.wait.io.walwrite", FLUSH},
	{"server.wait.lwlock.walwrite", FLUSH},
	{"server.wait.io.datafileread",
	 "Raise shared_buffers until the data fits, or use a smaller "
	 "scale, and warm the cache before the run."},
	{"server.wait.io", "Put the data directory on a faster device, or on a RAM disk for the "
			   "experiment only."},
	{"server.wait.ipc.syncrep", "Set synchronous_commit=local, or bring the standby closer."},
	{"server.wait.lock", "Spread the updates over more rows: for the built-in scripts, "
			     "initialise with a scale above the number of clients."},
	{"server.wait.client.clientread", "End the other connection's transaction, which holds a "
					  "lock while it is idle."},
	{"server.wait.timeout.pgsleep", "Take pg_sleep() out of the script."},
	{"client.think", "Take \\sleep out of the script, or raise --rate."},
	{"client.finished", "Use -T rather than -t, so that all clients run to the end."},
	{"client.blocked", "Take \\shell out of the script, and write pgbench's logs to a faster "
			   "device."},
	{"transport", "Connect directly, over a Unix socket; or save round trips with a pipeline."},
	{"connect", "Leave out -C, or connect through a pooler."},
};

const char *advice_for(const char *root)
{
	for (size_t i = 0; i < G_N_ELEMENTS(advice); i++) {
		if (id_is_under(root, advice[i].prefix))
			return advice[i].advice;
	}
	return "pgtrace knows no general remedy for it.";
}

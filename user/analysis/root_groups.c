#include "analysis/root_groups.h"

#include <string.h>

#include "base/text.h"

const struct root_group root_groups[] = {
	{"idle_exit",
	 "waking idle cores",
	 {"server.sched.idle_exit", "client.sched.idle_exit"},
	 false},
	{"low_clock", "a low CPU clock", {"server.cpu.low_clock", "client.cpu.low_clock"}, false},
	{"steal", "CPU time stolen by the host", {"server.cpu.steal", "client.cpu.steal"}, false},
	{"quota", "the CPU quota", {"server.sched.throttled", "client.sched.throttled"}, false},
	{"neighbour",
	 "other programs on the same cores",
	 {"server.sched.runqueue.other", "client.sched.runqueue.other"},
	 false},
	{"commit",
	 "waiting for commits to be durable",
	 {"server.wait.io.walsync", "server.wait.io.walwrite", "server.wait.lwlock.walwrite",
	  "server.blocked.fdatasync", "server.wait.ipc.syncrep"},
	 false},
	/* A new backend's first statement costs many times what its later ones do. */
	{"connect", "connecting", {"connect"}, true},
	{NULL, NULL, {NULL}, false},
};

const struct root_group *root_group_find(const char *id)
{
	for (const struct root_group *group = root_groups; group->id; group++) {
		if (strcmp(id, group->id) == 0 || id_is_under_any(id, group->prefixes))
			return group;
	}
	return NULL;
}

#include "analysis/root_groups.h"

#include <string.h>

#include "base/text.h"

const struct root_group root_groups[] = {
	{"idle_exit", "waking idle cores", {"server.sched.idle_exit", "client.sched.idle_exit"}},
	{"low_clock", "a low CPU clock", {"server.cpu.low_clock", "client.cpu.low_clock"}},
	{"steal", "CPU time stolen by the host", {"server.cpu.steal", "client.cpu.steal"}},
	{"quota", "the CPU quota", {"server.sched.throttled", "client.sched.throttled"}},
	{"neighbour",
	 "other programs on the same cores",
	 {"server.sched.runqueue.other", "client.sched.runqueue.other"}},
	{"commit",
	 "waiting for commits to be durable",
	 {"server.wait.io.walsync", "server.wait.io.walwrite", "server.wait.lwlock.walwrite",
	  "server.wait.ipc.syncrep"}},
	{"connect", "connecting", {"connect"}},
	{NULL, NULL, {NULL}},
};

const struct root_group *root_group_find(const char *id)
{
	for (const struct root_group *group = root_groups; group->id; group++) {
		if (strcmp(id, group->id) == 0)
			return group;
		for (const char *const *prefix = group->prefixes; *prefix; prefix++) {
			if (id_is_under(id, *prefix))
				return group;
		}
	}
	return NULL;
}

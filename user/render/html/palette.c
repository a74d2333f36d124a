#include "render/html/palette.h"

#include <glib.h>

#include "base/text.h"

/* The first match counts. Related causes share a hue, and differ in lightness. */
static const struct {
	const char *prefix, *class;
} colours[] = {
	{"server.cpu.kernel", "c-server-kernel"},
	{"server.cpu.page_fault", "c-fault"},
	{"server.cpu.low_clock", "c-slowed"},
	{"server.cpu.clock", "c-slowed"},
	{"server.cpu.steal", "c-slowed"},
	{"server.cpu", "c-server"},
	{"client.cpu.kernel", "c-client-kernel"},
	{"client.cpu.low_clock", "c-slowed"},
	{"client.cpu.clock", "c-slowed"},
	{"client.cpu.steal", "c-slowed"},
	{"client.cpu", "c-client"},
	{"server.sched.idle_exit", "c-idle"},
	{"client.sched.idle_exit", "c-client-idle"},
	{"server.sched.throttled", "c-denied"},
	{"client.sched.throttled", "c-client-denied"},
	{"server.sched.runqueue.other", "c-denied"},
	{"client.sched.runqueue.other", "c-client-denied"},
	{"server.sched.runqueue.background", "c-upkeep"},
	{"client.sched.runqueue.background", "c-upkeep"},
	{"server.sched", "c-runqueue"},
	{"client.sched", "c-client-runqueue"},
	{"server.wait.lock.tuple", "c-tuple-lock"},
	{"server.wait.lock", "c-lock"},
	{"server.wait.lwlock", "c-lwlock"},
	{"server.wait.io", "c-io"},
	{"server.wait", "c-wait"},
	{"server.blocked", "c-wait"},
	{"client.queue", "c-queue"},
	{"client.think", "c-pause"},
	{"client.finished", "c-pause"},
	{"client.blocked", "c-wait"},
	{"transport", "c-transport"},
	{"connect", "c-transport"},
};

const char *cause_colour(const char *id)
{
	for (size_t i = 0; i < G_N_ELEMENTS(colours); i++) {
		if (id_is_under(id, colours[i].prefix))
			return colours[i].class;
	}
	return "c-rest";
}

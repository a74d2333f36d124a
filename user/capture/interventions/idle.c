/* No deep idle: a latency request, which the kernel drops when its descriptor closes. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "capture/intervention.h"

#define LATENCY_DEVICE "/dev/cpu_dma_latency"

static const char *prepare(struct plan *plan, const struct run *run)
{
	const json_t *facts = run->facts;

	if (strcmp(get_string_or(facts, "host.idle_driver", "none"), "none") == 0)
		return "the kernel has no cpuidle driver, and so no idle states to choose from";
	if (get_number(facts, "host.cpu_dma_latency_us") == 0)
		return "another program keeps the cores out of deep idle already";
	if (faccessat(AT_FDCWD, LATENCY_DEVICE, W_OK, AT_EACCESS) != 0)
		return "writing to " LATENCY_DEVICE " needs root";
	plan->description = g_strdup(
		"Keep every core of this machine out of deep idle states, by "
		"holding " LATENCY_DEVICE
		" at 0. That takes more power, which can lower the clock. It ends with each run.");
	return NULL;
}

static bool apply(struct plan *plan)
{
	const int32_t latency_us = 0;

	plan->fd = open(LATENCY_DEVICE, O_WRONLY | O_CLOEXEC);
	if (plan->fd >= 0 && write(plan->fd, &latency_us, sizeof(latency_us)) > 0)
		return true;
	log_error("could not write to \"%s\": %s", LATENCY_DEVICE, g_strerror(errno));
	return false;
}

static bool revert(struct plan *plan)
{
	if (plan->fd >= 0)
		close(plan->fd);
	plan->fd = -1;
	return true;
}

const struct intervention no_deep_idle = {
	.id = "no-deep-idle",
	.summary = "keep the cores out of deep idle states",
	.removes = {"server.sched.idle_exit", "client.sched.idle_exit"},
	.prepare = prepare,
	.apply = apply,
	.revert = revert,
};

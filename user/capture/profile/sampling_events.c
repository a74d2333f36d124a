#include "capture/profile/sampling_events.h"

#include <errno.h>
#include <glib.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_event(struct perf_event_attr attributes, int cpu)
{
	attributes.size = sizeof(attributes);
	attributes.disabled = 1;
	return (int)syscall(SYS_perf_event_open, &attributes, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

int sampling_open_clock(int cpu, uint64_t period_ns)
{
	struct perf_event_attr clock = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = period_ns,
		.exclude_idle = 1,
	};

	return open_event(clock, cpu);
}

int sampling_open_hardware(int cpu, enum hardware_event event)
{
	/* Pinned: an event that took turns on a counter would count too few. */
	struct perf_event_attr counter = {
		.type = PERF_TYPE_HARDWARE,
		.config = event == HARDWARE_CYCLES ? PERF_COUNT_HW_CPU_CYCLES
						   : PERF_COUNT_HW_INSTRUCTIONS,
		.sample_period = HARDWARE_PERIOD,
		.pinned = 1,
	};

	return open_event(counter, cpu);
}

const char *sampling_hardware_problem(int error)
{
	return error == ENOENT || error == EOPNOTSUPP ? "no hardware counters" : g_strerror(error);
}

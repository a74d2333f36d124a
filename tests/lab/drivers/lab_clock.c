// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A cpufreq driver for the lab's guest, and counters that stand in for TSC, APERF and MPERF.
 * Nothing really runs faster or slower. QEMU emulates neither.
 */
#include <linux/cpufreq.h>
#include <linux/module.h>
#include <linux/perf_event.h>

#define BASE_KHZ 3000000

/* As a power limit would, this lowers what APERF delivers and tells cpufreq nothing. */
static unsigned int delivered_percent = 100;
module_param(delivered_percent, uint, 0644);

static DEFINE_PER_CPU(unsigned int, requested_khz) = BASE_KHZ;

static struct cpufreq_frequency_table frequencies[] = {
	{.frequency = 1000000},
	{.frequency = 2000000},
	{.frequency = BASE_KHZ},
	{.frequency = CPUFREQ_TABLE_END},
};

static int init_policy(struct cpufreq_policy *policy)
{
	policy->freq_table = frequencies;
	return 0;
}

static int set_frequency(struct cpufreq_policy *policy, unsigned int index)
{
	per_cpu(requested_khz, policy->cpu) = frequencies[index].frequency;
	return 0;
}

static unsigned int get_frequency(unsigned int cpu)
{
	return per_cpu(requested_khz, cpu);
}

static struct cpufreq_driver driver = {
	.name = "lab_clock",
	.flags = CPUFREQ_CONST_LOOPS,
	.init = init_policy,
	.verify = cpufreq_generic_frequency_table_verify,
	.target_index = set_frequency,
	.get = get_frequency,
	.attr = cpufreq_generic_attr,
};

enum {
	COUNTER_TSC,
	COUNTER_APERF,
	COUNTER_MPERF
};

/* The real APERF and MPERF stop while a CPU idles. These two run half of the time. */
static u64 counter_khz(const struct perf_event *event)
{
	if (event->attr.config == COUNTER_APERF)
		return (u64)get_frequency(event->cpu) * delivered_percent / 100 / 2;
	return event->attr.config == COUNTER_MPERF ? BASE_KHZ / 2 : BASE_KHZ;
}

static void read_counter(struct perf_event *event)
{
	u64 now = ktime_get_ns();
	u64 elapsed = now - local64_xchg(&event->hw.prev_count, now);

	local64_add(elapsed * counter_khz(event) / NSEC_PER_MSEC, &event->count);
}

static void start_counter(struct perf_event *event, int flags)
{
	local64_set(&event->hw.prev_count, ktime_get_ns());
}

static void stop_counter(struct perf_event *event, int flags)
{
	read_counter(event);
}

static int add_counter(struct perf_event *event, int flags)
{
	start_counter(event, flags);
	return 0;
}

static int init_counter(struct perf_event *event)
{
	return event->attr.type == event->pmu->type ? 0 : -ENOENT;
}

PMU_EVENT_ATTR_STRING(tsc, tsc_event, "event=0x00");
PMU_EVENT_ATTR_STRING(aperf, aperf_event, "event=0x01");
PMU_EVENT_ATTR_STRING(mperf, mperf_event, "event=0x02");

static struct attribute *events[] = {&tsc_event.attr.attr, &aperf_event.attr.attr,
				     &mperf_event.attr.attr, NULL};
static const struct attribute_group event_group = {.name = "events", .attrs = events};
static const struct attribute_group *groups[] = {&event_group, NULL};

static struct pmu counters = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_sw_context,
	.attr_groups = groups,
	.capabilities = PERF_PMU_CAP_NO_INTERRUPT | PERF_PMU_CAP_NO_EXCLUDE,
	.event_init = init_counter,
	.add = add_counter,
	.del = stop_counter,
	.start = start_counter,
	.stop = stop_counter,
	.read = read_counter,
};

static int __init lab_clock_init(void)
{
	return cpufreq_register_driver(&driver) ?: perf_pmu_register(&counters, "lab_msr", -1);
}
module_init(lab_clock_init);

MODULE_DESCRIPTION("CPU clocks for pgtrace's tests");
MODULE_LICENSE("Dual BSD/GPL");

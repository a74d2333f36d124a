#include "analysis/warmth.h"

#include <math.h>

/* The probe records a handful. */
#define MAX_POINTS 16

double warmth_slowdown(const struct run *run, double idle_us)
{
	const json_t *points = json_object_get(run_last_record(run, "cold_start"), "points");
	double warm_ns = get_number(json_array_get(points, 0), "work_ns");
	double sleep_us = 0, work_ns = warm_ns;

	for (size_t i = 1; i < MIN(json_array_size(points), MAX_POINTS) && sleep_us < idle_us;
	     i++) {
		double next_sleep_us = get_number(json_array_get(points, i), "sleep_us");
		double next_work_ns = get_number(json_array_get(points, i), "work_ns");
		double part = fmin((idle_us - sleep_us) / (next_sleep_us - sleep_us), 1);

		work_ns += part * fmax(next_work_ns - work_ns, 0);
		sleep_us = next_sleep_us;
	}
	return isfinite(work_ns / warm_ns) ? fmax(work_ns / warm_ns, 1) : 1;
}

double warmth_rescale(double cpu_us, double fresh_us, double slowdown, double new_slowdown)
{
	return cpu_us + fmin(cpu_us / slowdown, fresh_us) * (new_slowdown - slowdown);
}

/*
 * Code runs slowly on a core that has just been idle: its caches and predictors are cold. So a run
 * that idles less also needs less CPU time for each transaction.
 */
#pragma once
#include "recording/model.h"

/* How many times longer a short piece of work takes after this long a sleep; 1 if unknown. */
double warmth_slowdown(const struct run *run, double idle_us);

/*
 * What `cpu_us` becomes when the slowdown changes. Only the first `fresh_us` of the work, as timed
 * on a warm core, is slowed: after that it runs code that it has been through.
 */
double warmth_rescale(double cpu_us, double fresh_us, double slowdown, double new_slowdown);

/*
 * Code runs slowly on a core that has just been idle: its caches and predictors are cold. So a run
 * that idles less also needs less CPU time for each transaction.
 */
#pragma once
#include "recording/model.h"

struct cooling {
	double idle_us;
	double slowdown; /* of a short piece of work after that, by the run's probe; 1 if unknown */
	double sleep_cpu_us; /* that it takes to fall asleep and wake up; 0 if unknown */
};

struct cooling warmth_cooling(const struct run *run, double idle_us);

/* Work is slow only until it has been through its code and data once, and that is not known. */
enum warming {
	WARMING_LIKELY,
	WARMING_MOST,
};

/* What one side's CPU time per transaction becomes when the cores cool less. */
double warmth_rescale(double cpu_us, struct cooling before, struct cooling after,
		      enum warming warming);

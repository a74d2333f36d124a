/*
 * A core that has just been idle wakes slowly, and then runs slowly: its caches and predictors are
 * cold, and its clock may be low. So a run that sleeps less also needs less CPU time.
 */
#pragma once
#include "analysis/ledger.h"

/* What things cost on this run's warmest cores, as a share of their mean cost; 1 if unknown. */
struct warmth {
	double cpu;
	double idle_exit;
};

struct warmth warmth_measure(const struct run *run, struct time_range range);

/* One run as a comparison sees it. */
#pragma once
#include "recording/model.h"

struct trial {
	const struct run *run;
	const char *file;
	json_t *report;
	double tps, clients;
	double latency_us, lag_us; /* pgbench's means */
	int client_count; /* what a sweep groups by; 0 for an attach, which has no fixed one */
	bool traced;
	bool paced;	      /* it met its --rate */
	const char *round;    /* the label that it shares with the rest of its round, or NULL */
	const char *excluded; /* why it takes no part, or NULL */
	bool gives_verdict;   /* it is one of the runs behind the headline */
	bool outlier;
	size_t unit; /* runs of one round are not independent, so they share a unit */
};

/* Every run of the recordings (struct recording *), the unusable ones marked as excluded. */
GPtrArray *trials_of_recordings(const GPtrArray *recordings);

/* The number in a round's label, or 0. */
int trial_round_number(const struct trial *trial);

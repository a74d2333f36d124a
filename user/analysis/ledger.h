/* The cause ledger of a run, or of a stretch of it: rows that add up to the cycle. */
#pragma once
#include <math.h>

#include "recording/model.h"

/* Seconds from the start of pgbench's window; -INFINITY and INFINITY leave an end open. */
struct time_range {
	double from_s, to_s;
};

#define WHOLE_RUN ((struct time_range){-INFINITY, INFINITY})

struct ledger_row {
	char *id;
	double us_per_tx;
	bool estimated;
};

struct ledger {
	double clients;
	double window_s;
	double transactions;
	double tps;
	double cycle_us;
	const char *denominator; /* who counted the transactions, in words */
	GArray *rows;		 /* struct ledger_row, largest first; "unaccounted" is one */
	GHashTable *counts;	 /* private: use ledger_count() */
};

/* Never NULL: what is unknown is NAN, and an untraced run has no rows. */
struct ledger *ledger_build(const struct run *run, struct time_range range);
void ledger_free(struct ledger *ledger);

/* Microseconds per transaction in the rows at or under a dotted prefix. */
double ledger_sum(const struct ledger *ledger, const char *prefix);

/* The total of an interval count over the range, or NAN if it was never recorded. */
double ledger_count(const struct ledger *ledger, const char *name);

/* What a difference in a recorded fact can do to a benchmark. */
#pragma once
#include <stdbool.h>

enum fact_role {
	FACT_SETUP,    /* matters if a cause that it bears on changed */
	FACT_WORKLOAD, /* the two sides did different work */
	FACT_CHOICE,   /* somebody chose it, so it is shown whatever changed */
	FACT_IGNORED,  /* an outcome of the run, an accident of it, or said by another fact */
};

struct fact_meaning {
	const char *pattern; /* a key, or the start of one followed by '*' */
	const char *label;   /* NULL: the key itself, less any "setting." */
	enum fact_role role;
	const char *bears_on; /* cause prefixes, separated by spaces */
	double tolerance;     /* numbers within this share of the larger are the same ... */
	double least_gap;     /* ... and so are those closer than this */
};

/* Never NULL. Of two meanings, the one at the lower address is the more specific suspect. */
const struct fact_meaning *fact_meaning_of(const char *key);

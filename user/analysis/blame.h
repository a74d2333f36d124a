/* Which cause made one stretch of a run slower than another. */
#pragma once
#include "analysis/ledger.h"

struct blame {
	const struct ledger_row *row; /* of the slow ledger; NULL if no one cause stands out */
	double explained;	      /* 1 if it alone grew, 0 if it grew like everything else */
	double growth;		      /* of that row's share of the time */
};

struct blame blame_slowdown(const struct ledger *slow, const struct ledger *fast);

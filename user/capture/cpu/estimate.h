/* Estimated parts of the ledger's running time, which analysis moves into rows of their own. */
#pragma once
#include <math.h>

#include "capture/collector.h"
#include "cpu_clock.h"

static inline const char *side_name(enum side side)
{
	return side == SIDE_SERVER ? "server" : "client";
}

/*
 * Counts "SIDE.cpu.PART_ns" as a share of the interval's running time. The share is measured over
 * all of that side's time on CPUs, of which the ledger holds only what was on the turn.
 */
static inline void draft_add_cpu_share(struct interval_draft *draft, enum side side,
				       const char *part, double share)
{
	g_autofree char *row = g_strdup_printf("%s.cpu", side_name(side));
	g_autofree char *count = g_strdup_printf("%s.%s_ns", row, part);

	if (share > 0)
		draft_add_count(draft, count, llround(share * get_number_or(draft->times, row, 0)));
}

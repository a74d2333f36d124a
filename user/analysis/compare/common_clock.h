/* Takes the difference in processor speed out of the CPU rows, into rows of its own. */
#pragma once
#include "analysis/compare/alignment.h"

void restate_at_common_clock(const struct side sides[SIDES], struct aligned_ledgers *ledgers);

#include "analysis/warmth.h"

struct warmth warmth_measure(const struct run *run, struct time_range range)
{
	(void)run, (void)range;
	return (struct warmth){1, 1};
}

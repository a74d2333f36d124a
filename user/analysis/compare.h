/* Why two sets of runs disagree, as the "compare" document of docs/schema. */
#pragma once
#include "recording/model.h"

#define DEFAULT_MARGIN_PERCENT 2.0

/* `a` and `b` hold struct recording *. Returns NULL after logging that a side has no usable run. */
json_t *compare_recordings(const GPtrArray *a, const GPtrArray *b, double margin_percent);

/*
 * The label by which runs of one round find each other again, in whichever files they are.
 * `experiment` is unique to the experiment; rounds count from 1. g_free() it.
 */
char *compare_round_label(guint32 experiment, int round);

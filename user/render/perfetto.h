/* A run's bursts in the Trace Event format, which Perfetto and chrome://tracing open. */
#pragma once
#include <stdio.h>

#include "analysis/ledger.h"

/* Exports the bursts that touch the range. False after logging that there are none, or an error. */
bool render_perfetto(FILE *out, const struct run *run, struct time_range range);

/* Diagnostics on stderr, in PostgreSQL's manner: what failed, the facts, the next step. */
#pragma once
#include <glib.h>

/* Lower case, no full stop. Control characters in the arguments never reach the terminal. */
void log_error(const char *format, ...) G_GNUC_PRINTF(1, 2);
void log_warning(const char *format, ...) G_GNUC_PRINTF(1, 2);
void log_info(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Whole sentences, after an error or a warning. */
void log_detail(const char *format, ...) G_GNUC_PRINTF(1, 2);
void log_hint(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Printed only when PGTRACE_DEBUG is set. */
void log_debug(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A line that the next one overwrites, shown on a terminal only. */
void log_progress(const char *format, ...) G_GNUC_PRINTF(1, 2);
void log_progress_clear(void);

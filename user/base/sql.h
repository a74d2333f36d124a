/* SQL text that is safe to put in a recording. */
#pragma once
#include <stddef.h>

/*
 * A copy with every string and number replaced by "?", without comments, and with white space
 * collapsed. Statements that differ only in their literals come out equal. The text may be cut
 * short anywhere: an unfinished literal is removed too. g_free() it.
 */
char *sql_without_literals(const char *sql);

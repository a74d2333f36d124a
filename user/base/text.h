/* Strings that came from outside: names, settings, scripts and recordings. */
#pragma once
#include <stdbool.h>

/* A copy in valid UTF-8, with control and direction characters shown as escapes. g_free() it. */
char *text_printable(const char *text);

/* Whether a dotted id is `prefix` itself or lies under it: "server.cpu" holds "server.cpu.user". */
bool id_is_under(const char *id, const char *prefix);

/* `prefixes` ends with NULL. */
bool id_is_under_any(const char *id, const char *const *prefixes);

/* Keeps passwords and SQL text out of recordings. When in doubt it hides too much. */
#pragma once
#include "base/json.h"

/* A copy of an argument, shell command or setting that is safe to record. g_free() it. */
char *secrets_redact(const char *text);

/* The same for a command line. g_strfreev() it. */
char **secrets_redact_command(char *const *command);

#include "base/log.h"

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"

static bool progress_shown;

void log_progress_clear(void)
{
	if (progress_shown)
		fputs("\r\033[K", stderr);
	progress_shown = false;
}

G_GNUC_PRINTF(2, 0)
static void print_message(const char *level, const char *format, va_list arguments, const char *end)
{
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	g_autofree char *printable = text_printable(message);

	log_progress_clear();
	fprintf(stderr, "pgtrace: %s%s%s", level, printable, end);
}

#define DEFINE_LEVEL(function, level, enabled)                                                     \
	void function(const char *format, ...)                                                     \
	{                                                                                          \
		va_list arguments;                                                                 \
                                                                                                   \
		if (!(enabled))                                                                    \
			return;                                                                    \
		va_start(arguments, format);                                                       \
		print_message(level, format, arguments, "\n");                                     \
		va_end(arguments);                                                                 \
	}

DEFINE_LEVEL(log_error, "error: ", true)
DEFINE_LEVEL(log_warning, "warning: ", true)
DEFINE_LEVEL(log_info, "", true)
DEFINE_LEVEL(log_detail, "detail: ", true)
DEFINE_LEVEL(log_hint, "hint: ", true)
DEFINE_LEVEL(log_debug, "debug: ", g_getenv("PGTRACE_DEBUG"))

void log_progress(const char *format, ...)
{
	va_list arguments;

	if (!isatty(STDERR_FILENO) || g_strcmp0(g_getenv("TERM"), "dumb") == 0)
		return;
	va_start(arguments, format);
	print_message("", format, arguments, "");
	va_end(arguments);
	progress_shown = true;
}

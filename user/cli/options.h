/* Table-driven option parsing, with --help from the same table. */
#pragma once
#include <glib.h>
#include <stdbool.h>

#include "render/render.h"

struct usage {
	const char *synopsis; /* after the subcommand's name: "[OPTION]... FILE" */
	const char *summary;
	const char *examples; /* lines, each indented by two spaces */
	bool takes_command;   /* parsing stops at "--" or the first operand */
};

/*
 * Leaves the operands in argv[1] onwards. Returns false after logging a usage error. --help prints
 * and exits. Use G_OPTION_ARG_FILENAME for strings: it keeps their bytes in any locale.
 */
bool options_parse(const struct usage *usage, const GOptionEntry *entries, int *argc, char ***argv);

#define FORMAT_BIT(format) (1U << (format))
#define DOCUMENT_FORMATS                                                                           \
	(FORMAT_BIT(FORMAT_TEXT) | FORMAT_BIT(FORMAT_MARKDOWN) | FORMAT_BIT(FORMAT_JSON) |         \
	 FORMAT_BIT(FORMAT_HTML))

/* NULL means text. Returns false after logging which formats are `allowed`. */
bool options_format(const char *name, unsigned allowed, enum format *format);

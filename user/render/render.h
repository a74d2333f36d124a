/* Prints an analysis document. Its "kind" selects the sections. */
#pragma once
#include <stdio.h>

#include "base/json.h"

enum format {
	FORMAT_TEXT,
	FORMAT_MARKDOWN,
	FORMAT_JSON,
	FORMAT_HTML,
	FORMAT_PERFETTO,
	FORMAT_FOLDED,
};

/* Returns 0, or -errno after logging that the output could not be written. */
int render_document(FILE *out, enum format format, const json_t *document);

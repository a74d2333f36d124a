/* What surrounds the sections of an HTML page. */
#pragma once
#include <stdio.h>

#include "base/json.h"

void html_begin(FILE *out, const json_t *document);
void html_end(FILE *out);

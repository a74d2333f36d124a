#include "base/text.h"

#include <glib.h>
#include <string.h>

static bool moves_the_cursor(gunichar character)
{
	GUnicodeType type = g_unichar_type(character);

	return type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
	       type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

char *text_printable(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	GString *printable = g_string_new(NULL);

	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar character = g_utf8_get_char(at);

		if (!moves_the_cursor(character))
			g_string_append_unichar(printable, character);
		else if (character <= 0xff)
			g_string_append_printf(printable, "\\x%02x", character);
		else
			g_string_append_printf(printable, "\\u%04x", character);
	}
	return g_string_free(printable, FALSE);
}

bool id_is_under(const char *id, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(id, prefix, length) == 0 && (id[length] == '\0' || id[length] == '.');
}

bool id_is_under_any(const char *id, const char *const *prefixes)
{
	while (*prefixes && !id_is_under(id, *prefixes))
		prefixes++;
	return *prefixes;
}

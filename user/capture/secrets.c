#include "capture/secrets.h"

#include <string.h>

#define HIDDEN "[hidden]"
#define SECRET_WORD "(?:password|passwd|passphrase|pass|pwd|pw|secret|token|credential|_key)"

/*
 * Everything after a match is hidden, to the end of the argument. Where a value ends depends on
 * how many shells and conninfo parsers will unquote it, and a guess that falls short leaks.
 */
static const char *const secret_starts[] = {
	SECRET_WORD "(?!file)\\w*\\s*=",	   /* conninfo, URI query, environment */
	"-[\\w-]*" SECRET_WORD "[\\w-]*\\s+",	   /* an option of a wrapper */
	"\\\\password\\s",			   /* psql */
	"://\\S*[?&](?=[^=&\\s]*%)",		   /* a percent-encoded keyword in a URI */
	"\\bpassword\\s+(?=[\\\\'\"$]|[eu]&?')",   /* ALTER ROLE and its kin */
	"(?-i:-D\\s*|--def\\w*[=\\s]+)['\"]?\\w+=" /* pgbench variables become SQL literals */
	"(?![-+]?[\\d.]+['\"]?(?:\\s|$))",
	"(?:(?<![\\w/"
	".-])|(?<=-c))(?:select|insert|update|delete|merge|alter|create|call|copy|set(?!\\s+[-+])|"
	"with|values|do(?=\\s+[\\\\$'])|execute|prepare|comment|notify|explain)(?:\\s+|(?=[('*\\\\]"
	"))",
	"\\b(?:echo|printf)\\s(?=.*pgpass)",
};

/* The next argument is the value. */
#define SECRET_OPTION "^-[\\w-]*" SECRET_WORD "[\\w-]*$"
#define DEFINE_OPTION "^(?:-[CilnNqrSv]*D|--def\\w*)$"
#define NUMERIC_VARIABLE "^\\w+=[-+]?[\\d.]+$"

#define REGEX_FLAGS (G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DOTALL)

/* Where the first match ends, or the text does. A pattern that cannot be tried hides it all. */
static size_t end_of_match(const char *text, const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, REGEX_FLAGS, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autoptr(GError) error = NULL;
	int end;

	if (g_regex_match_full(regex, text, -1, 0, 0, &match, &error) &&
	    g_match_info_fetch_pos(match, 0, NULL, &end))
		return end;
	return error ? 0 : strlen(text);
}

/* Up to the last "@", since people leave "@" and "/" in passwords unescaped. */
static void hide_uri_password(GString *text)
{
	const char *authority = strstr(text->str, "://");
	const char *colon = authority ? strchr(authority + 1, ':') : NULL;
	const char *at = colon ? strrchr(colon, '@') : NULL;
	gssize start = colon ? colon + 1 - text->str : 0;

	if (!at)
		return;
	g_string_erase(text, start, at - colon - 1);
	g_string_insert(text, start, HIDDEN);
}

static size_t length_before_secret(const char *text)
{
	size_t length = strlen(text);

	for (size_t index = 0; index < G_N_ELEMENTS(secret_starts); index++) {
		size_t end = end_of_match(text, secret_starts[index]);

		length = MIN(length, end);
	}
	return length;
}

char *secrets_redact(const char *text)
{
	size_t length = length_before_secret(text);
	GString *safe = g_string_new_len(text, (gssize)length);
	bool is_cut = text[length] != '\0';

	/* The "@" that ends a URI's password may be in the part that was cut off. */
	if (is_cut && strchr(text + length, '@') && strstr(safe->str, "://")) {
		g_string_append_c(safe, '@');
		hide_uri_password(safe);
		g_string_truncate(safe, safe->len - 1);
	} else {
		hide_uri_password(safe);
	}
	if (is_cut && !g_str_has_suffix(safe->str, HIDDEN))
		g_string_append(safe, HIDDEN);
	return g_string_free(safe, FALSE);
}

static char *redact_argument(const char *previous, const char *argument)
{
	if (g_regex_match_simple(SECRET_OPTION, previous, REGEX_FLAGS, 0))
		return g_strdup(HIDDEN);
	if (g_regex_match_simple(DEFINE_OPTION, previous, G_REGEX_RAW, 0) &&
	    strchr(argument, '=') &&
	    !g_regex_match_simple(NUMERIC_VARIABLE, argument, G_REGEX_RAW, 0))
		return g_strdup_printf("%.*s=" HIDDEN, (int)strcspn(argument, "="), argument);
	return secrets_redact(argument);
}

char **secrets_redact_command(char *const *command)
{
	GPtrArray *safe = g_ptr_array_new();

	for (size_t index = 0; command[index]; index++)
		g_ptr_array_add(safe,
				redact_argument(index ? command[index - 1] : "", command[index]));
	g_ptr_array_add(safe, NULL);
	return (char **)g_ptr_array_free(safe, FALSE);
}

#include "recording/foreign.h"

#include <string.h>

#include "base/log.h"

#define HINT_RECORD "Make a recording with: pgtrace run -o FILE -- pgbench ..."
#define HINT_UNPACK "Unpack it first; only gzip is read directly."
#define HINT_UTF8 "Convert it with: iconv -f UTF-16 -t UTF-8"
#define HINT_REPORT "Give the recording that it was made from."
#define ANYWHERE (-1)

static const struct signature {
	int offset;
	const char *bytes;
	const char *what;
	const char *hint;
} signatures[] = {
	{0, "\xff\xfe", "UTF-16 text", HINT_UTF8},
	{0, "\xfe\xff", "UTF-16 text", HINT_UTF8},
	{0, "\x1f\x8b", "gzipped twice", "Run gunzip on it once."},
	{0, "\x28\xb5\x2f\xfd", "compressed with zstd", HINT_UNPACK},
	{0, "\xfd\x37zXZ", "compressed with xz", HINT_UNPACK},
	{0, "BZh", "compressed with bzip2", HINT_UNPACK},
	{0, "PK\x03\x04", "a zip archive", HINT_UNPACK},
	{257, "ustar", "a tar archive", HINT_UNPACK},
	{0, "PERFILE2", "a perf.data file", HINT_RECORD},
	{0, "\177ELF", "a program", HINT_RECORD},
	{0, "<", "HTML or XML", HINT_REPORT},
	{ANYWHERE, "\"schema\"", "a report in JSON", HINT_REPORT},
	{ANYWHERE, "\"traceEvents\"", "a Perfetto trace", HINT_REPORT},
	{ANYWHERE, "transaction type:", "pgbench's own output", HINT_RECORD},
	{ANYWHERE, "\"format\": \"pgtrace\"", "a recording that was spread over more lines",
	 "Restore one record a line with: jq -c . FILE"},
	{0, "{\"type\":\"", "a recording without its first line", "Get the whole file."},
};

static bool matches(const struct signature *signature, const struct line *start)
{
	size_t length = strlen(signature->bytes);

	if (signature->offset == ANYWHERE)
		return memmem(start->text, start->length, signature->bytes, length) != NULL;
	return start->length >= (size_t)signature->offset + length &&
	       memcmp(start->text + signature->offset, signature->bytes, length) == 0;
}

void foreign_explain(const char *name, const struct line *start)
{
	log_error("\"%s\" is not a pgtrace recording", name);
	for (size_t index = 0; index < G_N_ELEMENTS(signatures); index++) {
		if (matches(&signatures[index], start)) {
			log_detail("It looks like it is %s.", signatures[index].what);
			log_hint("%s", signatures[index].hint);
			return;
		}
	}
	log_detail(start->length ? "It does not start with a pgtrace header." : "It is empty.");
	log_hint(HINT_RECORD);
}

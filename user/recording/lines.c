#include "recording/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "recording/limits.h"

#define CHUNK_BYTES (64 * 1024U)
#define UTF8_BOM "\xef\xbb\xbf"

struct lines {
	gzFile file;
	GString *buffer;
	size_t start;	 /* of what has not been handed out */
	size_t searched; /* no newline lies between start and here */
	size_t bytes_read;
	size_t number;
	bool at_end;
	char *error;
};

struct lines *lines_open(int fd)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	gzFile file = copy >= 0 ? gzdopen(copy, "rb") : NULL;
	struct lines *lines;

	if (!file) {
		if (copy >= 0)
			close(copy);
		return NULL;
	}
	gzbuffer(file, CHUNK_BYTES);
	lines = g_new0(struct lines, 1);
	lines->file = file;
	lines->buffer = g_string_sized_new(CHUNK_BYTES);
	return lines;
}

void lines_close(struct lines *lines)
{
	gzclose(lines->file);
	g_string_free(lines->buffer, TRUE);
	g_free(lines->error);
	g_free(lines);
}

const char *lines_error(const struct lines *lines)
{
	return lines->error;
}

static void read_chunk(struct lines *lines)
{
	GString *buffer = lines->buffer;
	size_t kept = buffer->len - lines->start;
	int length;
	int code;

	g_string_erase(buffer, 0, (gssize)lines->start);
	lines->searched -= lines->start;
	lines->start = 0;
	g_string_set_size(buffer, kept + CHUNK_BYTES);
	length = gzread(lines->file, buffer->str + kept, CHUNK_BYTES);
	if (length < 0) {
		gzerror(lines->file, &code);
		lines->error = g_strdup(code == Z_ERRNO ? g_strerror(errno)
							: "its gzip compression is damaged");
		length = 0;
	}
	g_string_set_size(buffer, kept + (size_t)length);
	lines->at_end = length == 0;
	lines->bytes_read += (size_t)length;
	if (lines->bytes_read > MAX_RECORDING_BYTES)
		lines->error = g_strdup_printf("it holds more than the limit of %lu MiB",
					       MAX_RECORDING_BYTES / MIB);
}

static void trim(struct line *line)
{
	if (line->length >= strlen(UTF8_BOM) && !memcmp(line->text, UTF8_BOM, strlen(UTF8_BOM))) {
		line->text += strlen(UTF8_BOM);
		line->length -= strlen(UTF8_BOM);
	}
	while (line->length > 0 && g_ascii_isspace(line->text[line->length - 1]))
		line->length--;
	while (line->length > 0 && g_ascii_isspace(line->text[0])) {
		line->text++;
		line->length--;
	}
}

struct line lines_peek(struct lines *lines)
{
	struct line start = {0};

	read_chunk(lines);
	start.text = lines->buffer->str;
	start.length = lines->buffer->len;
	trim(&start);
	return start;
}

/* Reads until the buffer holds a whole line, or cannot. Returns where the line ends. */
static size_t find_line_end(struct lines *lines)
{
	GString *buffer = lines->buffer;

	for (;;) {
		const char *newline =
			memchr(buffer->str + lines->searched, '\n', buffer->len - lines->searched);

		lines->searched = newline ? (size_t)(newline - buffer->str) : buffer->len;
		if (!lines->error && lines->searched - lines->start > MAX_LINE_BYTES)
			lines->error =
				g_strdup_printf("line %zu is longer than the limit of %lu MiB",
						lines->number + 1, MAX_LINE_BYTES / MIB);
		if (newline || lines->at_end || lines->error)
			return lines->searched;
		read_chunk(lines);
	}
}

enum lines_status lines_next(struct lines *lines, struct line *line)
{
	do {
		size_t end = find_line_end(lines);

		if (!lines->error && lines->number >= MAX_LINES)
			lines->error = g_strdup_printf("it has more than the limit of %lu lines",
						       MAX_LINES);
		if (lines->error)
			return LINES_FAILED;
		if (lines->start == lines->buffer->len)
			return LINES_END;
		line->text = lines->buffer->str + lines->start;
		line->length = end - lines->start;
		line->number = ++lines->number;
		line->terminated = end < lines->buffer->len;
		lines->start = lines->searched = end + line->terminated;
		trim(line);
	} while (line->length == 0);
	return LINES_MORE;
}

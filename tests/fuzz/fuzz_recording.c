/* The recording reader, and everything that works on what it accepts. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/report.h"
#include "fuzzer.h"
#include "recording/reader.h"
#include "render/render.h"

static struct recording *read_bytes(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", MFD_CLOEXEC);
	struct recording *recording;

	if (pwrite(fd, data, size, 0) != (ssize_t)size)
		abort();
	recording = recording_read_fd(fd, "input");
	close(fd);
	return recording;
}

/* Whatever a recording holds, no control character but a newline may come out. */
static void render_and_check(const json_t *document, enum format format)
{
	char *text = NULL;
	size_t length = 0;
	FILE *out = open_memstream(&text, &length);

	render_document(out, format, document);
	fclose(out);
	if (!g_utf8_validate_len(text, length, NULL))
		abort();
	for (size_t index = 0; index < length; index++) {
		if ((unsigned char)text[index] < ' ' && text[index] != '\n')
			abort();
	}
	free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const enum format formats[] = {FORMAT_TEXT, FORMAT_MARKDOWN, FORMAT_JSON};
	struct time_range range = size % 4 ? WHOLE_RUN : (struct time_range){0.15, 0.75};
	struct recording *recording = read_bytes(data, size);
	json_t *report;

	if (!recording)
		return 0;
	report = report_of_recording(recording, range);
	render_and_check(report, formats[size % G_N_ELEMENTS(formats)]);
	json_decref(report);
	recording_free(recording);
	return 0;
}

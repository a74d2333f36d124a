/* The recording reader, and everything that works on what it accepts. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/compare.h"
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
		if ((unsigned char)text[index] < ' ' && text[index] != '\n' &&
		    !(format == FORMAT_HTML && text[index] == '\t'))
			abort();
	}
	free(text);
}

/* Odd runs against even ones; a single run is on both sides. */
static void compare_halves(const struct recording *recording, enum format format)
{
	struct recording halves[2] = {*recording, *recording};
	GPtrArray *sides[2];
	json_t *comparison;

	for (guint side = 0; side < 2; side++) {
		halves[side].runs = g_ptr_array_new();
		for (guint run = MIN(side, recording->runs->len - 1); run < recording->runs->len;
		     run += 2)
			g_ptr_array_add(halves[side].runs, recording->runs->pdata[run]);
		sides[side] = g_ptr_array_new();
		g_ptr_array_add(sides[side], &halves[side]);
	}
	comparison = compare_recordings(sides[0], sides[1], DEFAULT_MARGIN_PERCENT);
	if (comparison)
		render_and_check(comparison, format);
	json_decref(comparison);
	for (guint side = 0; side < 2; side++) {
		g_ptr_array_unref(halves[side].runs);
		g_ptr_array_unref(sides[side]);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const enum format formats[] = {FORMAT_TEXT, FORMAT_MARKDOWN, FORMAT_JSON,
					      FORMAT_HTML};
	struct time_range range = size % 5 ? WHOLE_RUN : (struct time_range){0.15, 0.75};
	struct recording *recording = read_bytes(data, size);
	json_t *report;

	if (!recording)
		return 0;
	report = report_of_recording(recording, range);
	render_and_check(report, formats[size % G_N_ELEMENTS(formats)]);
	json_decref(report);
	compare_halves(recording, formats[size % G_N_ELEMENTS(formats)]);
	recording_free(recording);
	return 0;
}

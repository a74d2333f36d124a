#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "capture/user.h"
#include "recording/reader.h"

#define SUFFIX ".pgtrace"
#define MAX_NAME_TRIES 10000

struct output {
	const struct user *owner;
	char *name;	/* for messages: where the recording should end up */
	char *path;	/* the file that was created, or NULL */
	char *replaces; /* an existing file that `path` is to be renamed over, or NULL */
	int fd;		/* can be read back */
	int stream;	/* a pipe or device that gets a copy of `fd`, or -1 */
	off_t streamed;
	struct writer *writer;
};

static bool create(struct output *output, const char *path, mode_t mode)
{
	output->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (output->fd >= 0)
		output->path = g_strdup(path);
	return output->fd >= 0;
}

/* STEM.pgtrace, or else STEM-2.pgtrace and so on. */
static bool create_with_new_name(struct output *output, const char *stem, mode_t mode)
{
	for (int try = 1; try <= MAX_NAME_TRIES; try++) {
		g_autofree char *path = try == 1 ? g_strconcat(stem, SUFFIX, NULL)
						 : g_strdup_printf("%s-%d" SUFFIX, stem, try);

		if (create(output, path, mode) || errno != EEXIST)
			break;
	}
	return output->fd >= 0;
}

static bool create_dated(struct output *output)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *stem = g_date_time_format(now, "run-%Y%m%d-%H%M%S");

	return create_with_new_name(output, stem, 0666);
}

static bool create_beside(struct output *output, const char *existing, const struct stat *status)
{
	g_autoptr(GString) stem = NULL;
	struct stat link;

	if (faccessat(AT_FDCWD, existing, W_OK, AT_EACCESS) != 0)
		return false;
	/* A symbolic link stays one. */
	output->replaces = lstat(existing, &link) == 0 && S_ISLNK(link.st_mode)
				   ? realpath(existing, NULL)
				   : strdup(existing);
	if (!output->replaces)
		return false;
	stem = g_string_new(output->replaces);
	if (g_str_has_suffix(stem->str, SUFFIX))
		g_string_truncate(stem, stem->len - strlen(SUFFIX));
	return create_with_new_name(output, g_string_append(stem, ".new")->str,
				    status->st_mode & 0666);
}

static bool create_in_memory(struct output *output)
{
	output->fd = memfd_create("recording", MFD_CLOEXEC);
	return output->fd >= 0;
}

static bool open_target(struct output *output, const char *path)
{
	struct stat status;

	if (!path)
		return create_dated(output);
	if (stat(path, &status) != 0)
		return create(output, path, 0666);
	if (S_ISREG(status.st_mode))
		return create_beside(output, path, &status);
	output->stream = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	return output->stream >= 0 && create_in_memory(output);
}

static bool open_as(struct output *output, const char *path, const struct user *owner)
{
	bool opened;

	g_clear_pointer(&output->replaces, free);
	output->owner = owner;
	user_enter(owner);
	opened = open_target(output, path);
	user_leave();
	return opened;
}

/* Returns 0 or an errno. */
static int copy_to_stream(struct output *output)
{
	char bytes[BUFSIZ];
	ssize_t length;

	while (output->stream >= 0 &&
	       (length = pread(output->fd, bytes, sizeof(bytes), output->streamed)) > 0) {
		length = write(output->stream, bytes, length);
		if (length < 0)
			return errno;
		output->streamed += length;
	}
	return 0;
}

static void remove_file(struct output *output)
{
	if (!output->path)
		return;
	user_enter(output->owner);
	unlink(output->path);
	user_leave();
}

static void output_free(struct output *output)
{
	writer_close(output->writer, false);
	if (output->fd >= 0)
		close(output->fd);
	if (output->stream >= 0)
		close(output->stream);
	g_free(output->name);
	g_free(output->path);
	free(output->replaces);
	g_free(output);
}

static void log_write_error(const struct output *output, int error)
{
	log_error("could not write the recording \"%s\": %s", output->name, g_strerror(error));
	if (error == EACCES && output->owner && output->owner->name)
		log_detail(
			"It is written as user \"%s\", who needs write access to its folder too.",
			output->owner->name);
	log_hint("Choose another place with -o.");
}

/* Writing the header finds a full disk before the benchmark starts. */
static struct output *begin(struct output *output, const char *name, int error)
{
	output->name = g_strdup(name);
	if (!error) {
		output->writer = writer_new(output->fd, output->name);
		error = writer_error(output->writer);
	}
	if (!error)
		error = copy_to_stream(output);
	if (!error)
		return output;
	log_write_error(output, error);
	remove_file(output);
	output_free(output);
	return NULL;
}

static struct output *output_new(void)
{
	struct output *output = g_new(struct output, 1);

	*output = (struct output){.fd = -1, .stream = -1};
	return output;
}

struct output *output_open(const char *path)
{
	struct output *output;
	int error;

	if (g_strcmp0(path, "-") == 0) {
		log_error("cannot write the recording to standard output, which has the report");
		log_hint("Give -o the name of a file.");
		return NULL;
	}
	output = output_new();
	/* The user of --run-as may have no rights in the caller's folder. */
	if (open_as(output, path, user_invoking()) ||
	    (errno == EACCES && open_as(output, path, user_caller())))
		return begin(output, path ? path : output->path, 0);
	error = errno;
	return begin(output, path ? path : "./run-DATE-TIME" SUFFIX, error);
}

struct output *output_open_unnamed(void)
{
	struct output *output = output_new();

	return begin(output, "(in memory)", create_in_memory(output) ? 0 : errno);
}

struct writer *output_writer(const struct output *output)
{
	return output->writer;
}

/* Returns 0 or an errno. */
static int replace_existing(struct output *output)
{
	int error = 0;

	user_enter(output->owner);
	if (fsync(output->fd) != 0 || rename(output->path, output->replaces) != 0)
		error = errno;
	user_leave();
	if (!error)
		g_clear_pointer(&output->replaces, free);
	return error;
}

bool output_close(struct output *output, enum output_outcome outcome, struct recording **recording)
{
	int error = writer_close(g_steal_pointer(&output->writer), true);
	const char *kept_as;

	if (!error)
		error = copy_to_stream(output);
	if (!error && outcome == OUTPUT_WHOLE && output->replaces)
		error = replace_existing(output);
	if (error)
		log_write_error(output, error);
	kept_as = output->replaces ? output->path : output->name;
	if (outcome == OUTPUT_WORTHLESS)
		remove_file(output);
	else if (output->replaces)
		log_info("kept the earlier \"%s\"; this run is in \"%s\"", output->name, kept_as);
	else if (output->path)
		log_info("recorded in %s", kept_as);
	if (recording)
		*recording = outcome != OUTPUT_WORTHLESS && lseek(output->fd, 0, SEEK_SET) == 0
				     ? recording_read_fd(output->fd, kept_as)
				     : NULL;
	output_free(output);
	return !error;
}

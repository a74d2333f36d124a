#include "capture/server/process.h"

#include <string.h>
#include <sys/stat.h>

#define PF_FORKNOEXEC 0x40

/* Numbered as in proc(5). */
enum stat_field {
	FIELD_STATE = 3,
	FIELD_PARENT = 4,
	FIELD_FLAGS = 9,
	FIELD_START_TIME = 22,
	FIELD_START_CODE = 26,
};

static uint64_t field_number(char **fields, enum stat_field field)
{
	return g_ascii_strtoull(fields[field - FIELD_STATE], NULL, 10);
}

bool process_stat_parse(const char *text, struct process_stat *stat)
{
	/* The name may hold spaces and parentheses, so the last one ends it. */
	const char *open = strchr(text, '(');
	const char *close = strrchr(text, ')');

	if (!open || !close || close < open || close[1] != ' ' || close[2] == 'Z' ||
	    close[2] == 'X')
		return false;

	g_auto(GStrv) fields = g_strsplit(close + 2, " ", FIELD_START_CODE);

	if (g_strv_length(fields) <= FIELD_START_CODE - FIELD_STATE)
		return false;
	*stat = (struct process_stat){
		.pid = (pid_t)g_ascii_strtoull(text, NULL, 10),
		.parent = (pid_t)field_number(fields, FIELD_PARENT),
		.forked = field_number(fields, FIELD_FLAGS) & PF_FORKNOEXEC,
		.start_ticks = field_number(fields, FIELD_START_TIME),
		.start_code = field_number(fields, FIELD_START_CODE),
	};
	memcpy(stat->name, open + 1, MIN((size_t)(close - open - 1), sizeof(stat->name) - 1));
	return true;
}

char *process_file(pid_t pid, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", (int)pid, name);
	char *text = NULL;

	g_file_get_contents(path, &text, NULL, NULL);
	return text;
}

bool process_stat_read(pid_t pid, struct process_stat *stat)
{
	g_autofree char *text = process_file(pid, "stat");

	return text && process_stat_parse(text, stat);
}

GArray *process_list(void)
{
	GArray *processes = g_array_new(false, false, sizeof(struct process_stat));
	g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
	const char *entry;

	while (proc && (entry = g_dir_read_name(proc))) {
		struct process_stat stat;
		guint64 pid;

		if (g_ascii_string_to_unsigned(entry, 10, 1, G_MAXINT, &pid, NULL) &&
		    process_stat_read((pid_t)pid, &stat))
			g_array_append_val(processes, stat);
	}
	return processes;
}

char *process_title(pid_t pid)
{
	return process_file(pid, "cmdline");
}

static bool parse_id(const char *status, const char *label, unsigned *id)
{
	const char *line = strstr(status, label);
	char *end;
	guint64 value;

	if (!line)
		return false;
	line += strlen(label);
	value = g_ascii_strtoull(line, &end, 10);
	*id = (unsigned)value;
	return end != line && value < G_MAXUINT;
}

bool process_ids_parse(const char *status, uid_t *user, gid_t *group)
{
	return parse_id(status, "\nUid:", user) && parse_id(status, "\nGid:", group);
}

bool process_has_own_namespace(pid_t pid, const char *kind)
{
	g_autofree char *their_path = g_strdup_printf("/proc/%d/ns/%s", (int)pid, kind);
	g_autofree char *our_path = g_strdup_printf("/proc/self/ns/%s", kind);
	struct stat theirs, ours;

	return stat(their_path, &theirs) == 0 && stat(our_path, &ours) == 0 &&
	       theirs.st_ino != ours.st_ino;
}

#include "capture/process_tree.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static char *read_proc_file(pid_t pid, const char *file, size_t *length)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, file);
	char *content = NULL;

	return g_file_get_contents(path, &content, length, NULL) ? content : NULL;
}

bool tree_read_process(pid_t pid, struct tree_process *process)
{
	/* "PID (NAME) S PARENT ...", where the name may hold anything. */
	g_autofree char *status = read_proc_file(pid, "stat", NULL);
	char *name_start = status ? strchr(status, '(') : NULL;
	char *name_end = name_start ? strrchr(name_start, ')') : NULL;

	if (!name_end || strlen(name_end) <= strlen(") S "))
		return false;
	process->pid = pid;
	process->parent = (pid_t)strtol(name_end + strlen(") S "), NULL, 10);
	*name_end = '\0';
	g_strlcpy(process->name, name_start + 1, sizeof(process->name));
	return true;
}

char **tree_read_strings(pid_t pid, const char *file)
{
	size_t length = 0;
	g_autofree char *content = read_proc_file(pid, file, &length);
	GPtrArray *strings;

	if (!content || length == 0)
		return NULL;
	strings = g_ptr_array_new();
	for (size_t at = 0; at < length; at += strlen(content + at) + 1)
		g_ptr_array_add(strings, g_strdup(content + at));
	g_ptr_array_add(strings, NULL);
	return (char **)g_ptr_array_free(strings, FALSE);
}

static bool is_server(const struct tree_process *process)
{
	return strcmp(process->name, "postgres") == 0 || strcmp(process->name, "postmaster") == 0;
}

static GArray *list_all_but_servers(void)
{
	GArray *all = g_array_new(FALSE, FALSE, sizeof(struct tree_process));
	g_autoptr(GDir) directory = g_dir_open("/proc", 0, NULL);
	struct tree_process process;
	const char *entry;

	while (directory && (entry = g_dir_read_name(directory))) {
		if (g_ascii_isdigit(entry[0]) &&
		    tree_read_process((pid_t)strtol(entry, NULL, 10), &process) &&
		    !is_server(&process))
			g_array_append_val(all, process);
	}
	return all;
}

GArray *tree_list(pid_t root)
{
	GArray *tree = g_array_new(FALSE, FALSE, sizeof(struct tree_process));
	g_autoptr(GArray) others = list_all_but_servers();
	struct tree_process process;

	if (tree_read_process(root, &process))
		g_array_append_val(tree, process);
	for (guint visited = 0; visited < tree->len; visited++) {
		pid_t parent = g_array_index(tree, struct tree_process, visited).pid;

		for (guint index = others->len; index-- > 0;) {
			process = g_array_index(others, struct tree_process, index);
			if (process.parent != parent)
				continue;
			g_array_append_val(tree, process);
			g_array_remove_index_fast(others, index);
		}
	}
	return tree;
}

void tree_signal(pid_t root, int signal_number)
{
	g_autoptr(GArray) tree = tree_list(root);

	for (guint index = 0; index < tree->len; index++)
		kill(g_array_index(tree, struct tree_process, index).pid, signal_number);
}

int tree_open_pidfd(pid_t pid)
{
	return (int)syscall(SYS_pidfd_open, pid, 0);
}

bool tree_pidfd_has_exited(int pidfd)
{
	struct pollfd exit_event = {.fd = pidfd, .events = POLLIN};

	return pidfd < 0 || poll(&exit_event, 1, 0) > 0;
}

void tree_pidfd_signal(int pidfd, int signal_number)
{
	syscall(SYS_pidfd_send_signal, pidfd, signal_number, NULL, 0);
}

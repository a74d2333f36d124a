/* The processes of a command, as /proc shows them. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

struct tree_process {
	pid_t pid, parent;
	char name[16];
};

/* False if the process is gone. */
bool tree_read_process(pid_t pid, struct tree_process *process);

/* /proc/PID/cmdline or environ, or NULL if it is unreadable or empty. g_strfreev() it. */
char **tree_read_strings(pid_t pid, const char *file);

/* `root` and its descendants (struct tree_process), without any PostgreSQL server among them. */
GArray *tree_list(pid_t root);

/* Signals each of those. */
void tree_signal(pid_t root, int signal_number);

/* A descriptor that becomes readable when the process exits, or -1. */
int tree_open_pidfd(pid_t pid);
bool tree_pidfd_has_exited(int pidfd);
void tree_pidfd_signal(int pidfd, int signal_number);

/*
 * Has the symbols of a PostgreSQL server. Its "wait events" describe the process that is asked for
 * them. Started with an argument it gives up root; it then says that it is ready, and waits.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#define NOBODY 65534
#define WAIT_CLASS_IO 0x0a000000
#define FIRST_UNEXPECTED_FD 5

const char version[] = "PostgreSQL 13.1 on tiny, compiled by cc, 64-bit";
const char cflags[] = "-fno-strict-aliasing -fwrapv";
int PostmasterPid;
void *MyProc;

const char *pgstat_get_wait_event_type(uint32_t wait_event_info);
const char *pgstat_get_wait_event(uint32_t wait_event_info);
uint32_t pg_stat_get_backend_wait_event(const uint32_t *proc);

/* As in a fork of PostgreSQL whose PGPROC has grown. */
uint32_t pg_stat_get_backend_wait_event(const uint32_t *proc)
{
	return proc[900 / sizeof(*proc)];
}

const char *pgstat_get_wait_event_type(uint32_t wait_event_info)
{
	return wait_event_info >> 24 == WAIT_CLASS_IO >> 24 ? "IO" : "???";
}

static int can_fork(void)
{
	pid_t child = fork();

	if (child == 0)
		_exit(0);
	return child > 0;
}

static int inherits_descriptors(void)
{
	for (int fd = FIRST_UNEXPECTED_FD; fd < 100; fd++) {
		if (fcntl(fd, F_GETFD) >= 0)
			return 1;
	}
	return 0;
}

const char *pgstat_get_wait_event(uint32_t wait_event_info)
{
	switch (wait_event_info) {
	case WAIT_CLASS_IO:
		return geteuid() ? "Unprivileged" : "Root";
	case WAIT_CLASS_IO + 1:
		return prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1 ? "NoNewPrivs" : "MayGain";
	case WAIT_CLASS_IO + 2:
		return can_fork() ? "Forks" : "CannotFork";
	case WAIT_CLASS_IO + 3:
		return getenv("SECRET") || inherits_descriptors() ? "Inherits" : "Clean";
	case WAIT_CLASS_IO + 4:
		return "BeforeCrash";
	case WAIT_CLASS_IO + 5:
		abort();
	default:
		return "unknown wait event";
	}
}

int main(int argc, char **argv)
{
	(void)argv;
	if (argc > 1 && geteuid() == 0 && (setgid(NOBODY) != 0 || setuid(NOBODY) != 0))
		return 1;
	PostmasterPid = getpid();
	puts("ready");
	fflush(stdout);
	return getchar();
}

/* A PostgreSQL cluster that runs on this host. */
#pragma once
#include <glib.h>
#include <stdint.h>
#include <sys/types.h>

#include "server_symbols.h"

struct server {
	pid_t postmaster; /* in pgtrace's pid namespace */
	int major;	  /* 0 if unknown */
	struct server_symbols symbols;
	struct wait_names *wait_names; /* private: use server_wait_name() */
};

/* The pids (pid_t) of every running postmaster. Reads /proc only. */
GArray *server_find_postmasters(void);

/* Reads the symbols, in a few milliseconds. NULL, silently, if the process is no server. */
struct server *server_open(pid_t postmaster);
void server_free(struct server *server);

/* "io.walsync" for a wait_event_info value; never NULL. The first call may run the binary. */
const char *server_wait_name(struct server *server, uint32_t wait_event_info);

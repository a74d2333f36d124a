/* What a pgbench command line asks for. */
#pragma once
#include <glib.h>
#include <stdbool.h>

struct pgbench_options {
	int major; /* of pgbench itself; 0 if unknown */
	int clients;
	int threads;
	double duration_s; /* 0 with -t */
	double rate;	   /* 0 without --rate */
	bool reconnects;   /* -C */
	bool initializes;  /* -i */
	bool custom_scripts;
	bool sleeps;		   /* a script has \sleep */
	char *host, *port, *user;  /* NULL if not given */
	char *database;		   /* may be a conninfo string with a password: never record it */
	char **environment;	   /* of the pgbench process, for the login: never record it */
};

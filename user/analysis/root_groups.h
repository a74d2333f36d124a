/* Roots that have one remedy between them, and so are removed together or not at all. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

struct root_group {
	const char *id;
	const char *label;
	const char *prefixes[6]; /* of its roots; ends with NULL */
	bool changes_the_rest;	 /* its remedy alters other rows too, so the gain is unknown */
};

/* Ends with a NULL id. */
extern const struct root_group root_groups[];

/* The group with this id, or with this root in it; else NULL. */
const struct root_group *root_group_find(const char *id);

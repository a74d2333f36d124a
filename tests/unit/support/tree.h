/* A throwaway directory that stands in for / in a test. */
#pragma once
#include <glib.h>

extern char *tree_root;

/* For cmocka's set-up and tear-down. */
int tree_make(void **state);
int tree_remove(void **state);

/* Writes a file under the root, making its directories. */
void tree_put(const char *name, const char *contents);

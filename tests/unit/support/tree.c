#include "tree.h"

#include <ftw.h>
#include <stdio.h>

char *tree_root;

int tree_make(void **state G_GNUC_UNUSED)
{
	tree_root = g_dir_make_tmp("pgtrace-tree-XXXXXX", NULL);
	return tree_root ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
			int kind G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
	return remove(path);
}

int tree_remove(void **state G_GNUC_UNUSED)
{
	int result = nftw(tree_root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);

	g_clear_pointer(&tree_root, g_free);
	return result;
}

void tree_put(const char *name, const char *contents)
{
	g_autofree char *path = g_build_filename(tree_root, name, NULL);
	g_autofree char *directory = g_path_get_dirname(path);

	if (g_mkdir_with_parents(directory, 0700) != 0 ||
	    !g_file_set_contents_full(path, contents, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL))
		g_error("could not write \"%s\"", path);
}

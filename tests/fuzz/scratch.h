/* A folder of its own for a fuzzer whose input must be in files. scripts/fuzz deletes it. */
#pragma once

#include <glib/gstdio.h>

/* Makes it the current folder and the cache folder, at the first call. Returns whether this is. */
static inline bool enter_scratch(void)
{
    static char *folder;
    if (folder)
        return false;
    folder = g_dir_make_tmp("leeway-fuzz-XXXXXX", NULL);
    if (!folder || g_chdir(folder) != 0 || !g_setenv("XDG_CACHE_HOME", folder, TRUE))
        g_error("cannot make a scratch folder");
    return true;
}

/* A `length` of -1 is that of the string. */
static inline void put_file(const char *path, const void *bytes, gssize length)
{
    if (!g_file_set_contents_full(path, bytes, length, G_FILE_SET_CONTENTS_NONE, 0600, NULL))
        g_error("cannot write %s", path);
}

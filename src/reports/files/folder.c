#include "reports/files/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define STAGING ".leeway-staging"
#define COMMITTED ".leeway-committed"
#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)
#define LOCK_RETRY (20 * G_TIME_SPAN_MILLISECOND)

struct lw_folder {
    char *path, *staging_path;
    int descriptor; /* holds the lock */
    int staging;
    GPtrArray *retired;
};

static bool fail_folder(const char *path, lw_error *err)
{
    return lw_system_failure(err, "cannot write to the folder %s: %s", path, g_strerror(errno));
}

static bool fail_file(const lw_folder *folder, const char *name, lw_error *err)
{
    return lw_system_failure(err, "cannot write %s/%s: %s", folder->path, name, g_strerror(errno));
}

bool lw_folder_check(const char *path, lw_error *err)
{
    if (!path[0])
        return lw_fail(err, LW_NOWHERE, "the name of the output folder is empty");
    g_autofree char *nearest = g_strdup(path);
    for (;;) {
        g_autofree char *inside = g_build_filename(nearest, ".", NULL);
        if (access(inside, W_OK | X_OK) == 0)
            return true;
        g_autofree char *child = nearest;
        nearest = g_path_get_dirname(child);
        if (errno != ENOENT || g_str_equal(nearest, child))
            return fail_folder(path, err);
    }
}

static GPtrArray *names_in(const char *path)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        g_ptr_array_add(names, g_strdup(name));
    return names;
}

static void drop_staged(const lw_folder *folder)
{
    g_autoptr(GPtrArray) names = names_in(folder->staging_path);
    for (guint i = 0; i < names->len; i++)
        unlinkat(folder->staging, names->pdata[i], 0);
}

/* A file system that has no locks is written without one. */
static bool lock(lw_context *context, int descriptor, int mode, lw_error *err)
{
    while (flock(descriptor, mode | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        if (!lw_keep_going(context, err))
            return false;
        lw_progress(context, "waiting for another run to leave the folder", 0, 0);
        g_usleep(LOCK_RETRY);
    }
    return true;
}

/* All the old files go before the first new one comes, so that the folder never shows both. */
static bool finish_commit(const lw_folder *folder, lw_error *err)
{
    int committed = openat(folder->descriptor, COMMITTED, FOLDER_FLAGS | O_NOFOLLOW);
    if (committed < 0)
        return errno == ENOENT || fail_file(folder, COMMITTED, err);
    g_autofree char *path = g_build_filename(folder->path, COMMITTED, NULL);
    g_autoptr(GPtrArray) names = names_in(path);
    for (guint i = 0; i < names->len; i++)
        unlinkat(folder->descriptor, names->pdata[i], 0);
    bool ok = true;
    for (guint i = 0; ok && i < names->len; i++)
        ok = renameat(committed, names->pdata[i], folder->descriptor, names->pdata[i]) == 0 ||
             fail_file(folder, names->pdata[i], err);
    close(committed);
    unlinkat(folder->descriptor, COMMITTED, AT_REMOVEDIR);
    return ok;
}

static bool start_staging(lw_folder *folder, lw_error *err)
{
    if (mkdirat(folder->descriptor, STAGING, 0777) != 0 && errno != EEXIST)
        return fail_folder(folder->path, err);
    folder->staging = openat(folder->descriptor, STAGING, FOLDER_FLAGS | O_NOFOLLOW);
    if (folder->staging < 0)
        return fail_folder(folder->staging_path, err);
    drop_staged(folder);
    return true;
}

static lw_folder *new_folder(const char *path)
{
    lw_folder *folder = g_new(lw_folder, 1);
    *folder = (lw_folder){g_strdup(path), g_build_filename(path, STAGING, NULL), -1, -1,
                          g_ptr_array_new_with_free_func(g_free)};
    return folder;
}

lw_folder *lw_folder_open(lw_context *context, const char *path, lw_error *err)
{
    g_autoptr(lw_folder) folder = new_folder(path);
    if (g_mkdir_with_parents(path, 0777) == 0)
        folder->descriptor = open(path, FOLDER_FLAGS);
    bool ok = (folder->descriptor >= 0 || fail_folder(path, err)) &&
              lock(context, folder->descriptor, LOCK_EX, err) && finish_commit(folder, err) &&
              start_staging(folder, err);
    return ok ? g_steal_pointer(&folder) : NULL;
}

lw_folder *lw_folder_open_to_read(lw_context *context, const char *path, lw_error *err)
{
    g_autoptr(lw_folder) folder = new_folder(path);
    folder->descriptor = open(path, FOLDER_FLAGS);
    bool ok = folder->descriptor >= 0
                  ? lock(context, folder->descriptor, LOCK_SH, err)
                  : errno == ENOENT || lw_fail(err, LW_NOWHERE, "cannot read the folder %s: %s",
                                               path, g_strerror(errno));
    return ok ? g_steal_pointer(&folder) : NULL;
}

char *lw_folder_file(const lw_folder *folder, const char *name)
{
    g_autofree char *waiting = g_build_filename(folder->path, COMMITTED, name, NULL);
    return g_file_test(waiting, G_FILE_TEST_EXISTS) ? g_steal_pointer(&waiting)
                                                    : g_build_filename(folder->path, name, NULL);
}

void lw_folder_close(lw_folder *folder)
{
    if (folder->staging >= 0) {
        drop_staged(folder);
        close(folder->staging);
        unlinkat(folder->descriptor, STAGING, AT_REMOVEDIR);
    }
    if (folder->descriptor >= 0)
        close(folder->descriptor);
    g_ptr_array_unref(folder->retired);
    g_free(folder->path);
    g_free(folder->staging_path);
    g_free(folder);
}

const char *lw_folder_path(const lw_folder *folder)
{
    return folder->path;
}

const char *lw_folder_staging(const lw_folder *folder)
{
    return folder->staging_path;
}

bool lw_folder_is(const lw_folder *folder, const char *path)
{
    struct stat own, other;
    return fstat(folder->descriptor, &own) == 0 && stat(path, &other) == 0 &&
           own.st_dev == other.st_dev && own.st_ino == other.st_ino;
}

bool lw_folder_append(lw_folder *folder, const char *name, const GString *text, lw_error *err)
{
    g_autofree char *path = g_build_filename(folder->staging_path, name, NULL);
    FILE *file = fopen(path, "abe");
    if (!file)
        return fail_file(folder, name, err);
    bool written = fwrite(text->str, 1, text->len, file) == text->len;
    return (fclose(file) == 0 && written) || fail_file(folder, name, err);
}

bool lw_folder_has(const lw_folder *folder, const char *name)
{
    struct stat status;
    return fstatat(folder->descriptor, name, &status, 0) == 0 && S_ISREG(status.st_mode);
}

bool lw_folder_is_unchanged(const lw_folder *folder, const char *name)
{
    if (!lw_folder_has(folder, name))
        return false;
    g_autofree char *old_path = g_build_filename(folder->path, name, NULL);
    g_autofree char *new_path = g_build_filename(folder->staging_path, name, NULL);
    g_autoptr(GMappedFile) old = g_mapped_file_new(old_path, FALSE, NULL);
    g_autoptr(GMappedFile) staged = g_mapped_file_new(new_path, FALSE, NULL);
    size_t length = old && staged ? g_mapped_file_get_length(old) : 0;
    return length && length == g_mapped_file_get_length(staged) &&
           !memcmp(g_mapped_file_get_contents(old), g_mapped_file_get_contents(staged), length);
}

void lw_folder_remove_on_commit(lw_folder *folder, const char *name)
{
    g_ptr_array_add(folder->retired, g_strdup(name));
}

/* Does all that may fail or take time before the first file moves. A file that replaces another
 * must be on the disk first, or a crash could lose both. */
static bool make_ready(const lw_folder *folder, const char *name, lw_error *err)
{
    struct stat old;
    if (fstatat(folder->descriptor, name, &old, AT_SYMLINK_NOFOLLOW) != 0)
        return true;
    if (S_ISDIR(old.st_mode)) {
        errno = EISDIR;
        return fail_file(folder, name, err);
    }
    int file = openat(folder->staging, name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail_file(folder, name, err);
    bool synced = fdatasync(file) == 0 || fail_file(folder, name, err);
    close(file);
    return synced;
}

bool lw_folder_commit(lw_folder *folder, lw_error *err)
{
    g_autoptr(GPtrArray) names = names_in(folder->staging_path);
    for (guint i = 0; i < names->len; i++)
        if (!make_ready(folder, names->pdata[i], err))
            return false;
    if (renameat(folder->descriptor, STAGING, folder->descriptor, COMMITTED) != 0)
        return fail_folder(folder->path, err);
    close(folder->staging);
    folder->staging = -1;
    for (guint i = 0; i < folder->retired->len; i++)
        unlinkat(folder->descriptor, folder->retired->pdata[i], 0);
    g_ptr_array_set_size(folder->retired, 0);
    return finish_commit(folder, err) && start_staging(folder, err);
}

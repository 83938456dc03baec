/* Replacing a set of files in a folder. New files are staged in a hidden folder inside it, and
 * moved into place only when all are whole. The folder is locked meanwhile, so runs take turns.
 *
 * The commit is one step: a rename of the hidden folder. If a run is killed before it, the next
 * removes what was staged. If after it, the next moves the rest into place, and until then
 * lw_folder_file finds it. */
#pragma once

#include <glib.h>

#include "base/context.h"
#include "leeway/results.h"

typedef struct lw_folder lw_folder;

/* Makes the folder and waits for its lock. Closing drops what is staged and not committed. */
lw_folder *lw_folder_open(lw_context *context, const char *path, lw_error *err);
void lw_folder_close(lw_folder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_folder, lw_folder_close)

/* Waits for writers, and changes nothing. A folder that is not there counts as empty. */
lw_folder *lw_folder_open_to_read(lw_context *context, const char *path, lw_error *err);

/* The path of a file as last committed. Release with g_free. */
char *lw_folder_file(const lw_folder *folder, const char *name);

const char *lw_folder_path(const lw_folder *folder);

/* Where files are staged. Another program may write there too. */
const char *lw_folder_staging(const lw_folder *folder);

/* Whether `path` is another name of the folder, which could not be opened a second time. */
bool lw_folder_is(const lw_folder *folder, const char *path);

/* Adds `text` to the end of the staged file `name`, which the first call makes. */
bool lw_folder_append(lw_folder *folder, const char *name, const GString *text, lw_error *err);

/* Whether the folder has a file `name`, and whether the staged one has the same bytes. */
bool lw_folder_has(const lw_folder *folder, const char *name);
bool lw_folder_is_unchanged(const lw_folder *folder, const char *name);

/* Has the commit remove the folder's file `name`, unless a staged one replaces it. */
void lw_folder_remove_on_commit(lw_folder *folder, const char *name);

/* Moves the staged files into place. */
bool lw_folder_commit(lw_folder *folder, lw_error *err);

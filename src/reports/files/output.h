/* A long text that goes where an lw_export says: to its callback piece by piece, or to a file that
 * is replaced only once the text is whole. */
#pragma once

#include "leeway/simulate.h"
#include "reports/files/folder.h"

typedef struct {
    GString *text; /* append to this */
    lw_context *context;
    const lw_export *to;
    lw_folder *folder; /* NULL unless it goes to a file */
    char *file;
} lw_output;

/* Clear the output whatever happens. Without lw_output_finish, that leaves the file as it was. */
bool lw_output_open(lw_output *output, lw_context *context, const lw_export *to, lw_error *err);
void lw_output_clear(lw_output *output);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_output, lw_output_clear)

/* Hands on the text so far, if there is much of it. */
bool lw_output_drain(lw_output *output, lw_error *err);
bool lw_output_finish(lw_output *output, lw_error *err);

/* Controllers as JSON. docs/reference/saved-controllers.md has the format. */
#pragma once

#include "controllers/controller.h"

/* `text` is NULL, or stands for the content of the file. Returns NULL and fills `err` on failure.
 */
lw_fsc *lw_fsc_read(lw_context *context, const char *path, const char *text, lw_error *err);

/* Appends a whole file. */
void lw_fsc_append_json(const lw_fsc *fsc, GString *out);

/* The parts of a table, which CSV shares: its headings, and the cells of a row with commas between
 * them. No cell needs escaping. Release the headings with g_strfreev. */
char **lw_fsc_headings(const lw_fsc *fsc);
void lw_fsc_append_row(const lw_fsc *fsc, uint32_t row, bool json, GString *out);

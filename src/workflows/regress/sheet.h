/* Reading back a table that leeway wrote, even if git or a spreadsheet has saved it since. */
#ifndef LW_WORKFLOWS_REGRESS_SHEET_H
#define LW_WORKFLOWS_REGRESS_SHEET_H

#include <glib.h>

#include "base/context.h"

typedef struct {
    char *path;
    char *text, *rest; /* fields are decoded in place */
    int line, next_line;
    GPtrArray *header, *row;
} lw_sheet;

/* Reads the file and its header. Clear the sheet even on failure. */
bool lw_sheet_open(lw_context *context, lw_sheet *sheet, const char *path, lw_error *err);
void lw_sheet_clear(lw_sheet *sheet);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_sheet, lw_sheet_clear)

/* The column "owner.name", or with no owner "name"; -1 if there is none. */
int lw_sheet_find(const lw_sheet *sheet, const char *owner, const char *name);

/* The same, but a missing column is an error. */
bool lw_sheet_expect(const lw_sheet *sheet, const char *owner, const char *name, int *column,
                     lw_error *err);

/* Skips empty rows, and tells whether another one follows. */
bool lw_sheet_has_row(lw_sheet *sheet);
bool lw_sheet_read_row(lw_sheet *sheet, lw_error *err);

/* Of the row last read. An empty field is NaN as a number. */
const char *lw_sheet_text(const lw_sheet *sheet, int column);
bool lw_sheet_number(const lw_sheet *sheet, int column, double *number, lw_error *err);
lw_where lw_sheet_where(const lw_sheet *sheet);

#endif

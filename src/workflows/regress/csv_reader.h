/* Reading back a table that leeway wrote, even if git or a spreadsheet has saved it since. */
#pragma once

#include <glib.h>

#include "base/context.h"

typedef struct {
    char *path;
    char *text, *rest; /* fields are decoded in place */
    int line, next_line;
    GPtrArray *header, *row;
} lw_csv_reader;

/* Reads the file and its header. Clear the reader even on failure. */
bool lw_csv_reader_open(lw_context *context, lw_csv_reader *csv, const char *path, lw_error *err);
void lw_csv_reader_clear(lw_csv_reader *csv);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_csv_reader, lw_csv_reader_clear)

/* The column "owner.name", or with no owner "name"; -1 if there is none. */
int lw_csv_reader_find(const lw_csv_reader *csv, const char *owner, const char *name);

/* The same, but a missing column is an error. */
bool lw_csv_reader_expect(const lw_csv_reader *csv, const char *owner, const char *name,
                          int *column, lw_error *err);

/* Skips empty rows, and tells whether another one follows. */
bool lw_csv_reader_has_row(lw_csv_reader *csv);
bool lw_csv_reader_read_row(lw_csv_reader *csv, lw_error *err);

/* Of the row last read. An empty field is NaN as a number. */
const char *lw_csv_reader_text(const lw_csv_reader *csv, int column);
bool lw_csv_reader_number(const lw_csv_reader *csv, int column, double *number, lw_error *err);
lw_where lw_csv_reader_where(const lw_csv_reader *csv);

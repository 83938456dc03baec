/* Text in aligned columns, for a terminal. */
#pragma once

#include <glib.h>

#include "base/error.h"

typedef struct lw_table lw_table;

/* `gap` spaces part the columns. */
lw_table *lw_table_new(int gap);
void lw_table_free(lw_table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_table, lw_table_free)

/* These add a cell to the current row, aligned to that side. The text may be the user's. */
void lw_table_left(lw_table *table, const char *format, ...) LW_PRINTF(2);
void lw_table_right(lw_table *table, const char *format, ...) LW_PRINTF(2);
void lw_table_end_row(lw_table *table);

/* Appends the rows, each after `indent` spaces and without spaces at its end. */
void lw_table_append(const lw_table *table, int indent, GString *out);

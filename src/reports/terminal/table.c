#include "reports/terminal/table.h"

#include "reports/escape.h"

typedef struct {
    char *text;
    guint column;
    bool right, ends_row;
} cell;

struct lw_table {
    GArray *cells;
    GArray *widths; /* of size_t, per column */
    guint column;   /* of the next cell */
    int gap;
};

static void clear_cell(void *item)
{
    g_free(((cell *)item)->text);
}

lw_table *lw_table_new(int gap)
{
    lw_table *table = g_new0(lw_table, 1);
    table->cells = g_array_new(FALSE, FALSE, sizeof(cell));
    g_array_set_clear_func(table->cells, clear_cell);
    table->widths = g_array_new(FALSE, TRUE, sizeof(size_t));
    table->gap = gap;
    return table;
}

void lw_table_free(lw_table *table)
{
    g_array_unref(table->cells);
    g_array_unref(table->widths);
    g_free(table);
}

G_GNUC_PRINTF(3, 0)
static void add_cell(lw_table *table, bool right, const char *format, va_list args)
{
    g_autofree char *text = g_strdup_vprintf(format, args);
    cell fresh = {lw_text_plain(text, SIZE_MAX), table->column++, right, false};
    g_array_append_val(table->cells, fresh);
    g_array_set_size(table->widths, MAX(table->widths->len, table->column));
    size_t *width = &g_array_index(table->widths, size_t, fresh.column);
    *width = MAX(*width, lw_text_width(fresh.text));
}

void lw_table_left(lw_table *table, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_cell(table, false, format, args);
    va_end(args);
}

void lw_table_right(lw_table *table, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_cell(table, true, format, args);
    va_end(args);
}

void lw_table_end_row(lw_table *table)
{
    if (!table->column)
        lw_table_left(table, "%s", "");
    g_array_index(table->cells, cell, table->cells->len - 1).ends_row = true;
    table->column = 0;
}

void lw_table_append(const lw_table *table, int indent, GString *out)
{
    int owed = indent; /* spaces that are written only if text follows */
    for (guint i = 0; i < table->cells->len; i++) {
        const cell *at = &g_array_index(table->cells, cell, i);
        size_t width = g_array_index(table->widths, size_t, at->column);
        int padding = (int)(width - lw_text_width(at->text));
        owed += at->right ? padding : 0;
        if (at->text[0]) {
            g_string_append_printf(out, "%*s%s", owed, "", at->text);
            owed = 0;
        }
        owed += (at->right ? 0 : padding) + (width ? table->gap : 0);
        if (at->ends_row) {
            g_string_append_c(out, '\n');
            owed = indent;
        }
    }
}

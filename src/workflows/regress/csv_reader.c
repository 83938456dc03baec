#include "workflows/regress/csv_reader.h"

#include <math.h>
#include <string.h>

#include "base/file.h"

lw_where lw_csv_reader_where(const lw_csv_reader *sheet)
{
    return (lw_where){sheet->path, sheet->line, 0};
}

/* Decodes one field, and returns the character that ended it. */
static char read_field(lw_csv_reader *sheet, GPtrArray *fields)
{
    char *field = sheet->rest, *from = field, *to = field;
    for (bool quoted = false; *from && (quoted || !strchr(",\r\n", *from)); from++) {
        if (*from == '"' && !(quoted && from[1] == '"')) {
            quoted = !quoted;
            continue;
        }
        from += *from == '"';
        sheet->next_line += *from == '\n';
        *to++ = *from;
    }
    char end = *from;
    sheet->rest = from + (end == '\r' && from[1] == '\n' ? 2 : end != '\0');
    *to = '\0';
    g_ptr_array_add(fields, field + (field[0] == '\''));
    return end;
}

static void read_fields(lw_csv_reader *sheet, GPtrArray *fields)
{
    sheet->line = sheet->next_line++;
    g_ptr_array_set_size(fields, 0);
    while (read_field(sheet, fields) == ',')
        continue;
}

bool lw_csv_reader_open(lw_context *context, lw_csv_reader *sheet, const char *path, lw_error *err)
{
    *sheet = (lw_csv_reader){.path = g_strdup(path),
                             .text = lw_file_read(context, path, err),
                             .next_line = 1,
                             .header = g_ptr_array_new(),
                             .row = g_ptr_array_new()};
    sheet->rest = sheet->text;
    if (!sheet->text)
        return false;
    read_fields(sheet, sheet->header);
    return sheet->header->len > 1 || !strpbrk(sheet->header->pdata[0], ";\t") ||
           lw_fail(err, lw_csv_reader_where(sheet),
                   "the columns are parted by semicolons or tabs, not by commas");
}

void lw_csv_reader_clear(lw_csv_reader *sheet)
{
    g_clear_pointer(&sheet->header, g_ptr_array_unref);
    g_clear_pointer(&sheet->row, g_ptr_array_unref);
    g_clear_pointer(&sheet->text, lw_free);
    g_clear_pointer(&sheet->path, g_free);
}

int lw_csv_reader_find(const lw_csv_reader *sheet, const char *owner, const char *name)
{
    g_autofree char *whole = owner ? g_strconcat(owner, ".", name, NULL) : g_strdup(name);
    guint index;
    return g_ptr_array_find_with_equal_func(sheet->header, whole, g_str_equal, &index) ? (int)index
                                                                                       : -1;
}

bool lw_csv_reader_expect(const lw_csv_reader *sheet, const char *owner, const char *name,
                          int *column, lw_error *err)
{
    *column = lw_csv_reader_find(sheet, owner, name);
    return *column >= 0 || lw_fail(err, lw_csv_reader_where(sheet), "there is no column %s%s%s",
                                   owner ? owner : "", owner ? "." : "", name);
}

bool lw_csv_reader_has_row(lw_csv_reader *sheet)
{
    for (;;) {
        char *end = sheet->rest + strspn(sheet->rest, ", ");
        if (*end != '\r' && *end != '\n')
            return *end;
        sheet->next_line += *end == '\n';
        sheet->rest = end + 1;
    }
}

bool lw_csv_reader_read_row(lw_csv_reader *sheet, lw_error *err)
{
    read_fields(sheet, sheet->row);
    return sheet->row->len == sheet->header->len ||
           lw_fail(err, lw_csv_reader_where(sheet), "the header has %u fields, and this row has %u",
                   sheet->header->len, sheet->row->len);
}

const char *lw_csv_reader_text(const lw_csv_reader *sheet, int column)
{
    return sheet->row->pdata[column];
}

bool lw_csv_reader_number(const lw_csv_reader *sheet, int column, double *number, lw_error *err)
{
    const char *text = lw_csv_reader_text(sheet, column);
    char *end = NULL;
    *number = text[0] ? g_ascii_strtod(text, &end) : NAN;
    return !end || (!*end && !isnan(*number)) ||
           lw_fail(err, lw_csv_reader_where(sheet), "'%.40s' in the column %s is not a number",
                   text, (const char *)sheet->header->pdata[column]);
}

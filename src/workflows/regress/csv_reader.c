#include "workflows/regress/csv_reader.h"

#include <math.h>
#include <string.h>

#include "base/file.h"

lw_where lw_csv_reader_where(const lw_csv_reader *csv)
{
    return (lw_where){csv->path, csv->line, 0};
}

static bool ends_field(char c)
{
    return c == ',' || c == '\r' || c == '\n';
}

/* Decodes one field, and returns the character that ended it. */
static char read_field(lw_csv_reader *csv, GPtrArray *fields)
{
    char *field = csv->rest, *from = field, *to = field;
    for (bool quoted = false; *from && (quoted || !ends_field(*from)); from++) {
        if (*from == '"' && !(quoted && from[1] == '"')) {
            quoted = !quoted;
            continue;
        }
        from += *from == '"';
        csv->next_line += *from == '\n';
        *to++ = *from;
    }
    char end = *from;
    csv->rest = from + (end == '\r' && from[1] == '\n' ? 2 : end != '\0');
    *to = '\0';
    g_ptr_array_add(fields, field + (field[0] == '\''));
    return end;
}

static void read_fields(lw_csv_reader *csv, GPtrArray *fields)
{
    csv->line = csv->next_line++;
    g_ptr_array_set_size(fields, 0);
    while (read_field(csv, fields) == ',')
        continue;
}

bool lw_csv_reader_open(lw_context *context, lw_csv_reader *csv, const char *path, lw_error *err)
{
    *csv = (lw_csv_reader){.path = g_strdup(path),
                           .text = lw_file_read(context, path, err),
                           .next_line = 1,
                           .header = g_ptr_array_new(),
                           .row = g_ptr_array_new()};
    csv->rest = csv->text;
    if (!csv->text)
        return false;
    read_fields(csv, csv->header);
    return csv->header->len > 1 || !strpbrk(csv->header->pdata[0], ";\t") ||
           lw_fail(err, lw_csv_reader_where(csv),
                   "the columns are parted by semicolons or tabs, not by commas");
}

void lw_csv_reader_clear(lw_csv_reader *csv)
{
    g_clear_pointer(&csv->header, g_ptr_array_unref);
    g_clear_pointer(&csv->row, g_ptr_array_unref);
    g_clear_pointer(&csv->text, lw_free);
    g_clear_pointer(&csv->path, g_free);
}

int lw_csv_reader_find(const lw_csv_reader *csv, const char *owner, const char *name)
{
    g_autofree char *whole = owner ? g_strconcat(owner, ".", name, NULL) : g_strdup(name);
    guint index;
    return g_ptr_array_find_with_equal_func(csv->header, whole, g_str_equal, &index) ? (int)index
                                                                                     : -1;
}

bool lw_csv_reader_expect(const lw_csv_reader *csv, const char *owner, const char *name,
                          int *column, lw_error *err)
{
    *column = lw_csv_reader_find(csv, owner, name);
    return *column >= 0 || lw_fail(err, lw_csv_reader_where(csv), "there is no column %s%s%s",
                                   owner ? owner : "", owner ? "." : "", name);
}

bool lw_csv_reader_has_row(lw_csv_reader *csv)
{
    for (;;) {
        char *end = csv->rest + strspn(csv->rest, ", ");
        if (*end != '\r' && *end != '\n')
            return *end;
        csv->next_line += *end == '\n';
        csv->rest = end + 1;
    }
}

bool lw_csv_reader_read_row(lw_csv_reader *csv, lw_error *err)
{
    read_fields(csv, csv->row);
    return csv->row->len == csv->header->len ||
           lw_fail(err, lw_csv_reader_where(csv), "the header has %u fields, and this row has %u",
                   csv->header->len, csv->row->len);
}

const char *lw_csv_reader_text(const lw_csv_reader *csv, int column)
{
    return csv->row->pdata[column];
}

bool lw_csv_reader_number(const lw_csv_reader *csv, int column, double *number, lw_error *err)
{
    const char *text = lw_csv_reader_text(csv, column);
    char *end = NULL;
    *number = text[0] ? g_ascii_strtod(text, &end) : NAN;
    return !end || (!*end && !isnan(*number)) ||
           lw_fail(err, lw_csv_reader_where(csv), "'%.40s' in the column %s is not a number", text,
                   (const char *)csv->header->pdata[column]);
}

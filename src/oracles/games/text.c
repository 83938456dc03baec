#include "oracles/games/text.h"

#include <glib.h>
#include <inttypes.h>

lw_source_text lw_source_text_at(const char *text, lw_where start)
{
    return (lw_source_text){text, start, text, start};
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

lw_where lw_source_text_where(lw_source_text *source, const char *at)
{
    if (at < source->last)
        *source = lw_source_text_at(source->text, source->start);
    for (; source->last < at; source->last++) {
        if (*source->last == '\n' || (*source->last == '\r' && source->last[1] != '\n')) {
            source->last_where.line++;
            source->last_where.column = 1;
        } else if (!continues_character(*source->last)) {
            source->last_where.column++;
        }
    }
    return source->last_where;
}

lw_slice lw_slice_take_word(lw_slice *slice)
{
    lw_slice_skip_blanks(slice);
    const char *start = slice->at;
    while (slice->at < slice->end && !lw_is_blank(*slice->at))
        slice->at++;
    return (lw_slice){start, slice->at};
}

/* Takes a field that ends at the separator `stop`, or is the last if that is NULL. */
static lw_slice take_until(lw_slice *slice, const char *stop)
{
    lw_slice field = {slice->at, stop ? stop : slice->end};
    slice->at = stop ? stop + 1 : NULL;
    lw_slice_skip_blanks(&field);
    while (field.end > field.at && lw_is_blank(field.end[-1]))
        field.end--;
    return field;
}

lw_slice lw_slice_take_field(lw_slice *slice, char separator)
{
    return take_until(slice, memchr(slice->at, separator, lw_slice_length(*slice)));
}

/* The first CR or LF, or NULL. Looking in short stretches keeps a file that has only one of the two
 * from being searched to its end for each line. */
static const char *line_end(lw_slice slice)
{
    enum { STRETCH = 4096 };
    for (size_t length; (length = MIN(lw_slice_length(slice), STRETCH)); slice.at += length) {
        const char *feed = memchr(slice.at, '\n', length);
        const char *carriage = memchr(slice.at, '\r', feed ? (size_t)(feed - slice.at) : length);
        if (carriage || feed)
            return carriage ? carriage : feed;
    }
    return NULL;
}

bool lw_slice_take_line(lw_slice *slice, lw_slice *line)
{
    while (slice->at) {
        *line = take_until(slice, line_end(*slice));
        if (!lw_slice_is_empty(*line) && !lw_slice_take(line, "#") && !lw_slice_take(line, "//"))
            return true;
    }
    return false;
}

lw_slice lw_slice_first_line(const char *text)
{
    while (*text) {
        lw_slice rest = {text, text + strcspn(text, "\r\n")};
        text = rest.end + (*rest.end != '\0');
        lw_slice line;
        if (lw_slice_take_line(&rest, &line))
            return line;
    }
    return (lw_slice){text, text};
}

int lw_slice_shown(lw_slice slice)
{
    enum { MOST_SHOWN = 80 };
    if (lw_slice_length(slice) <= MOST_SHOWN)
        return (int)lw_slice_length(slice);
    int length = MOST_SHOWN;
    while (length && continues_character(slice.at[length]))
        length--;
    return length;
}

char *lw_slice_on_one_line(lw_slice slice)
{
    GString *out = g_string_new(NULL);
    for (lw_slice line; lw_slice_take_line(&slice, &line);) {
        if (out->len)
            g_string_append_c(out, ' ');
        for (; line.at < line.end && *line.at != '#' && strncmp(line.at, "//", 2) != 0; line.at++)
            g_string_append_c(out, *line.at);
        while (out->len && lw_is_blank(out->str[out->len - 1]))
            g_string_truncate(out, out->len - 1);
    }
    return g_string_free(out, FALSE);
}

bool lw_slice_is_identifier(lw_slice slice)
{
    if (lw_slice_is_empty(slice) || !g_ascii_isalpha(*slice.at))
        return false;
    while (slice.at < slice.end && (g_ascii_isalnum(*slice.at) || *slice.at == '_'))
        slice.at++;
    return lw_slice_is_empty(slice);
}

bool lw_slice_amount(lw_source_text *source, lw_slice slice, const char *what, uint64_t *amount,
                     lw_error *err)
{
    const char *at = slice.at;
    bool too_large = false;
    for (*amount = 0; at < slice.end && g_ascii_isdigit(*at); at++) {
        too_large |= *amount > LW_MAX_AMOUNT / 10;
        *amount = *amount * 10 + (uint64_t)(*at - '0');
    }
    if (at < slice.end || lw_slice_is_empty(slice))
        return lw_fail(err, lw_source_text_where(source, slice.at),
                       "%s must be a whole number from 0 up, not '%.*s'", what,
                       LW_SLICE_ARGS(slice));
    if (too_large || *amount > LW_MAX_AMOUNT)
        return lw_unsupported(err, lw_source_text_where(source, slice.at),
                              "%s is larger than the limit of %" PRIu64, what, LW_MAX_AMOUNT);
    return true;
}

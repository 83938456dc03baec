#include "games/text.h"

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
        if (*source->last == '\n') {
            source->last_where.line++;
            source->last_where.column = 1;
        } else if (!continues_character(*source->last)) {
            source->last_where.column++;
        }
    }
    return source->last_where;
}

lw_span lw_span_take_word(lw_span *span)
{
    lw_span_skip_blanks(span);
    const char *start = span->at;
    while (span->at < span->end && !lw_is_blank(*span->at))
        span->at++;
    return (lw_span){start, span->at};
}

lw_span lw_span_take_field(lw_span *span, char separator)
{
    const char *stop = memchr(span->at, separator, lw_span_length(*span));
    lw_span field = {span->at, stop ? stop : span->end};
    span->at = stop ? stop + 1 : NULL;
    lw_span_skip_blanks(&field);
    while (field.end > field.at && lw_is_blank(field.end[-1]))
        field.end--;
    return field;
}

bool lw_span_take_line(lw_span *span, lw_span *line)
{
    while (span->at) {
        *line = lw_span_take_field(span, '\n');
        if (!lw_span_is_empty(*line) && !lw_span_take(line, "#") && !lw_span_take(line, "//"))
            return true;
    }
    return false;
}

int lw_span_shown(lw_span span)
{
    enum { MOST_SHOWN = 80 };
    if (lw_span_length(span) <= MOST_SHOWN)
        return (int)lw_span_length(span);
    int length = MOST_SHOWN;
    while (length && continues_character(span.at[length]))
        length--;
    return length;
}

bool lw_span_is_identifier(lw_span span)
{
    if (lw_span_is_empty(span) || !g_ascii_isalpha(*span.at))
        return false;
    while (span.at < span.end && (g_ascii_isalnum(*span.at) || *span.at == '_'))
        span.at++;
    return lw_span_is_empty(span);
}

bool lw_span_amount(lw_source_text *source, lw_span span, const char *what, uint64_t *amount,
                    lw_error *err)
{
    const char *at = span.at;
    bool too_large = false;
    for (*amount = 0; at < span.end && g_ascii_isdigit(*at); at++) {
        too_large |= *amount > LW_MAX_AMOUNT / 10;
        *amount = *amount * 10 + (uint64_t)(*at - '0');
    }
    if (at < span.end || lw_span_is_empty(span))
        return lw_fail(err, lw_source_text_where(source, span.at),
                       "%s must be a whole number from 0 up, not '%.*s'", what, LW_SPAN_ARGS(span));
    if (too_large || *amount > LW_MAX_AMOUNT)
        return lw_unsupported(err, lw_source_text_where(source, span.at),
                              "%s is larger than the limit of %" PRIu64, what, LW_MAX_AMOUNT);
    return true;
}

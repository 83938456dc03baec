/* Scanning the text of games and formulas in place. */
#ifndef LW_GAMES_TEXT_H
#define LW_GAMES_TEXT_H

#include <string.h>

#include "base/error.h"

/* Some of a text that ends in a NUL. Taking from a span moves `at`. */
typedef struct {
    const char *at, *end;
} lw_span;

/* The arguments for "%.*s". */
#define LW_SPAN_ARGS(span) lw_span_shown(span), (span).at

/* Turns pointers into lines and columns. Readers count nothing until a place is needed. */
typedef struct {
    const char *text;
    lw_where start;
    const char *last; /* the latest place asked for, so that a rising series takes one pass */
    lw_where last_where;
} lw_source_text;

lw_source_text lw_source_text_at(const char *text, lw_where start);
lw_where lw_source_text_where(lw_source_text *source, const char *at);

static inline lw_span lw_span_of(const char *text)
{
    return (lw_span){text, text + strlen(text)};
}

static inline size_t lw_span_length(lw_span span)
{
    return (size_t)(span.end - span.at);
}

static inline bool lw_span_is_empty(lw_span span)
{
    return span.at == span.end;
}

static inline bool lw_span_is(lw_span span, const char *word)
{
    return lw_span_length(span) == strlen(word) && memcmp(span.at, word, strlen(word)) == 0;
}

static inline bool lw_is_blank(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline void lw_span_skip_blanks(lw_span *span)
{
    while (span->at < span->end && lw_is_blank(*span->at))
        span->at++;
}

/* Skips blanks, and takes `symbol` if it comes next. */
static inline bool lw_span_take(lw_span *span, const char *symbol)
{
    lw_span_skip_blanks(span);
    if (lw_span_length(*span) < strlen(symbol) || memcmp(span->at, symbol, strlen(symbol)) != 0)
        return false;
    span->at += strlen(symbol);
    return true;
}

/* Skips blanks and takes what comes before the next one. Empty at the end. */
lw_span lw_span_take_word(lw_span *span);

/* Takes what comes before `separator`, without blanks around it, and the separator. After the last
 * field `span->at` is NULL, so that "a," has two fields. */
lw_span lw_span_take_field(lw_span *span, char separator);

/* Takes the next line that is neither blank nor a comment, without blanks around it. */
bool lw_span_take_line(lw_span *span, lw_span *line);

/* How many bytes of a span a message quotes. */
int lw_span_shown(lw_span span);

/* Whether it is [A-Za-z][A-Za-z0-9_]*. */
bool lw_span_is_identifier(lw_span span);

/* The largest cost or budget. */
#define LW_MAX_AMOUNT ((uint64_t)INT64_MAX)

/* Reads all of `span` as a cost or a budget; `what` names it in messages. */
bool lw_span_amount(lw_source_text *source, lw_span span, const char *what, uint64_t *amount,
                    lw_error *err);

#endif

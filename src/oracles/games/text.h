/* Scanning the text of games and formulas in place. */
#pragma once

#include <string.h>

#include "base/error.h"

/* Some of a text that ends in a NUL. Taking from a slice moves `at`. */
typedef struct {
    const char *at, *end;
} lw_slice;

/* The arguments for "%.*s". */
#define LW_SLICE_ARGS(slice) lw_slice_shown(slice), (slice).at

/* Turns pointers into lines and columns. Readers count nothing until a place is needed. */
typedef struct {
    const char *text;
    lw_where start;
    const char *last; /* the latest place asked for, so that a rising series takes one pass */
    lw_where last_where;
} lw_source_text;

lw_source_text lw_source_text_at(const char *text, lw_where start);
lw_where lw_source_text_where(lw_source_text *source, const char *at);

static inline lw_slice lw_slice_of(const char *text)
{
    return (lw_slice){text, text + strlen(text)};
}

static inline size_t lw_slice_length(lw_slice slice)
{
    return (size_t)(slice.end - slice.at);
}

static inline bool lw_slice_is_empty(lw_slice slice)
{
    return slice.at == slice.end;
}

static inline bool lw_slice_is(lw_slice slice, const char *word)
{
    return lw_slice_length(slice) == strlen(word) && memcmp(slice.at, word, strlen(word)) == 0;
}

static inline bool lw_is_blank(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline void lw_slice_skip_blanks(lw_slice *slice)
{
    while (slice->at < slice->end && lw_is_blank(*slice->at))
        slice->at++;
}

/* Skips blanks, and takes `symbol` if it comes next. */
static inline bool lw_slice_take(lw_slice *slice, const char *symbol)
{
    lw_slice_skip_blanks(slice);
    if (lw_slice_length(*slice) < strlen(symbol) || memcmp(slice->at, symbol, strlen(symbol)) != 0)
        return false;
    slice->at += strlen(symbol);
    return true;
}

/* Skips blanks and takes what comes before the next one. Empty at the end. */
lw_slice lw_slice_take_word(lw_slice *slice);

/* Takes what comes before `separator`, without blanks around it, and the separator. After the last
 * field `slice->at` is NULL, so that "a," has two fields. */
lw_slice lw_slice_take_field(lw_slice *slice, char separator);

/* Takes the next line that is neither blank nor a comment, without blanks around it. */
bool lw_slice_take_line(lw_slice *slice, lw_slice *line);

/* The first such line of a text, or an empty slice. It looks no further. */
lw_slice lw_slice_first_line(const char *text);

/* How many bytes of a slice a message quotes. */
int lw_slice_shown(lw_slice slice);

/* A piece of a formula on one line and without comments. Release with g_free. */
char *lw_slice_on_one_line(lw_slice slice);

/* Whether it is [A-Za-z][A-Za-z0-9_]*. */
bool lw_slice_is_identifier(lw_slice slice);

/* The largest cost or budget. */
#define LW_MAX_AMOUNT ((uint64_t)INT64_MAX)

/* Reads all of `slice` as a cost or a budget; `what` names it in messages. */
bool lw_slice_amount(lw_source_text *source, lw_slice slice, const char *what, uint64_t *amount,
                     lw_error *err);

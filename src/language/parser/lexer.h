/* Text to tokens, for every language that shares PRISM's comments, names and numbers. */
#pragma once

#include "base/error.h"

typedef enum {
    LW_TOKEN_END,
    LW_TOKEN_NAME,    /* keywords too: each reader knows its own */
    LW_TOKEN_INTEGER, /* `0..5` is two of these around `..` */
    LW_TOKEN_DECIMAL,
    LW_TOKEN_STRING, /* with its quotes; it has no escapes and no line break */
    LW_TOKEN_SYMBOL, /* `<=>` `=>` `->` `<=` `>=` `!=` `..`, or one mark of punctuation */
    LW_TOKEN_INVALID,
} lw_token_kind;

typedef struct {
    lw_token_kind kind;
    lw_where where;
    const char *start; /* in the source, so not terminated */
    size_t length;
} lw_token;

/* A place in a text. Start with `{text, {file, 1, 1}}`; copy it to look ahead. */
typedef struct {
    const char *at;
    lw_where where;
} lw_lexer;

/* The next token, past blanks and comments. A line ends with LF, CRLF or CR. */
lw_token lw_lexer_next(lw_lexer *lexer);

/* Whether the token is the name or the symbol `text`. */
bool lw_token_is(lw_token token, const char *text);

/* Says what is wrong with an LW_TOKEN_INVALID. Returns false. */
bool lw_token_reject(lw_token token, lw_error *err);

/* Whether PRISM keeps `name` for itself, so that nothing may be declared by it. */
bool lw_is_reserved(const char *name);

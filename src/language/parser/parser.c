/* The cursor over tokens. */
#include "language/parser/parser.h"

#include <string.h>

#include "base/stack.h"
#include "language/suggest.h"

/* The most of a token that a message quotes. */
#define QUOTED_BYTES 60

lw_parser lw_parser_start(lw_arena *arena, const char *text, lw_where start, lw_error *err)
{
    if (start.file)
        start.file = lw_arena_text(arena, start.file, strlen(start.file));
    start.line = MAX(start.line, 1);
    start.column = MAX(start.column, 1);
    lw_parser parser = {.arena = arena, .err = err, .lexer = {text, start}};
    parser.previous = (lw_token){LW_TOKEN_END, start, text, 0};
    parser.token = lw_lexer_next(&parser.lexer);
    return parser;
}

lw_token lw_parser_take(lw_parser *parser)
{
    parser->previous = parser->token;
    parser->token = lw_lexer_next(&parser->lexer);
    return parser->previous;
}

lw_token lw_parser_peek(const lw_parser *parser, int ahead)
{
    lw_lexer lexer = parser->lexer;
    lw_token token = parser->token;
    for (; ahead > 0; ahead--)
        token = lw_lexer_next(&lexer);
    return token;
}

bool lw_parser_at(const lw_parser *parser, const char *text)
{
    return lw_token_is(parser->token, text);
}

bool lw_parser_sees(const lw_parser *parser, int ahead, const char *text)
{
    return lw_token_is(lw_parser_peek(parser, ahead), text);
}

int lw_parser_choice(const lw_parser *parser, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (lw_parser_at(parser, words[i]))
            return i;
    return -1;
}

bool lw_parser_accept(lw_parser *parser, const char *text)
{
    if (!lw_parser_at(parser, text))
        return false;
    lw_parser_take(parser);
    return true;
}

bool lw_parser_expect(lw_parser *parser, const char *text)
{
    if (lw_parser_accept(parser, text))
        return true;
    g_autofree char *quoted = g_strdup_printf("'%s'", text);
    lw_parser_expected(parser, quoted);
    int last_line = parser->previous.where.line;
    if (strcmp(text, ";") == 0 && parser->token.kind != LW_TOKEN_INVALID &&
        last_line < parser->token.where.line)
        lw_error_append(parser->err, "; is one missing at the end of line %d?", last_line);
    return false;
}

bool lw_parser_expected(const lw_parser *parser, const char *what)
{
    lw_token token = parser->token;
    if (token.kind == LW_TOKEN_INVALID)
        return lw_token_reject(token, parser->err);
    if (token.kind == LW_TOKEN_END)
        return lw_fail(parser->err, token.where, "expected %s, but the text ends here", what);
    g_autofree char *found = g_utf8_make_valid(token.start, MIN(token.length, QUOTED_BYTES));
    return lw_fail(parser->err, token.where, "expected %s, but found '%s'", what, found);
}

bool lw_parser_lacks(const lw_parser *parser, const char *feature)
{
    return lw_unsupported(parser->err, parser->token.where, "%s are not supported", feature);
}

bool lw_parser_descend(lw_parser *parser)
{
    lw_note_depth(lw_arena_context(parser->arena), (uint32_t)parser->nesting);
    return ++parser->nesting <= LW_MAX_NESTING ||
           lw_unsupported(parser->err, parser->token.where,
                          "this is nested more than %d deep, which is the limit", LW_MAX_NESTING);
}

static const char *take_text(lw_parser *parser, lw_token_kind kind, size_t quote, const char *what)
{
    if (parser->token.kind != kind) {
        lw_parser_expected(parser, what);
        return NULL;
    }
    lw_token token = lw_parser_take(parser);
    const char *text = lw_arena_text(parser->arena, token.start + quote, token.length - 2 * quote);
    return lw_arena_keep_going(parser->arena, parser->err) ? text : NULL;
}

const char *lw_parse_name(lw_parser *parser, const char *what)
{
    return take_text(parser, LW_TOKEN_NAME, 0, what);
}

const char *lw_parse_string(lw_parser *parser, const char *what)
{
    return take_text(parser, LW_TOKEN_STRING, 1, what);
}

const char *lw_parser_text_since(const lw_parser *parser, lw_token first)
{
    g_autoptr(GString) text = g_string_new(NULL);
    lw_lexer lexer = {first.start, first.where};
    while (lexer.at < parser->previous.start + parser->previous.length) {
        const char *gap = lexer.at;
        lw_token token = lw_lexer_next(&lexer);
        if (token.start > gap)
            g_string_append_c(text, ' ');
        g_string_append_len(text, token.start, (gssize)token.length);
    }
    return lw_arena_text(parser->arena, text->str, text->len);
}

bool lw_parser_suggest(const lw_parser *parser, const char *const *words, size_t count)
{
    g_autofree char *word = g_strndup(parser->token.start, parser->token.length);
    return lw_suggest(parser->err, word, words, count);
}

bool lw_parse_property_name(lw_parser *parser, const char **name)
{
    if (parser->token.kind != LW_TOKEN_STRING || !lw_parser_sees(parser, 1, ":"))
        return true;
    *name = lw_parse_string(parser, "a name");
    return *name && lw_parser_accept(parser, ":");
}

#include "language/parser/lexer.h"

#include <glib.h>
#include <string.h>

#include "base/file.h"

static bool is_line_end(char c)
{
    return c == '\n' || c == '\r' || c == '\0';
}

static bool is_name_part(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

static bool is_continuation_byte(char c)
{
    return ((unsigned char)c & 0xC0) == 0x80;
}

/* Moves within a line. */
static void move_to(lw_lexer *lexer, const char *end)
{
    for (; lexer->at < end; lexer->at++)
        lexer->where.column += !is_continuation_byte(*lexer->at);
}

static void skip_blanks(lw_lexer *lexer)
{
    for (;;) {
        const char *at = lexer->at;
        if (*at == '\n' || *at == '\r') {
            lexer->at += at[0] == '\r' && at[1] == '\n' ? 2 : 1;
            lexer->where.line++;
            lexer->where.column = 1;
        } else if (g_ascii_isspace(*at)) {
            move_to(lexer, at + 1);
        } else if (at[0] == '/' && at[1] == '/') {
            while (!is_line_end(*at))
                at++;
            move_to(lexer, at);
        } else {
            return;
        }
    }
}

static const char *skip_digits(const char *at)
{
    while (g_ascii_isdigit(*at))
        at++;
    return at;
}

static const char *scan_number(const char *start, lw_token_kind *kind)
{
    const char *whole = skip_digits(start), *end = whole;
    if (end[0] == '.' && end[1] != '.')
        end = skip_digits(end + 1);
    if (*end == 'e' || *end == 'E') {
        const char *exponent = end + 1 + (end[1] == '+' || end[1] == '-');
        if (g_ascii_isdigit(*exponent))
            end = skip_digits(exponent);
    }
    *kind = end == whole ? LW_TOKEN_INTEGER : LW_TOKEN_DECIMAL;
    return end;
}

static const char *scan_string(const char *start, lw_token_kind *kind)
{
    const char *end = start + 1;
    while (*end != '"' && !is_line_end(*end))
        end++;
    bool whole = *end == '"' && !lw_has_replacement_char(start, (size_t)(end - start));
    *kind = whole ? LW_TOKEN_STRING : LW_TOKEN_INVALID;
    return end + (*end == '"');
}

static const char *scan_symbol(const char *start, lw_token_kind *kind)
{
    static const char long_symbols[][4] = {"<=>", "=>", "->", "<=", ">=", "!=", ".."};
    *kind = LW_TOKEN_SYMBOL;
    for (size_t i = 0; i < G_N_ELEMENTS(long_symbols); i++) {
        const char *symbol = long_symbols[i];
        if (start[0] == symbol[0] && start[1] == symbol[1] && (!symbol[2] || start[2] == symbol[2]))
            return start + strlen(symbol);
    }
    if (!g_ascii_ispunct(*start) || (start[0] == '/' && start[1] == '*'))
        *kind = LW_TOKEN_INVALID;
    const char *end = start + 1;
    while (*kind == LW_TOKEN_INVALID && is_continuation_byte(*end))
        end++;
    return end;
}

lw_token lw_lexer_next(lw_lexer *lexer)
{
    skip_blanks(lexer);
    const char *start = lexer->at, *end = start;
    lw_token token = {LW_TOKEN_END, lexer->where, start, 0};
    if (g_ascii_isdigit(*start) || (start[0] == '.' && g_ascii_isdigit(start[1]))) {
        end = scan_number(start, &token.kind);
    } else if (is_name_part(*start)) {
        token.kind = LW_TOKEN_NAME;
        while (is_name_part(*end))
            end++;
    } else if (*start == '"') {
        end = scan_string(start, &token.kind);
    } else if (*start) {
        end = scan_symbol(start, &token.kind);
    }
    token.length = (size_t)(end - start);
    move_to(lexer, end);
    return token;
}

bool lw_token_is(lw_token token, const char *text)
{
    return token.start[0] == text[0] && token.kind != LW_TOKEN_INVALID &&
           strncmp(token.start, text, token.length) == 0 && text[token.length] == '\0';
}

/* What to type instead of a character that word processors and papers put in. */
static const char *plain_form(gunichar character)
{
    static const struct {
        const char *typeset, *plain;
    } forms[] = {
        {"“”„‟«»″", "\""}, {"‘’′´", "'"}, {"−–—‐‑", "-"}, {"≤⩽", "<="}, {"≥⩾", ">="},
        {"≠", "!="},       {"→", "->"},   {"⇒", "=>"},    {"⇔", "<=>"}, {"∧", "&"},
        {"∨∣", "|"},       {"¬", "!"},    {"×·∗", "*"},   {"…", ".."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        if (g_utf8_strchr(forms[i].typeset, -1, character))
            return forms[i].plain;
    return NULL;
}

bool lw_token_reject(lw_token token, lw_error *err)
{
    if (lw_has_replacement_char(token.start, token.length))
        return lw_refuse_encoding(token.where, err);
    if (*token.start == '"')
        return lw_fail(err, token.where, "this quote is not closed by a plain \" on its line");
    if (*token.start == '/')
        return lw_fail(err, token.where, "there are no /* */ comments; begin each line with //");
    gunichar character = g_utf8_get_char_validated(token.start, (gssize)token.length);
    if (!g_unichar_validate(character))
        return lw_refuse_encoding(token.where, err);
    if (g_unichar_isspace(character))
        return lw_fail(err, token.where,
                       "this is a no-break or other special space (U+%04X); type a plain space",
                       character);
    if (!g_unichar_isgraph(character))
        return lw_fail(err, token.where, "there is an invisible character here (U+%04X); delete it",
                       character);
    char shown[8] = {0};
    g_unichar_to_utf8(character, shown);
    lw_fail(err, token.where, "the character %s (U+%04X) is allowed only in comments and quotes",
            shown, character);
    const char *plain = plain_form(character);
    return plain ? lw_error_append(err, "; type a plain %s instead", plain) : false;
}

static int compare_word(const void *word, const void *entry)
{
    return strcmp(word, *(const char *const *)entry);
}

bool lw_is_reserved(const char *name)
{
    /* clang-format off */
    static const char *const sorted[] = {
        "A", "C", "E", "F", "G", "I", "P", "Pmax", "Pmin", "R", "Rmax", "Rmin", "S", "U", "W", "X",
        "bool", "clock", "const", "ctmc", "double", "dtmc", "endinit", "endinvariant", "endmodule",
        "endrewards", "endsystem", "false", "filter", "formula", "func", "global", "init", "int",
        "invariant", "label", "max", "mdp", "min", "module", "nondeterministic", "prob",
        "probabilistic", "pta", "rate", "rewards", "stochastic", "system", "true",
    };
    /* clang-format on */
    return bsearch(name, sorted, G_N_ELEMENTS(sorted), sizeof *sorted, compare_word) != NULL;
}

#include "oracles/games/formats/spelling.h"

#include <glib.h>

#include "base/simd.h"
#include "language/parser/lexer.h"
#include "language/suggest.h"

#define REPLACEMENT_CHARACTER 0xFFFD

/* Whether it is all printable ASCII and blanks. The compiler vectorises this. */
LW_SIMD static bool is_plain(const char *text, size_t length)
{
    uint8_t least = UINT8_MAX, most = 0, past_blanks = UINT8_MAX;
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = (uint8_t)text[i], shifted = (uint8_t)(byte - ('\r' + 1));
        least = MIN(least, byte);
        most = MAX(most, byte);
        past_blanks = MIN(past_blanks, shifted);
    }
    return least >= '\t' && most <= '~' && past_blanks >= ' ' - ('\r' + 1);
}

static bool is_space_or_control(gunichar c)
{
    return g_unichar_isspace(c) || g_unichar_iscntrl(c) || g_unichar_type(c) == G_UNICODE_FORMAT;
}

static bool check_line(lw_source_text *source, lw_slice line, bool quotes, lw_error *err)
{
    bool quoted = false;
    for (const char *at = line.at, *next; at < line.end; at = next) {
        gunichar c = g_utf8_get_char_validated(at, line.end - at);
        next = g_unichar_validate(c) ? g_utf8_next_char(at) : at + 1;
        quoted ^= quotes && c == '"';
        if (quotes && !quoted && (c == '#' || (c == '/' && *next == '/')))
            break;
        if (!g_unichar_validate(c) || c == REPLACEMENT_CHARACTER ||
            (!quoted && !lw_is_blank(*at) && is_space_or_control(c)))
            return lw_token_reject((lw_token){LW_TOKEN_INVALID, lw_source_text_where(source, at),
                                              at, (size_t)(next - at)},
                                   err);
    }
    return true;
}

bool lw_check_characters(lw_source_text *source, bool quotes, lw_error *err)
{
    lw_slice rest = lw_slice_of(source->text);
    if (is_plain(rest.at, lw_slice_length(rest)))
        return true;
    for (lw_slice line; lw_slice_take_line(&rest, &line);)
        if (!is_plain(line.at, lw_slice_length(line)) && !check_line(source, line, quotes, err))
            return false;
    return true;
}

/* Beside spaces and controls: variation selectors, fillers, the blank of Braille, and quotes. */
static bool is_ignored(gunichar c)
{
    return is_space_or_control(c) || (c >= 0xFE00 && c <= 0xFE0F) ||
           (c >= 0xE0000 && c <= 0xE0FFF) || (c >= 0x180B && c <= 0x180F) ||
           g_utf8_strchr("\u034F\u115F\u1160\u17B4\u17B5\u2800\u3164\uFFA0\uFFFC“”„‟«»", -1, c);
}

static gunichar latin_form(gunichar c)
{
    /* Cyrillic, Greek, the dotless i, and punctuation from word processors. */
    static const char foreign[] = "авекмнорстухіјѕοı‐‒–—−∗‘’";
    static const char latin[] = "abekmhopctyxijsoi-----*''";
    const char *found = c < 0x80 ? NULL : g_utf8_strchr(foreign, -1, c);
    return found ? (gunichar)latin[g_utf8_pointer_to_offset(foreign, found)] : c;
}

char *lw_skeleton(lw_slice name)
{
    g_autofree char *valid = g_utf8_make_valid(name.at, (gssize)lw_slice_length(name));
    g_autofree char *decomposed = g_utf8_normalize(valid, -1, G_NORMALIZE_NFKD);
    g_autofree char *folded = g_utf8_casefold(decomposed, -1);
    g_autoptr(GString) kept = g_string_new(NULL);
    for (const char *at = folded; *at; at = g_utf8_next_char(at))
        if (!is_ignored(g_utf8_get_char(at)))
            g_string_append_unichar(kept, latin_form(g_utf8_get_char(at)));
    /* Quotes that are not the format's own. A prime, as in a', is part of a name. */
    if (kept->len > 2 && kept->str[0] == '\'' && kept->str[kept->len - 1] == '\'')
        g_string_erase(g_string_truncate(kept, kept->len - 1), 0, 1);
    return g_utf8_normalize(kept->str, -1, G_NORMALIZE_NFKD);
}

static void append_difference(lw_slice slice, const char *other, lw_error *err)
{
    g_autofree char *name = g_utf8_make_valid(slice.at, (gssize)lw_slice_length(slice));
    g_autofree char *lower = g_utf8_strdown(name, -1);
    g_autofree char *other_lower = g_utf8_strdown(other, -1);
    lw_error_append(err, " differs from '%.*s' only in ", LW_SLICE_ARGS(lw_slice_of(other)));
    if (g_str_equal(lower, other_lower)) {
        lw_error_append(err, "letter case");
        return;
    }
    const char *a = lower, *b = other_lower;
    for (; g_utf8_get_char(a) == g_utf8_get_char(b); b = g_utf8_next_char(b))
        a = g_utf8_next_char(a);
    gunichar own = g_utf8_get_char(a), others = g_utf8_get_char(b);
    lw_error_append(err, "characters that are invisible or look alike (U+%04X)",
                    is_ignored(own) && own         ? own
                    : is_ignored(others) && others ? others
                                                   : MAX(own, others));
}

void lw_spellings_clear(lw_spellings *spellings)
{
    lw_catalog_clear(&spellings->skeletons);
    lw_catalog_clear(&spellings->names);
}

static uint32_t add_in_scope(lw_context *context, lw_catalog *catalog, uint8_t scope, lw_slice text,
                             lw_error *err)
{
    g_autoptr(GString) item = g_string_new(NULL);
    g_string_append_c(item, (char)scope);
    g_string_append_len(item, text.at, (gssize)lw_slice_length(text));
    return lw_catalog_add(context, catalog, item->str, item->len, err);
}

bool lw_spellings_add(lw_context *context, lw_spellings *spellings, uint8_t scope, const char *what,
                      lw_slice name, lw_source_text *source, const char *at, lw_error *err)
{
    g_autofree char *skeleton = lw_skeleton(name);
    uint32_t first =
        add_in_scope(context, &spellings->skeletons, scope, lw_slice_of(skeleton), err);
    uint32_t own = add_in_scope(context, &spellings->names, scope, name, err);
    if (first == LW_NONE || own == LW_NONE)
        return false;
    if (own == first)
        return true;
    lw_fail(err, lw_source_text_where(source, at), "the %s '%.*s'", what, LW_SLICE_ARGS(name));
    append_difference(name, lw_catalog_name(&spellings->names, first) + 1, err);
    return lw_error_append(err, "; spell both the same way, or rename one");
}

void lw_suggest_spelling(const lw_catalog *names, lw_slice name, lw_error *err)
{
    enum { MOST_COMPARED = 10000 };
    size_t count = MIN(names->count, MOST_COMPARED);
    g_autofree const char **known = g_new(const char *, count);
    g_autofree char *skeleton = lw_skeleton(name);
    for (uint32_t i = 0; i < count; i++) {
        known[i] = lw_catalog_name(names, i);
        g_autofree char *other = lw_skeleton(lw_slice_of(known[i]));
        if (g_str_equal(skeleton, other)) {
            lw_error_append(err, ", which");
            append_difference(name, known[i], err);
            return;
        }
    }
    g_autofree char *wanted = g_strndup(name.at, lw_slice_length(name));
    lw_suggest(err, wanted, known, count);
}

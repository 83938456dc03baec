#include "reports/escape.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* XML allows neither control characters nor U+FFFE and U+FFFF. */
static bool is_printable(gunichar c)
{
    return !g_unichar_iscntrl(c) && c != 0xFFFE && c != 0xFFFF;
}

char *lw_text_plain(const char *text, size_t most)
{
    static const char ellipsis[] = "...";
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    bool cut = (size_t)g_utf8_strlen(valid, -1) > most;
    size_t left = cut ? most - strlen(ellipsis) : most;
    GString *plain = g_string_new(NULL);
    for (const char *at = valid; *at && left; at = g_utf8_next_char(at), left--) {
        gunichar c = g_utf8_get_char(at);
        g_string_append_unichar(plain, is_printable(c) ? c : ' ');
    }
    if (cut)
        g_string_append(plain, ellipsis);
    return g_string_free(plain, FALSE);
}

size_t lw_text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar c = g_utf8_get_char(text);
        width += g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
    }
    return width;
}

void lw_append_csv(GString *out, const char *text)
{
    char first = text[strspn(text, " ")];
    bool quoted = strpbrk(text, ",;\"\t\r\n");
    if (quoted)
        g_string_append_c(out, '"');
    if (first && strchr("=+-@\t\r'", first))
        g_string_append_c(out, '\'');
    for (; *text; text++) {
        if (*text == '"')
            g_string_append_c(out, '"');
        g_string_append_c(out, *text);
    }
    if (quoted)
        g_string_append_c(out, '"');
}

typedef struct {
    const char *from, *to;
} replacement;

/* `own` ends with an empty item, and adds to what C's string literals need. */
static void append_literal(GString *out, const char *text, const replacement *own)
{
    g_string_append_c(out, '"');
    while (*text) {
        const replacement *match = own;
        while (match->from && !g_str_has_prefix(text, match->from))
            match++;
        if (match->from) {
            g_string_append(out, match->to);
            text += strlen(match->from);
            continue;
        }
        if (strchr("\"\\\n", *text))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *text == '\n' ? 'n' : *text);
        text++;
    }
    g_string_append_c(out, '"');
}

/* A backtick would run a command, and @ expand a macro. gnuplot copies "&#" and "]]>" into SVG
 * unescaped, so an invisible word joiner parts them. */
static const replacement gnuplot_tic[] = {{"%", "%%"},        {"`", "\\140"},       {"@", "\\100"},
                                          {"&#", "&\u2060#"}, {"]]>", "]]\u2060>"}, {0}};

void lw_append_gnuplot(GString *out, const char *text)
{
    append_literal(out, text, gnuplot_tic + 1);
}

void lw_append_gnuplot_tic(GString *out, const char *text)
{
    append_literal(out, text, gnuplot_tic);
}

void lw_append_dot(GString *out, const char *text)
{
    append_literal(out, text, (const replacement[]){{"&", "&amp;"}, {0}});
}

void lw_append_line(GString *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *plain = lw_text_plain(text, SIZE_MAX);
    g_string_append_printf(out, "%s\n", plain);
}

void lw_append_markup(GString *out, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (size_t i = 0; lines[i]; i++) {
        g_autofree char *plain = lw_text_plain(lines[i], SIZE_MAX);
        g_autofree char *escaped = g_markup_escape_text(plain, -1);
        g_string_append_printf(out, "%s%s", i ? "\n" : "", escaped);
    }
}

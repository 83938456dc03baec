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

char *lw_text_plain_lines(const char *text, int most, size_t longest)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", most);
    for (char **line = lines; *line; line++) {
        g_autofree char *raw = *line;
        *line = lw_text_plain(raw, longest);
    }
    return g_strjoinv("\n", lines);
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

/* `own` has pairs of a text and its replacement, beyond what C's string literals need. */
static void append_literal(GString *out, const char *text, const char *const *own)
{
    g_autoptr(GString) escaped = g_string_new(text);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "\"", "\\\"", 0);
    g_string_replace(escaped, "\n", "\\n", 0);
    for (; *own; own += 2)
        g_string_replace(escaped, own[0], own[1], 0);
    g_string_append_printf(out, "\"%s\"", escaped->str);
}

/* A backtick would run a command, and @ expand a macro. gnuplot copies "&#" and "]]>" into SVG
 * unescaped, so an invisible word joiner parts them. */
static const char *const gnuplot_tic[] = {"%",  "%%",       "`",   "\\140",     "@", "\\100",
                                          "&#", "&\u2060#", "]]>", "]]\u2060>", NULL};

void lw_append_gnuplot(GString *out, const char *text)
{
    append_literal(out, text, gnuplot_tic + 2);
}

void lw_append_gnuplot_tic(GString *out, const char *text)
{
    append_literal(out, text, gnuplot_tic);
}

void lw_append_dot(GString *out, const char *text)
{
    append_literal(out, text, (const char *[]){"&", "&amp;", NULL});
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
    g_autofree char *plain = lw_text_plain_lines(text, -1, SIZE_MAX);
    g_autofree char *escaped = g_markup_escape_text(plain, -1);
    g_string_append(out, escaped);
}

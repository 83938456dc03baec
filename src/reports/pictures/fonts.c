#include "reports/pictures/fonts.h"

#include <string.h>

#define CHARACTER_COUNT 0x110000

/* Adds ranges such as "20-7e a0-17f 192". */
static void add_ranges(lw_set *characters, char *text)
{
    for (char *end;; text = end) {
        uint64_t first = g_ascii_strtoull(text, &end, 16);
        if (end == text)
            return;
        uint64_t last = *end == '-' ? g_ascii_strtoull(end + 1, &end, 16) : first;
        for (uint64_t c = first; c <= last && c < CHARACTER_COUNT; c++)
            lw_set_add(characters, c);
    }
}

/* Pango, which draws gnuplot's text, takes fonts of two formats. Without fc-list none is known. */
static lw_set *installed_characters(void)
{
    const char *argv[] = {"fc-list", "--format=%{fontformat}:%{charset}\n", NULL};
    lw_set *characters = g_new0(lw_set, CHARACTER_COUNT / 64);
    g_autofree char *listing = NULL;
    g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL,
                 NULL, &listing, NULL, NULL, NULL);
    for (char *rest = listing, *line; (line = strsep(&rest, "\n"));)
        if (g_str_has_prefix(line, "TrueType:") || g_str_has_prefix(line, "CFF:"))
            add_ranges(characters, strchr(line, ':') + 1);
    return characters;
}

char *lw_fonts_substitute(lw_set **characters, const char *text)
{
    GString *out = g_string_new(NULL);
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar c = g_utf8_get_char(text);
        if (c >= 0x80 && !*characters)
            *characters = installed_characters();
        if (c < 0x80 || lw_set_has(*characters, c))
            g_string_append_unichar(out, c);
        else if (g_unichar_isspace(c))
            g_string_append_c(out, ' ');
        else if (!g_unichar_iszerowidth(c))
            g_string_append(out, LW_MISSING_GLYPH);
    }
    return g_string_free(out, FALSE);
}

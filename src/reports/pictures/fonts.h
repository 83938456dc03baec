/* Which characters the installed fonts have. For one that they lack, gnuplot's PNG terminal draws a
 * box so large that it covers the picture. */
#pragma once

#include <glib.h>

#include "base/set.h"

#define LW_MISSING_GLYPH "\u25A1"

/* All zero is ready for use. Fontconfig is asked at the first character beyond ASCII. */
typedef struct {
    lw_set *characters;
} lw_fonts;

void lw_fonts_clear(lw_fonts *fonts);

/* UTF-8 `text` with LW_MISSING_GLYPH for each visible character that no font has. Release with
 * g_free. */
char *lw_fonts_substitute(lw_fonts *fonts, const char *text);

/* Which characters the installed fonts have. For one that they lack, gnuplot's PNG terminal draws a
 * box so large that it covers the picture. */
#pragma once

#include <glib.h>

#include "base/set.h"

#define LW_MISSING_GLYPH "\u25A1"

/* UTF-8 `text` with LW_MISSING_GLYPH for each visible character that no font has. `*characters` is
 * NULL until the first character beyond ASCII, when fontconfig is asked. Release both with g_free.
 */
char *lw_fonts_substitute(lw_set **characters, const char *text);

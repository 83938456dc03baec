/* Keeping users' text as text in the languages of other programs. */
#pragma once

#include <glib.h>

/* `text` as valid UTF-8 on one line, without control characters, and cut to `most` characters
 * with "..." at the end. Release with g_free. */
char *lw_text_plain(const char *text, size_t most);

/* The same for each of at most `most` lines, or with -1 of all. */
char *lw_text_plain_lines(const char *text, int most, size_t longest);

/* The columns that UTF-8 text takes in a terminal. */
size_t lw_text_width(const char *text);

/* Appends a line for a terminal. */
void lw_append_line(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends text for XML or HTML, inside an element or a quoted attribute. It keeps line breaks. */
void lw_append_markup(GString *out, const char *text);

/* Appends a CSV field. An apostrophe goes before text that a spreadsheet would take for a formula,
 * and before text that starts with an apostrophe, so that a reader can always drop one. */
void lw_append_csv(GString *out, const char *text);

/* These append a string literal, quotes included. They keep line breaks. A gnuplot script must
 * turn enhanced text off; tic labels are formats to gnuplot, and have a function of their own. */
void lw_append_gnuplot(GString *out, const char *text);
void lw_append_gnuplot_tic(GString *out, const char *text);
void lw_append_dot(GString *out, const char *text);

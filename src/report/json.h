/* Values that JSON has no direct form for. */
#ifndef LW_REPORT_JSON_H
#define LW_REPORT_JSON_H

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Bytes that are not UTF-8 become U+FFFD, and NULL becomes null. */
json_t *lw_json_text(const char *text);

/* An infinity becomes "inf" or "-inf", and NaN becomes null. */
json_t *lw_json_number(double value);

/* Appends `value`, indented and with a final newline, or else on one line. */
void lw_append_json(GString *out, const json_t *value, bool indented);

#endif

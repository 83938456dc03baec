#include "report/json.h"

#include <math.h>

json_t *lw_json_text(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *lw_json_number(double value)
{
    if (isinf(value))
        return json_string(value > 0 ? "inf" : "-inf");
    return isnan(value) ? json_null() : json_real(value);
}

static int append(const char *bytes, size_t length, void *out)
{
    g_string_append_len(out, bytes, (gssize)length);
    return 0;
}

void lw_append_json(GString *out, const json_t *value, bool indented)
{
    json_dump_callback(value, append, out, indented ? JSON_INDENT(2) : 0);
    if (indented)
        g_string_append_c(out, '\n');
}

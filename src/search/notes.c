#include "search/notes.h"

#include <string.h>

#include "base/context.h"

GString *lw_notes_write(const lw_open_study *study)
{
    g_autofree char *size = json_dumps(study->size, JSON_COMPACT);
    GString *notes = g_string_append_c(g_string_new(size), '\0');
    for (size_t i = 0; i < lw_context_warning_count(study->context); i++)
        g_string_append_printf(notes, "%s%c%s%c%s%c", lw_warning_kind(study->context, i), '\0',
                               lw_context_warning(study->context, i), '\0',
                               lw_warning_without_folder(study->context, i), '\0');
    return notes;
}

/* The string after `text`, or `end` if there is none. */
static const char *next_string(const char *text, const char *end)
{
    return text < end ? strchr(text, '\0') + 1 : end;
}

void lw_notes_read(lw_context *context, const char *notes, size_t length, json_t *size)
{
    const char *end = notes + length;
    if (!length || end[-1] != '\0')
        return;
    json_t *noted = json_loads(notes, 0, NULL);
    lw_size_merge(size, noted);
    json_decref(noted);
    for (const char *kind = next_string(notes, end); kind < end;) {
        const char *text = next_string(kind, end);
        const char *without_folder = next_string(text, end);
        if (without_folder == end || !g_str_has_suffix(text, without_folder))
            return;
        lw_warn_again(context, kind, text, without_folder);
        kind = next_string(without_folder, end);
    }
}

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

void lw_notes_read(lw_context *context, const char *notes, size_t length, json_t *size)
{
    json_t *noted = json_loads(notes, 0, NULL);
    lw_size_merge(size, noted);
    json_decref(noted);
    for (const char *kind = strchr(notes, '\0') + 1; kind < notes + length;) {
        const char *text = strchr(kind, '\0') + 1;
        const char *without_folder = strchr(text, '\0') + 1;
        lw_warn_again(context, kind, text, without_folder);
        kind = strchr(without_folder, '\0') + 1;
    }
}

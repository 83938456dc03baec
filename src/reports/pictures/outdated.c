#include "reports/pictures/outdated.h"

#include <string.h>

#include "reports/files/record.h"
#include "reports/pictures/figure.h"

#define PAGE "report.html"

static const struct {
    const char *script;
    lw_outdated kind;
} pictures[] = {
    {"hasse.dot", LW_OUTDATED_PICTURES}, {"surface.gp", LW_OUTDATED_PICTURES},
    {"curve.gp", LW_OUTDATED_PICTURES},  {"heatmap.gp", LW_OUTDATED_PICTURES},
    {"belief.gp", LW_OUTDATED_PICTURES}, {"regress.gp", LW_OUTDATED_COMPARISON},
};

/* NULL unless it is a plain file that can be read. Release with g_free. */
static char *read_text(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = NULL;
    bool read =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_get_contents(path, &text, NULL, NULL);
    return read ? g_steal_pointer(&text) : NULL;
}

static bool is_own_script(const char *folder, const char *script)
{
    g_autofree char *text = read_text(folder, script);
    return text && g_strstr_len(text, (gssize)strcspn(text, "\n"), LW_SCRIPT_SIGNATURE);
}

/* A page keeps the record of its study, so it is known exactly whether that has changed. */
static bool is_page_outdated(const lw_results *results, const char *folder)
{
    g_autofree char *text = read_text(folder, PAGE);
    const char *start = text ? strstr(text, LW_PAGE_DATA_TAG) : NULL;
    g_autoptr(json_t) data =
        start ? json_loads(start + strlen(LW_PAGE_DATA_TAG), JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    const json_t *old = json_object_get(data, "study");
    if (!json_object_get(old, "format") || !json_object_get(old, "axes"))
        return false;
    g_autoptr(json_t) now = lw_study_record(results);
    const char *key;
    json_t *value;
    json_object_foreach (now, key, value)
        if (g_str_equal(key, "model") ? !lw_json_agree(json_object_get(old, key), value, "digest")
                                      : !lw_json_agree(old, now, key))
            return true;
    return false;
}

void lw_remove_picture_on_commit(lw_folder *folder, const char *script)
{
    if (!is_own_script(lw_folder_path(folder), script))
        return;
    lw_folder_remove_on_commit(folder, script);
    static const char *const endings[] = {"dat", "png", "svg"};
    for (size_t i = g_str_has_suffix(script, ".gp") ? 0 : 1; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *name =
            g_strdup_printf("%.*s.%s", (int)strcspn(script, "."), script, endings[i]);
        lw_folder_remove_on_commit(folder, name);
    }
}

void lw_remove_outdated_on_commit(const lw_results *results, lw_folder *folder, unsigned kinds)
{
    for (size_t i = 0; i < G_N_ELEMENTS(pictures); i++)
        if (pictures[i].kind & kinds)
            lw_remove_picture_on_commit(folder, pictures[i].script);
    if (is_page_outdated(results, lw_folder_path(folder)))
        lw_folder_remove_on_commit(folder, PAGE);
}

bool lw_remove_outdated(const lw_results *results, const char *path, unsigned kinds, lw_error *err)
{
    bool any = is_page_outdated(results, path);
    for (size_t i = 0; i < G_N_ELEMENTS(pictures); i++)
        any |= pictures[i].kind & kinds && is_own_script(path, pictures[i].script);
    if (!any)
        return true;
    g_autoptr(lw_folder) folder = lw_folder_open(results->context, path, err);
    if (!folder)
        return false;
    lw_remove_outdated_on_commit(results, folder, kinds);
    return lw_folder_commit(folder, err);
}

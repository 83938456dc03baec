/* Explanations and drawings: the model's family supplies the content. */
#include "leeway/explain.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/floats.h"
#include "interfaces/api/study.h"
#include "interfaces/api/subject.h"
#include "reports/pictures/render.h"
#include "reports/terminal/exhibit.h"

typedef char *present_fn(const lw_family *family, const lw_subject *subject, lw_error *err);

static char *tell(const lw_family *family, const lw_subject *subject, lw_error *err)
{
    if (!family->explain) {
        lw_unsupported(err, LW_NOWHERE, "explaining a %s is not supported", family->name);
        return NULL;
    }
    g_auto(lw_story) story;
    lw_story_init(&story);
    if (subject->study && subject->study->lattice->axis_count) {
        g_autofree char *node = lw_lattice_describe(subject->study->lattice, subject->point);
        if (*node)
            lw_story_say(&story, "At %s:", node);
    }
    return family->explain(subject, &story, err) ? lw_story_text(&story) : NULL;
}

static char *draw(const lw_family *family, const lw_subject *subject, lw_error *err)
{
    if (!family->draw) {
        lw_unsupported(err, LW_NOWHERE, "drawing a %s is not supported", family->name);
        return NULL;
    }
    g_auto(lw_diagram) diagram;
    lw_diagram_init(&diagram);
    return family->draw(subject, &diagram, err) ? lw_diagram_dot(&diagram) : NULL;
}

static char *present_model(present_fn *present, lw_context *context, const lw_query *query,
                           bool model_only, lw_error *err)
{
    LW_DEFAULT_FLOATS(context);
    g_auto(lw_held_subject) held;
    if (!lw_hold_model(&held, context, query, err))
        return NULL;
    held.subject.model_only = model_only;
    return present(held.family, &held.subject, err);
}

static char *present_node(present_fn *present, lw_study *study, const char *at, bool model_only,
                          lw_error *err)
{
    LW_DEFAULT_FLOATS(study->context);
    g_auto(lw_held_subject) held;
    if (!lw_hold_node(&held, study, at, err))
        return NULL;
    held.subject.model_only = model_only;
    return present(held.family, &held.subject, err);
}

char *lw_model_explain(lw_context *context, const lw_query *query, lw_error *err)
{
    return present_model(tell, context, query, false, err);
}

char *lw_study_explain(lw_study *study, const char *at, lw_error *err)
{
    return present_node(tell, study, at, false, err);
}

char *lw_model_draw(lw_context *context, const lw_query *query, bool model_only, lw_error *err)
{
    return present_model(draw, context, query, model_only, err);
}

char *lw_study_draw(lw_study *study, const char *at, bool model_only, lw_error *err)
{
    return present_node(draw, study, at, model_only, err);
}

bool lw_drawing_check_path(const char *path, lw_error *err)
{
    static const char *const endings[] = {".svg", ".png", ".dot", ".gv", NULL};
    const char *ending = strrchr(path, '.');
    return (ending && g_strv_contains(endings, ending)) ||
           lw_fail(err, LW_NOWHERE, "'%s' must end in .svg, .png, .dot or .gv", path);
}

bool lw_drawing_save(lw_context *context, const char *source, const char *path, lw_error *err)
{
    if (g_str_has_suffix(path, ".dot") || g_str_has_suffix(path, ".gv"))
        return lw_file_write(path, source, strlen(source), err);
    if (!lw_drawing_check_path(path, err))
        return false;
    const char *script = "drawing.dot";
    g_autofree char *target = lw_file_target(path, err);
    if (!target)
        return false;
    g_autofree char *parent = g_path_get_dirname(target);
    g_autoptr(GString) text = g_string_new(source);
    g_autoptr(lw_folder) folder = lw_folder_open(context, parent, err);
    if (!folder || !lw_folder_append(folder, script, text, err) ||
        !lw_render(context, folder, &script, 1, err))
        return false;
    g_autofree char *staged =
        g_strconcat(lw_folder_staging(folder), "/drawing", strrchr(path, '.'), NULL);
    return rename(staged, target) == 0 ||
           lw_system_failure(err, "cannot write %s: %s", path, g_strerror(errno));
}

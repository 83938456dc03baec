#include "interfaces/api/subject.h"

#include "base/memory.h"
#include "interfaces/api/model.h"
#include "interfaces/api/study.h"
#include "oracles/explain/worst_case.h"

bool lw_hold_model(lw_held_subject *held, lw_context *context, const lw_query *query, lw_error *err)
{
    *held = (lw_held_subject){0};
    held->family = lw_model_read(context, query, &held->text, err);
    held->subject = (lw_subject){context, query, .text = held->text};
    return held->family != NULL;
}

/* Gives the open `forall` axes the values at which the node fares worst. */
static bool close_point(const lw_open_study *study, uint32_t *point, lw_error *err)
{
    bool open = false;
    for (uint32_t i = 0; i < study->lattice->axis_count; i++)
        open |= point[i] == LW_ANY_POSITION;
    LW_AUTO lw_worst_case *cases = open ? lw_worst_cases(study, point, 1, err) : NULL;
    if (cases)
        memcpy(point, cases[lw_worst_cases_binding(study, cases)].point, sizeof cases->point);
    return cases || !open;
}

bool lw_hold_node(lw_held_subject *held, lw_study *study, const char *at, lw_error *err)
{
    *held = (lw_held_subject){0};
    lw_open_study *file = study->file;
    if (!file)
        return lw_unsupported(err, LW_NOWHERE, "a study with the caller's oracle has no model");
    held->family = file->family;
    held->query.model = file->model_path;
    held->subject =
        (lw_subject){study->context, &held->query, file->model_text, file, .point = held->point};
    return lw_lattice_parse_point(study->lattice, at ? at : "", held->point, err) &&
           (file->family->takes_open_points || close_point(file, held->point, err));
}

void lw_held_subject_clear(lw_held_subject *held)
{
    lw_free(held->text);
}

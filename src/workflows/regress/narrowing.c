/* Ways of asking less that leave the text of every requirement as it was. */
#include "reports/files/record.h"
#include "reports/words.h"
#include "workflows/regress/comparison.h"

/* Whether the present axis has every value of the old one. Of a long axis the baseline has only
 * the ends and the size, so any change to those may have cost a value. Sets `*lost` if it knows
 * one. */
static bool keeps_values(const json_t *old, const lw_axis *axis, const char **lost)
{
    const json_t *values = json_object_get(old, "values");
    *lost = NULL;
    if (!values) {
        g_autoptr(json_t) now = lw_axis_record(axis, axis->ground);
        return lw_json_agree(old, now, "first") && lw_json_agree(old, now, "last") &&
               lw_json_agree(old, now, "size");
    }
    for (size_t i = 0; i < json_array_size(values); i++) {
        const char *text = json_string_value(json_array_get(values, i));
        uint32_t position;
        if (!lw_axis_find(axis, text, &position)) {
            *lost = text;
            return false;
        }
    }
    return true;
}

static const lw_axis *find_axis(const lw_lattice *lattice, const char *name)
{
    int index = lw_lattice_find(lattice, name);
    return index < 0 ? NULL : &lattice->axes[index];
}

static void compare_forall(lw_comparison *comparison, const json_t *old)
{
    const char *name = lw_json_string_at(old, "name"), *lost;
    const lw_axis *axis = find_axis(comparison->lattice, name);
    if (!axis || axis->role != LW_AXIS_FORALL)
        lw_comparison_add_sentence(comparison, LW_CHANGE_QUESTION, "%s is no longer a forall",
                                   name);
    else if (!keeps_values(old, axis, &lost))
        lw_comparison_add_sentence(comparison, LW_CHANGE_QUESTION,
                                   "the forall %s no longer covers %s", name,
                                   lost ? lost : "the same values");
}

/* Release with g_free. */
static char *describe_coordinates(json_t *at)
{
    GString *text = g_string_new(NULL);
    const char *name;
    json_t *value;
    json_object_foreach (at, name, value)
        g_string_append_printf(text, "%s%s=%s", text->len ? ", " : "", name,
                               json_is_string(value) ? json_string_value(value) : "?");
    return g_string_free(text, FALSE);
}

static bool lies_outside(const lw_lattice *lattice, json_t *at)
{
    const char *name;
    json_t *value;
    json_object_foreach (at, name, value) {
        const lw_axis *axis = find_axis(lattice, name);
        uint32_t position;
        if (axis && json_is_string(value) &&
            !lw_axis_find(axis, json_string_value(value), &position))
            return true;
    }
    return false;
}

/* A design must hold in every scenario that it leaves open. */
static void compare_scenarios(lw_comparison *comparison, const char *design, const json_t *at)
{
    size_t i;
    json_t *old;
    json_array_foreach (json_object_get(comparison->baseline.record, "axes"), i, old) {
        const char *name = lw_json_string_at(old, "name"), *lost = NULL;
        if (!g_str_equal(lw_json_string_at(old, "role"), "scenario") || json_object_get(at, name))
            continue;
        const lw_axis *axis = find_axis(comparison->lattice, name);
        if (!axis || !keeps_values(old, axis, &lost))
            lw_comparison_add_sentence(comparison, LW_CHANGE_QUESTION,
                                       "the design %s is no longer tried %s %s%s%s", design,
                                       lost ? "at" : "in every scenario of", name, lost ? "=" : "",
                                       lost ? lost : "");
    }
}

/* `owner` is the study or a design, on each side. */
static void compare_controllers(lw_comparison *comparison, const char *owner, const json_t *old,
                                const json_t *now, lw_change_kind if_new)
{
    old = json_object_get(old, "controller");
    now = json_object_get(now, "controller");
    const char *before = lw_json_string_at(old, "file"), *after = lw_json_string_at(now, "file");
    if (before && !after)
        lw_comparison_add_sentence(comparison, LW_CHANGE_QUESTION,
                                   "%s no longer has the controller %s", owner, before);
    else if (after && !before)
        lw_comparison_add_sentence(comparison, if_new, "%s now has the controller %s", owner,
                                   after);
    else if (!lw_json_agree(old, now, "digest"))
        lw_comparison_add_sentence(comparison, LW_CHANGE_QUESTION,
                                   "the controller %s of %s has changed", after, owner);
}

static void compare_design(lw_comparison *comparison, const json_t *old, const json_t *designs)
{
    const char *name = lw_json_string_at(old, "name");
    json_t *at = json_object_get(old, "at");
    const json_t *now = lw_json_named(designs, name);
    g_autofree char *before = describe_coordinates(at);
    g_autofree char *after = describe_coordinates(json_object_get(now, "at"));
    if (!now && !(comparison->partial && lies_outside(comparison->lattice, at)))
        lw_comparison_add_sentence(comparison, LW_CHANGE_QUESTION,
                                   "the design %s is gone; it was at %s", name, before);
    else if (now && !lw_json_agree(old, now, "at"))
        lw_comparison_add_sentence(comparison, LW_CHANGE_QUESTION,
                                   "the design %s has moved from %s to %s", name, before, after);
    else if (!comparison->partial)
        compare_scenarios(comparison, name, at);
    g_autofree char *owner = g_strconcat("the design ", name, NULL);
    if (now)
        compare_controllers(comparison, owner, old, now, LW_CHANGE_NOTE);
}

void lw_find_narrowings(lw_comparison *comparison, const json_t *now)
{
    const json_t *old = comparison->baseline.record;
    size_t i;
    json_t *each;
    compare_controllers(comparison, "the study", old, now, LW_CHANGE_QUESTION);
    json_array_foreach (json_object_get(old, "designs"), i, each)
        if (lw_json_string_at(each, "name"))
            compare_design(comparison, each, json_object_get(now, "designs"));
    json_array_foreach (json_object_get(old, "axes"), i, each)
        if (g_str_equal(lw_json_string_at(each, "role"), "forall"))
            compare_forall(comparison, each);
}

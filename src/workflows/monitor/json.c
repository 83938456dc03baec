#include "workflows/monitor/json.h"

#include <float.h>

#include "base/verdict.h"
#include "search/outcome.h"

static json_t *value_to_json(const lw_axis *axis, uint32_t position)
{
    lw_formatted buffer;
    const char *text = lw_axis_text(axis, position, &buffer);
    json_t *plain = axis->kind == LW_VALUES_NAMED ? NULL : json_loads(text, JSON_DECODE_ANY, NULL);
    /* Only text can stand for a name, a fraction or a long decimal. */
    if (plain && strlen(text) <= DBL_DIG)
        return plain;
    json_decref(plain);
    return lw_json_text(text);
}

json_t *lw_node_to_json(const lw_lattice *lattice, const uint32_t *point)
{
    if (!point)
        return json_null();
    json_t *object = json_object();
    for (uint32_t i = 0; i < lattice->axis_count; i++)
        if (lattice->axes[i].role != LW_AXIS_FORALL && point[i] != LW_ANY_POSITION)
            json_object_set_new(object, lattice->axes[i].name,
                                value_to_json(&lattice->axes[i], point[i]));
    return object;
}

char *lw_monitor_json_text(const json_t *value)
{
    return json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(DBL_DIG));
}

bool lw_node_from_json(const lw_lattice *lattice, json_t *object, uint32_t *point, lw_error *err)
{
    const char *name;
    json_t *value;
    json_object_foreach (object, name, value) {
        int axis = lw_lattice_expect(lattice, name, LW_NOWHERE, err);
        if (axis < 0)
            return false;
        g_autofree char *text = json_is_string(value) ? g_strdup(json_string_value(value))
                                                      : lw_monitor_json_text(value);
        point[axis] = LW_ANY_POSITION;
        if (!lw_lattice_set_coordinate(lattice, name, text, point, LW_NOWHERE, err))
            return false;
    }
    return true;
}

/* Where a better controller may exist than the one that was found, the margin that is certain. */
static double cautious_margin(const lw_outcome *outcome)
{
    return outcome->numeric && !outcome->precise ? lw_outcome_bounds(outcome).least
                                                 : lw_margin(outcome);
}

static json_t *standing_to_json(const lw_lattice *lattice, const lw_standing *standing)
{
    if (!standing->point)
        return json_null();
    const lw_outcome *expected = &standing->expected;
    return json_pack("{so ss so so sb so}", "node", lw_node_to_json(lattice, standing->point),
                     "verdict", lw_verdict_word(expected->verdict), "value",
                     lw_json_number(expected->numeric ? expected->value : NAN), "margin",
                     lw_json_number(lw_margin(expected)), "assured",
                     standing->cautious.verdict == LW_HOLDS, "cautious_margin",
                     lw_json_number(cautious_margin(&standing->cautious)));
}

void lw_decision_to_json(json_t *object, const lw_lattice *lattice, const lw_decision *decision)
{
    static const char *const actions[] = {
        [LW_DECISION_KEEP] = "keep", [LW_DECISION_SWITCH] = "switch", [LW_DECISION_STOP] = "stop"};
    json_t *estimates = json_object();
    for (size_t i = 0; i < decision->estimate_count; i++) {
        const lw_estimate *each = &decision->estimates[i];
        json_object_set_new(
            estimates, each->name,
            json_pack("{sf sf sf}", "value", each->value, "low", each->low, "high", each->high));
    }
    json_object_update_new(object,
                           json_pack("{ss so so so sb so}", "action", actions[decision->action],
                                     "in_force", lw_node_to_json(lattice, decision->in_force),
                                     "checked", standing_to_json(lattice, &decision->checked),
                                     "strongest", standing_to_json(lattice, &decision->strongest),
                                     "assumed", decision->assumed, "estimates", estimates));
    if (decision->controller)
        json_object_set_new(object, "controller", lw_json_text(decision->controller));
}

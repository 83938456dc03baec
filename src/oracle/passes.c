/* Finding the axes whose values one solve answers together: those that only set a requirement's
 * threshold, the upper bound of its path, or the starts. */
#include "lang/property.h"
#include "oracle/prism.h"

typedef struct {
    const lw_binding *binding;
    uint32_t costly; /* axes that need a solve per value */
    bool bounded;    /* some path is, so that `keep`s are solved side by side */
    uint32_t bounding;
    lw_trend trends[LW_MAX_AXES]; /* of the bounds */
} tally;

static void add_costly(tally *in, const lw_expr *expr)
{
    in->costly |= lw_binding_axes_of(in->binding, expr);
}

static void add_interval(tally *in, const lw_interval *interval)
{
    if (interval->low) {
        add_costly(in, interval->low);
        add_costly(in, interval->high);
        return;
    }
    uint32_t axes = lw_binding_axes_of(in->binding, interval->high);
    in->bounding |= axes;
    in->bounded |= interval->high != NULL;
    for (uint32_t axis = 0; axis < LW_MAX_AXES; axis++)
        if (axes >> axis & 1)
            in->trends[axis] |= lw_binding_trend(in->binding, interval->high, axis);
}

static void add_requirement(tally *in, const lw_expr *requirement)
{
    if (!requirement->details || !requirement->details->threshold) {
        add_costly(in, requirement);
        return;
    }
    const lw_expr *path = requirement->args[0];
    bool simple = path->op > LW_OP_NEXT;
    for (uint32_t i = 0; i < path->count; i++) {
        simple &= path->args[i]->type != LW_TYPE_PATH;
        add_costly(in, path->args[i]);
    }
    const lw_details *details = path->details;
    if (!simple ||
        details->reward_bound_count + (details->interval.low || details->interval.high) > 1)
        add_costly(in, path);
    else
        add_interval(in, details->reward_bound_count ? &details->reward_bounds[0].interval
                                                     : &details->interval);
}

void lw_prism_find_passes(lw_prism_study *prism)
{
    lw_lattice *lattice = prism->study->lattice;
    tally in = {.binding = prism->binding,
                .costly = prism->graph_axes | prism->weight_axes | prism->reward_axes};
    uint32_t starting = lw_binding_axes_of(prism->binding, prism->start), keeping = 0;
    for (uint32_t i = 0; i < LW_MAX_AXES; i++) {
        keeping |= lw_binding_axes_of(prism->binding, prism->keeps[i]);
        add_costly(&in, prism->enforces[i]);
    }
    for (uint32_t i = 0; i < lattice->requirement_count; i++)
        add_requirement(&in, prism->requirements[i]);
    prism->pass_axes = lw_lattice_all_axes(lattice) & ~(in.costly | starting | keeping);
    for (uint32_t i = 0; i < lattice->axis_count; i++) {
        lw_axis *axis = &lattice->axes[i];
        axis->one_pass = !((in.costly | keeping) >> i & 1);
        axis->in_lanes = in.bounded && (keeping & ~in.costly) >> i & 1;
        if (!(prism->pass_axes >> i & 1) || !(in.bounding >> i & 1) ||
            in.trends[i] == LW_TREND_UNKNOWN)
            continue;
        lw_axis by_value = lw_axis_by_value(axis);
        prism->bound_axes |= 1U << i;
        prism->furthest[i] =
            lw_axis_position(&by_value, in.trends[i] == LW_TREND_UP ? axis->size - 1 : 0);
        g_free(by_value.order);
    }
}

/* A search asks for few nodes, and might never come to one whose threshold or bound is out of
 * range. These move in one direction along a proved axis, so its two ends tell. The same mostly
 * goes for probabilities and rates. */
#include "language/property.h"
#include "oracles/prism/batch/visit.h"
#include "space/distribution.h"

/* One expression with more axes than this is left to the search. */
#define MAX_CORNER_AXES 12

static void move_to_corner(const lw_lattice *lattice, uint32_t axes, uint32_t weakest,
                           uint32_t *point)
{
    for (uint32_t i = 0; i < lattice->axis_count; i++) {
        const lw_axis *axis = &lattice->axes[i];
        if (axes >> i & 1)
            point[i] = lw_axis_position(axis, weakest >> i & 1 ? axis->size - 1 : 0);
    }
}

/* `interval` is NULL to look at the operator's threshold. */
static bool check_at(const lw_prism_study *prism, const lw_expr *requirement,
                     const lw_interval *interval, const uint32_t *point, lw_error *err)
{
    lw_constants *constants = lw_binding_constants(prism->binding, point, err);
    lw_number low, high;
    lw_number_init(&low);
    lw_number_init(&high);
    bool ok = constants && (interval ? lw_interval_ends(interval, constants, &low, &high, err)
                                     : lw_threshold_eval(requirement, constants, &low, err));
    lw_number_clear(&low);
    lw_number_clear(&high);
    lw_constants_free(constants);
    return ok;
}

static bool check_corners(const lw_prism_study *prism, const lw_expr *requirement,
                          const lw_interval *interval, lw_error *err)
{
    uint32_t axes = interval ? lw_binding_axes_of(prism->binding, interval->low) |
                                   lw_binding_axes_of(prism->binding, interval->high)
                             : lw_binding_axes_of(prism->binding, requirement->details->threshold);
    if (!axes || __builtin_popcount(axes) > MAX_CORNER_AXES)
        return true;
    uint32_t weakest = 0;
    do {
        uint32_t point[LW_MAX_AXES];
        move_to_corner(prism->study->lattice, UINT32_MAX, weakest, point);
        if (!check_at(prism, requirement, interval, point, err))
            return lw_prism_blame(prism, point, axes, err);
        weakest = (weakest - axes) & axes;
    } while (weakest);
    return true;
}

static bool check_path(const lw_prism_study *prism, const lw_expr *path, lw_error *err)
{
    const lw_details *details = path->type == LW_TYPE_PATH ? path->details : NULL;
    for (uint32_t i = 0; details && i < details->reward_bound_count; i++)
        if (!check_corners(prism, path, &details->reward_bounds[i].interval, err))
            return false;
    return !details || check_corners(prism, path, &details->interval, err);
}

bool lw_prism_check_extremes(const lw_prism_study *prism, lw_error *err)
{
    for (uint32_t i = 0; i < prism->conjuncts.count; i++) {
        const lw_expr *requirement = prism->conjuncts.items[i].expr;
        if (requirement->op >= LW_OP_PROBABILITY && requirement->op <= LW_OP_FORALL &&
            !(check_corners(prism, requirement, NULL, err) &&
              check_path(prism, requirement->args[0], err)))
            return false;
    }
    return true;
}

/* A weight that has become zero may put a bad distribution out of reach, so only a build can tell.
 */
static bool check_weights_at(const lw_prism_study *prism, const lw_space *space,
                             const uint32_t *point, lw_error *err)
{
    lw_constants *constants = lw_binding_constants(prism->binding, point, err);
    bool valid;
    bool ok = constants &&
              lw_parameters_accept(space->context, space->parameters, constants, &valid, err);
    if (ok && !valid) {
        lw_space *built = lw_space_build(space->context, prism->model, constants, NULL, err);
        ok = built != NULL;
        lw_space_free(built);
    }
    lw_constants_free(constants);
    return ok;
}

bool lw_prism_check_weights(const lw_prism_study *prism, const lw_space *space,
                            const uint32_t *point, lw_error *err)
{
    uint32_t axes = prism->weight_axes, weakest = 0, corner[LW_MAX_AXES];
    if (!axes || __builtin_popcount(axes) > MAX_CORNER_AXES)
        return true;
    memcpy(corner, point, prism->study->lattice->axis_count * sizeof *point);
    do {
        move_to_corner(prism->study->lattice, axes, weakest, corner);
        if (!check_weights_at(prism, space, corner, err))
            return lw_prism_blame(prism, corner, prism->graph_axes | axes, err);
        weakest = (weakest - axes) & axes;
    } while (weakest);
    return true;
}

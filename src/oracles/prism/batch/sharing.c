/* Finding the axes whose values one solve answers together: those that only set a requirement's
 * threshold, the end or the place of its window, or the starts; and the neighbours that can share a
 * pass.
 */
#include "language/property.h"
#include "oracles/prism/study.h"

/* A run takes one thread, so a study with fewer models than this is faster without. */
#define LEAST_MODELS_FOR_RUNS 128

typedef struct {
    const lw_binding *binding;
    uint32_t costly; /* axes that need a solve per value */
    bool bounded;    /* some path is, so that `keep`s are solved side by side */
    uint32_t bounding;
} tally;

static void add_costly(tally *in, const lw_expr *expr)
{
    in->costly |= lw_binding_axes_of(in->binding, expr);
}

/* Leaves `length` alone if the interval is wrong at that point. */
static void measure_interval(const tally *in, const lw_interval *interval, const uint32_t *point,
                             mpq_t length)
{
    lw_error ignored;
    lw_number low, high;
    lw_number_init(&low);
    lw_number_init(&high);
    lw_constants *constants = lw_binding_constants(in->binding, point, &ignored);
    if (constants && lw_interval_ends(interval, constants, &low, &high, &ignored))
        mpq_sub(length, high.value, low.value);
    lw_constants_free(constants);
    lw_number_clear(&low);
    lw_number_clear(&high);
}

/* Going by the axis's ends. A wrong guess costs only time. */
static bool changes_length(const tally *in, const lw_interval *interval, uint32_t axis)
{
    uint32_t point[LW_MAX_AXES] = {0};
    mpq_t first, last;
    mpq_inits(first, last, NULL);
    measure_interval(in, interval, point, first);
    point[axis] = in->binding->study->lattice->axes[axis].size - 1;
    measure_interval(in, interval, point, last);
    bool changes = !mpq_equal(first, last);
    mpq_clears(first, last, NULL);
    return changes;
}

/* Windows that open late share a pass if they have one length, or none has an end. */
static void add_late_interval(tally *in, const lw_interval *interval, bool of_reward)
{
    uint32_t axes = lw_binding_axes_of(in->binding, interval->low) |
                    lw_binding_axes_of(in->binding, interval->high);
    in->bounding |= axes;
    for (uint32_t i = 0; interval->high && i < LW_MAX_AXES; i++)
        if (axes >> i & 1 && (of_reward || changes_length(in, interval, i)))
            in->costly |= 1U << i;
}

static void add_interval(tally *in, const lw_interval *interval, bool of_reward)
{
    if (interval->low) {
        add_late_interval(in, interval, of_reward);
        return;
    }
    in->bounding |= lw_binding_axes_of(in->binding, interval->high);
    in->bounded |= interval->high != NULL;
}

static void add_requirement(tally *in, const lw_expr *requirement)
{
    if (!requirement->details || !requirement->details->threshold) {
        add_costly(in, requirement);
        return;
    }
    const lw_expr *path = requirement->args[0];
    add_costly(in, requirement->details->reward_number);
    bool simple = path->op > LW_OP_NEXT;
    for (uint32_t i = 0; i < path->count; i++) {
        simple &= path->args[i]->type != LW_TYPE_PATH;
        add_costly(in, path->args[i]);
    }
    const lw_details *details = path->details;
    if (!simple ||
        details->reward_bound_count + (details->interval.low || details->interval.high) > 1)
        add_costly(in, path);
    else if (details->reward_bound_count)
        add_interval(in, &details->reward_bounds[0].interval, true);
    else
        add_interval(in, &details->interval, false);
}

static lw_constants *neighbour_constants(const void *self, const uint32_t *point,
                                         lw_dimension variation, uint64_t index, lw_error *err)
{
    const lw_prism_study *prism = self;
    const lw_lattice *lattice = prism->study->lattice;
    uint32_t moved[LW_MAX_AXES];
    for (uint32_t i = 0; i < lattice->axis_count; i++) {
        moved[i] = point[i];
        if (prism->varied_axes[variation] >> i & 1) {
            moved[i] = index % lattice->axes[i].size;
            index /= lattice->axes[i].size;
        }
    }
    return lw_binding_constants(prism->binding, moved, err);
}

/* The axes that `expr` names itself. Through a const, two values might come to the same. */
static uint32_t named_axes(const lw_prism_study *prism, const lw_expr *expr)
{
    g_autofree bool *flags = g_new0(bool, prism->model->constant_count + 1);
    lw_expr_mentions(expr, NULL, flags);
    uint32_t axes = 0;
    for (uint32_t i = 0; i < prism->study->lattice->axis_count; i++)
        axes |= (uint32_t)flags[prism->binding->axis_constant[i]] << i;
    return axes;
}

static bool is_bounded(const lw_expr *path)
{
    const lw_details *details = path->details;
    return details &&
           (details->reward_bound_count || details->interval.low || details->interval.high);
}

/* Some of the axes whose values never share a pass of the requirement (lw_pass_key). */
static uint32_t parting_axes(const lw_prism_study *prism, const lw_expr *requirement)
{
    const lw_expr *path =
        requirement->details && requirement->details->threshold ? requirement->args[0] : NULL;
    if (!path || path->type != LW_TYPE_PATH || path->op <= LW_OP_NEXT)
        return 0;
    uint32_t axes = 0;
    for (uint32_t i = 0; i < path->count; i++)
        axes |= named_axes(prism, path->args[i]);
    if (is_bounded(path))
        return axes;
    for (uint32_t i = 0; i < LW_MAX_AXES; i++)
        axes |= named_axes(prism, prism->keeps[i]) | named_axes(prism, prism->enforces[i]);
    return axes;
}

/* A P or R of one temporal operator without a bound, other than the long run. */
static bool can_start_warm(const lw_expr *requirement)
{
    if (!requirement->details || !requirement->details->threshold)
        return false;
    const lw_expr *path = requirement->args[0];
    if (path->type != LW_TYPE_PATH || path->op <= LW_OP_NEXT || path->op == LW_OP_LONG_RUN)
        return false;
    return !is_bounded(path);
}

/* The longest weight axis, along which lw_prism_visit finds its models in order. */
static void find_run_axis(const lw_prism_study *prism)
{
    lw_lattice *lattice = prism->study->lattice;
    bool useful = false;
    for (uint32_t i = 0; i < lattice->requirement_count; i++)
        useful |= can_start_warm(prism->requirements[i]);
    useful &= lw_lattice_points_along(lattice, prism->graph_axes | prism->weight_axes) >=
              LEAST_MODELS_FOR_RUNS;
    lw_axis *longest = NULL;
    for (uint32_t i = 0; useful && i < lattice->axis_count; i++)
        if (prism->weight_axes >> i & 1 && (!longest || lattice->axes[i].size >= longest->size))
            longest = &lattice->axes[i];
    if (longest)
        longest->in_runs = true;
}

static void find_apart_axes(const lw_prism_study *prism)
{
    /* A trail tells the questions put to a model by their order, so a model stays whole. */
    uint32_t parting = lw_lattice_run_axes(prism->study->lattice) ? 0 : UINT32_MAX;
    for (uint32_t i = 0; i < prism->study->lattice->requirement_count; i++)
        parting &= parting_axes(prism, prism->requirements[i]);
    prism->study->apart_axes[0] = prism->graph_axes;
    prism->study->apart_axes[1] = prism->weight_axes | parting;
}

/* `elsewhere` has the axes that occur outside the requirements. */
static void find_threshold_axes(lw_prism_study *prism, uint32_t elsewhere)
{
    for (uint32_t i = 0; i < prism->study->lattice->requirement_count; i++) {
        const lw_expr *expr = prism->requirements[i];
        const lw_expr *threshold = expr->details ? expr->details->threshold : NULL;
        prism->threshold_axes |= lw_binding_axes_of(prism->binding, threshold);
        elsewhere |= threshold
                         ? lw_binding_axes_of(prism->binding, expr->args[0]) |
                               lw_binding_axes_of(prism->binding, expr->details->reward_number)
                         : lw_binding_axes_of(prism->binding, expr);
    }
    prism->echo_axes = prism->threshold_axes & ~elsewhere;
}

void lw_prism_find_passes(lw_prism_study *prism)
{
    lw_lattice *lattice = prism->study->lattice;
    tally in = {.binding = prism->binding,
                .costly = prism->graph_axes | prism->weight_axes | prism->reward_axes};
    uint32_t starting = lw_binding_axes_of(prism->binding, prism->start), keeping = 0,
             enforcing = 0;
    for (uint32_t i = 0; i < LW_MAX_AXES; i++) {
        keeping |= lw_binding_axes_of(prism->binding, prism->keeps[i]);
        enforcing |= lw_binding_axes_of(prism->binding, prism->enforces[i]);
    }
    for (uint32_t i = 0; i < lattice->requirement_count; i++)
        add_requirement(&in, prism->requirements[i]);
    uint32_t limiting = keeping | enforcing;
    prism->pass_axes = lw_lattice_all_axes(lattice) & ~(in.costly | starting | limiting);
    for (uint32_t i = 0; i < lattice->axis_count; i++) {
        lattice->axes[i].one_pass = !((in.costly | limiting) >> i & 1);
        lattice->axes[i].in_lanes = in.bounded && (keeping & ~(in.costly | enforcing)) >> i & 1;
    }

    find_threshold_axes(prism, in.costly | starting | limiting);
    find_run_axis(prism);
    find_apart_axes(prism);
    prism->varied_axes[LW_DIM_BOUND] = in.bounding & ~in.costly;
    prism->varied_axes[LW_DIM_START] = starting & ~in.costly;
    prism->varied_axes[LW_DIM_LIMITS] = limiting & ~in.costly;
    prism->neighbours = (lw_neighbours){.constants = neighbour_constants, .self = prism};
    for (int i = 0; i < LW_DIM_COUNT; i++)
        if (prism->varied_axes[i])
            prism->neighbours.counts[i] = lw_lattice_points_along(lattice, prism->varied_axes[i]);
}

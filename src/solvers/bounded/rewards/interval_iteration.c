#include "solvers/bounded/rewards/interval_iteration.h"

#include "base/methods.h"
#include "solvers/bellman.h"

enum { SWEEPS_PER_CHECK = 4 };

typedef struct {
    lw_mdp rows;
    const double *probability, *before;
    size_t upper;
    lw_pair *bounds;
    uint32_t first, count; /* of the slots */
    uint32_t first_target; /* the target of a zero-cost entry to the first of them */
    lw_pair outwards;
    double full, below_full;
    bool maximize;
} equations;

LW_INLINE lw_pair read_entry(const equations *eq, size_t entry)
{
    uint32_t target = eq->rows.target[entry], member = target - eq->first_target;
    return member < eq->count ? eq->bounds[member]
                              : (lw_pair){eq->before[target], eq->before[target + eq->upper]};
}

/* With `classifying`, the result is 0 or full only where that is exact. */
LW_INLINE lw_pair choice_value(const equations *eq, size_t choice, bool classifying)
{
    size_t e = eq->rows.first_entry[choice], end = eq->rows.first_entry[choice + 1];
    lw_pair least = read_entry(eq, e), most = least, sum = eq->probability[e] * least;
    if (++e == end)
        return least;
    for (; e < end; e++) {
        lw_pair value = read_entry(eq, e);
        least = lw_pair_min(least, value);
        most = lw_pair_max(most, value);
        sum += eq->probability[e] * value;
    }
    sum *= eq->outwards;
    if (!classifying)
        return sum;
    sum = (lw_pair){lw_avoid_underflow(sum[0]), lw_avoid_underflow(sum[1])};
    most = lw_pair_min(most, (lw_pair){eq->below_full, eq->below_full});
    return lw_pair_max(least, lw_pair_min(sum, most));
}

LW_INLINE lw_pair plain_value(const void *eq, uint32_t slot G_GNUC_UNUSED, uint32_t choice)
{
    return choice_value(eq, choice, false);
}

LW_INLINE lw_pair classified_value(const void *eq, uint32_t slot G_GNUC_UNUSED, uint32_t choice)
{
    return choice_value(eq, choice, true);
}

/* A Gauss-Seidel update that never widens the bounds. */
LW_INLINE lw_pair update(const equations *eq, uint32_t member, bool classifying)
{
    lw_bellman bellman = {eq->rows.first_choice, .maximize = eq->maximize};
    lw_pair best = classifying
                       ? lw_bellman_backup(bellman, eq->first + member, classified_value, eq, NULL)
                       : lw_bellman_backup(bellman, eq->first + member, plain_value, eq, NULL);
    lw_pair old = eq->bounds[member];
    return eq->bounds[member] = (lw_pair){lw_pair_max(best, old)[0], lw_pair_min(best, old)[1]};
}

/* Returns whether a lower bound left 0, or an upper bound left full. */
static bool classify(const equations *eq)
{
    bool changed = false;
    for (size_t i = 0; i < eq->count; i++) {
        lw_pair old = eq->bounds[i], value = update(eq, i, true);
        changed |=
            (value[0] == 0) != (old[0] == 0) || (value[1] == eq->full) != (old[1] == eq->full);
    }
    return changed;
}

/* Returns whether anything moved in the last sweep. Bounds that later epochs read must stay within
 * the range of their terms, or they would drift outwards and never reach a fixed point. */
LW_SIMD static bool narrow(const equations *shared)
{
    const equations eq = *shared; /* which the stores cannot alias */
    for (int sweep = 1; sweep < SWEEPS_PER_CHECK; sweep++)
        for (size_t i = 0; i < eq.count; i++)
            update(&eq, i, false);
    bool moved = false;
    for (size_t i = 0; i < eq.count; i++) {
        lw_pair old = eq.bounds[i], value = update(&eq, i, eq.upper > 0);
        moved |= (value[0] != old[0]) | (value[1] != old[1]);
    }
    return moved;
}

static double greatest_width(const equations *eq)
{
    double width = 0;
    for (size_t i = 0; i < eq->count; i++)
        if (eq->bounds[i][0] > 0)
            width = lw_greater(width, (eq->bounds[i][1] - eq->bounds[i][0]) / eq->bounds[i][0]);
    return width;
}

/* The first sweeps are Prob0 and Prob1: without MECs, a lower bound that stays 0 and an upper bound
 * that stays full are exact. Returns the sweeps, or LW_MOST_STAGE_SWEEPS if it gave up. */
static int iterate(const equations *eq, lw_stage_solver *solver)
{
    int sweeps = 0;
    while (++sweeps < LW_MOST_STAGE_SWEEPS && classify(eq)) {
    }
    for (size_t i = 0; i < eq->count; i++) {
        if (eq->bounds[i][0] == 0)
            eq->bounds[i][1] = 0;
        else if (eq->bounds[i][1] == eq->full)
            eq->bounds[i][0] = eq->full;
    }
    for (bool moved = true; sweeps < LW_MOST_STAGE_SWEEPS; sweeps += SWEEPS_PER_CHECK) {
        double width = greatest_width(eq);
        if (width <= solver->tolerance || !moved) {
            solver->widest = lw_greater(solver->widest, width);
            return sweeps;
        }
        moved = narrow(eq);
    }
    return LW_MOST_STAGE_SWEEPS;
}

/* From one epoch to the next, an SCC's values grow by no greater factor than those that it reads.
 * The factor may be infinite. */
static double most_growth(const equations *eq, const lw_stage_solver *solver)
{
    double growth = 1;
    for (size_t e = lw_first_entry_of(&eq->rows, eq->first),
                end = lw_first_entry_of(&eq->rows, eq->first + eq->count);
         e < end; e++) {
        if (eq->rows.target[e] - eq->first_target < eq->count)
            continue;
        double input = read_entry(eq, e)[1];
        if (input > solver->inputs[e])
            growth = lw_greater(growth, input / solver->inputs[e]);
        solver->inputs[e] = input;
    }
    return growth * (1 + solver->widest) * eq->outwards[1];
}

/* Values are monotone in the budget, so the epoch before bounds this one on one side. If epochs
 * keep only one bound it is that one, so that they can reach a fixed point. */
bool lw_solve_stage(lw_stage_solver *solver, lw_epoch_stage stage, const lw_step_arrays *arrays)
{
    const lw_subproblem *sub = solver->sub;
    const lw_epoch_model *model = solver->model;
    if (!lw_method_allowed(sub->context, LW_METHOD_INTERVAL_ITERATION))
        return false;
    lw_method_run run = lw_method_begin(sub->context, LW_METHOD_INTERVAL_ITERATION);
    double slack = lw_epoch_roundings(sub) * LW_ROUNDOFF;
    const equations eq = {.rows = model->csr.rows,
                          .probability = model->csr.probability,
                          .before = arrays->before,
                          .upper = solver->upper,
                          .bounds = (lw_pair *)solver->bounds,
                          .first = stage.first,
                          .count = stage.end - stage.first,
                          .first_target = model->reach * model->stride + stage.first,
                          .outwards = {1 - slack, 1 + slack},
                          .full = sub->full,
                          .below_full = sub->below_full,
                          .maximize = sub->pass->query->direction == LW_MAXIMIZE};
    bool grows = (sub->pass->query->measure == LW_BOUNDED_UNTIL) == !sub->pass->terminal;
    const double *last = &arrays->last[eq.first];
    double growth = grows && stage.cyclic ? most_growth(&eq, solver) : INFINITY;
    for (size_t i = 0; i < eq.count; i++) {
        double most = isinf(growth) ? sub->full : lw_lesser(growth * last[i + eq.upper], sub->full);
        eq.bounds[i] = grows ? (lw_pair){last[i], most} : (lw_pair){0, last[i + eq.upper]};
    }
    if (!stage.cyclic)
        classify(&eq);
    uint64_t sweeps = stage.cyclic ? iterate(&eq, solver) : 1;
    uint64_t effort = sweeps * (lw_first_entry_of(&eq.rows, stage.end) -
                                lw_first_entry_of(&eq.rows, stage.first));
    solver->effort += effort;
    lw_method_end(run, effort);
    if (sweeps == LW_MOST_STAGE_SWEEPS)
        return false;
    for (size_t i = 0, slot = eq.first; i < eq.count; i++, slot++) {
        double lower = eq.bounds[i][0], upper = lw_greater(lower, eq.bounds[i][1]);
        arrays->after[slot + eq.upper] = arrays->mirror[slot + eq.upper] = upper;
        if (grows || eq.upper)
            arrays->after[slot] = arrays->mirror[slot] = lower;
    }
    return true;
}

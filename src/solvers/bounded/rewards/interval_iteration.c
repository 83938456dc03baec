/* Each pair is a lower and an upper bound, and is rounded outwards. The first sweeps find the
 * values that are exactly 0 or full. The many after them need not watch for that. */
#include "solvers/bounded/rewards/interval_iteration.h"

#include "solvers/pair.h"

enum { SWEEPS_PER_CHECK = 4 };

typedef struct {
    lw_mdp rows;
    const double *chance, *before;
    size_t upper;
    lw_pair *bracket;
    uint32_t first, count; /* of the nodes */
    uint32_t first_target; /* by which the first of them is reached for free */
    lw_pair outwards;
    double full, below_full;
    bool maximize;
} cycle;

LW_INLINE lw_pair read_entry(const cycle *c, size_t entry)
{
    uint32_t target = c->rows.target[entry], member = target - c->first_target;
    return member < c->count ? c->bracket[member]
                             : (lw_pair){c->before[target], c->before[target + c->upper]};
}

LW_INLINE lw_pair weigh_choice(const cycle *c, size_t choice, bool classifying)
{
    size_t e = c->rows.first_entry[choice], end = c->rows.first_entry[choice + 1];
    lw_pair least = read_entry(c, e), most = least, sum = c->chance[e] * least;
    if (++e == end)
        return least;
    for (; e < end; e++) {
        lw_pair value = read_entry(c, e);
        least = lw_pair_min(least, value);
        most = lw_pair_max(most, value);
        sum += c->chance[e] * value;
    }
    sum *= c->outwards;
    if (!classifying)
        return sum;
    sum = (lw_pair){lw_avoid_underflow(sum[0]), lw_avoid_underflow(sum[1])};
    most = lw_pair_min(most, (lw_pair){c->below_full, c->below_full});
    return lw_pair_max(least, lw_pair_min(sum, most));
}

LW_INLINE lw_pair narrow_node(const cycle *c, size_t member, bool classifying)
{
    const uint32_t *choices = &c->rows.first_choice[c->first + member];
    size_t choice = choices[0], end = choices[1];
    lw_pair best = weigh_choice(c, choice, classifying), old = c->bracket[member];
    while (++choice < end) {
        lw_pair value = weigh_choice(c, choice, classifying);
        best = c->maximize ? lw_pair_max(best, value) : lw_pair_min(best, value);
    }
    return c->bracket[member] = (lw_pair){lw_pair_max(best, old)[0], lw_pair_min(best, old)[1]};
}

/* Returns whether a lower bound left 0, or an upper bound left full. */
static bool classify(const cycle *c)
{
    bool changed = false;
    for (size_t i = 0; i < c->count; i++) {
        lw_pair old = c->bracket[i], value = narrow_node(c, i, true);
        changed |= (value[0] == 0) != (old[0] == 0) || (value[1] == c->full) != (old[1] == c->full);
    }
    return changed;
}

/* Returns whether anything moved in the last sweep. Bounds that later layers read must stay within
 * the range of their terms, or they would drift outwards and never come to rest. */
LW_SIMD static bool narrow(const cycle *shared)
{
    const cycle c = *shared; /* which the stores cannot alias */
    for (int sweep = 1; sweep < SWEEPS_PER_CHECK; sweep++)
        for (size_t i = 0; i < c.count; i++)
            narrow_node(&c, i, false);
    bool moved = false;
    for (size_t i = 0; i < c.count; i++) {
        lw_pair old = c.bracket[i], value = narrow_node(&c, i, c.upper > 0);
        moved |= (value[0] != old[0]) | (value[1] != old[1]);
    }
    return moved;
}

static double greatest_width(const cycle *c)
{
    double width = 0;
    for (size_t i = 0; i < c->count; i++)
        if (c->bracket[i][0] > 0)
            width = lw_greater(width, (c->bracket[i][1] - c->bracket[i][0]) / c->bracket[i][0]);
    return width;
}

/* Without end components, a lower bound that stays 0 and an upper bound that stays full are exact.
 */
static bool close_in(const cycle *c, lw_stage_solver *solver)
{
    int sweeps = 0;
    while (++sweeps < LW_MOST_STAGE_SWEEPS && classify(c)) {
    }
    for (size_t i = 0; i < c->count; i++) {
        if (c->bracket[i][0] == 0)
            c->bracket[i][1] = 0;
        else if (c->bracket[i][1] == c->full)
            c->bracket[i][0] = c->full;
    }
    for (bool moved = true; sweeps < LW_MOST_STAGE_SWEEPS; sweeps += SWEEPS_PER_CHECK) {
        double width = greatest_width(c);
        if (width <= solver->tolerance || !moved) {
            solver->worst = lw_greater(solver->worst, width);
            return true;
        }
        moved = narrow(c);
    }
    return false;
}

/* A cycle's values grow by no greater factor than what it reads. That may be infinite. */
static double most_growth(const cycle *c, const lw_stage_solver *solver)
{
    double growth = 1;
    for (size_t e = lw_first_entry_of(&c->rows, c->first),
                end = lw_first_entry_of(&c->rows, c->first + c->count);
         e < end; e++) {
        if (c->rows.target[e] - c->first_target < c->count)
            continue;
        double input = read_entry(c, e)[1];
        if (input > solver->inputs[e])
            growth = lw_greater(growth, input / solver->inputs[e]);
        solver->inputs[e] = input;
    }
    return growth * (1 + solver->worst) * c->outwards[1];
}

/* The layer before bounds this one on one side. If only one side is kept it is that one, so that
 * values come to rest. */
bool lw_solve_stage(lw_stage_solver *solver, lw_epoch_stage stage, const lw_step_arrays *arrays)
{
    const lw_subproblem *part = solver->part;
    const lw_epoch_model *circuit = solver->circuit;
    double slack = lw_epoch_roundings(part) * LW_ROUNDOFF;
    const cycle c = {.rows = circuit->slab.rows,
                     .chance = circuit->slab.chance,
                     .before = arrays->before,
                     .upper = solver->upper,
                     .bracket = (lw_pair *)solver->bracket,
                     .first = stage.first,
                     .count = stage.end - stage.first,
                     .first_target = circuit->reach * circuit->stride + stage.first,
                     .outwards = {1 - slack, 1 + slack},
                     .full = part->full,
                     .below_full = part->below_full,
                     .maximize = part->phase->query->direction == LW_MAXIMIZE};
    bool grows = (part->phase->query->measure == LW_BOUNDED_UNTIL) == !part->phase->terminal;
    const double *last = &arrays->last[c.first];
    double growth = grows && stage.cyclic ? most_growth(&c, solver) : INFINITY;
    for (size_t i = 0; i < c.count; i++) {
        double most =
            isinf(growth) ? part->full : lw_lesser(growth * last[i + c.upper], part->full);
        c.bracket[i] = grows ? (lw_pair){last[i], most} : (lw_pair){0, last[i + c.upper]};
    }
    if (!stage.cyclic)
        classify(&c);
    else if (!close_in(&c, solver))
        return false;
    for (size_t i = 0, node = c.first; i < c.count; i++, node++) {
        double lower = c.bracket[i][0], upper = lw_greater(lower, c.bracket[i][1]);
        arrays->after[node + c.upper] = arrays->mirror[node + c.upper] = upper;
        if (grows || c.upper)
            arrays->after[node] = arrays->mirror[node] = lower;
    }
    return true;
}

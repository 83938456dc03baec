#include "solve/bounded/cycle.h"

#include "solve/pair.h"

/* Each pair is a lower and an upper bound, and is rounded outwards. */
typedef struct {
    const lw_subproblem *part;
    const lw_slab *slab;
    const double *before;
    lw_pair *bracket;
    uint32_t first, count; /* of the nodes */
    uint32_t first_target; /* by which the first of them is reached for free */
    lw_pair outwards;
} cycle;

typedef struct {
    bool moved, changed_class;
    double width; /* the greatest, relative */
} sweep_outcome;

LW_INLINE lw_pair read_entry(const cycle *c, uint32_t entry)
{
    uint32_t target = c->slab->rows.target[entry], member = target - c->first_target;
    return member < c->count ? c->bracket[member] : (lw_pair){c->before[target], c->before[target]};
}

LW_INLINE lw_pair weigh_choice(const cycle *c, uint32_t choice)
{
    uint32_t first = c->slab->rows.first_entry[choice], end = c->slab->rows.first_entry[choice + 1];
    lw_pair least = read_entry(c, first), most = least, sum = {0, 0};
    if (first + 1 == end)
        return least;
    for (uint32_t e = first; e < end; e++) {
        lw_pair value = read_entry(c, e);
        least = lw_pair_min(least, value);
        most = lw_pair_max(most, value);
        sum += c->slab->chance[e] * value;
    }
    sum *= c->outwards;
    most = lw_pair_min(most, (lw_pair){c->part->below_full, c->part->below_full});
    return lw_pair_max(least, lw_pair_min((lw_pair){lw_raised(sum[0]), lw_raised(sum[1])}, most));
}

LW_INLINE lw_pair weigh_node(const cycle *c, uint32_t node)
{
    bool maximize = c->part->phase->query->direction == LW_MAXIMIZE;
    uint32_t choice = c->slab->rows.first_choice[node], end = c->slab->rows.first_choice[node + 1];
    lw_pair best = weigh_choice(c, choice);
    while (++choice < end) {
        lw_pair value = weigh_choice(c, choice);
        best = maximize ? lw_pair_max(best, value) : lw_pair_min(best, value);
    }
    return best;
}

static sweep_outcome sweep(const cycle *c)
{
    double full = c->part->full;
    sweep_outcome outcome = {0};
    for (uint32_t i = 0; i < c->count; i++) {
        lw_pair old = c->bracket[i], value = weigh_node(c, c->first + i);
        double lower = lw_greater(value[0], old[0]), upper = lw_lesser(value[1], old[1]);
        c->bracket[i] = (lw_pair){lower, upper};
        outcome.moved |= (lower != old[0]) | (upper != old[1]);
        outcome.changed_class |=
            (lower == 0) != (old[0] == 0) || (upper == full) != (old[1] == full);
        if (lower > 0 && upper < full)
            outcome.width = lw_greater(outcome.width, (upper - lower) / lower);
    }
    return outcome;
}

/* The layer before bounds this one on one side. Without end components, a lower bound that stays 0
 * and an upper bound that stays full are exact. */
bool lw_cycle_solve(lw_cycle_solver *solver, lw_circuit_stage stage, const lw_step_arrays *arrays)
{
    const lw_subproblem *part = solver->part;
    const lw_circuit *circuit = solver->circuit;
    double slack = lw_circuit_operations(part) * LW_ROUNDOFF;
    const cycle c = {.part = part,
                     .slab = &circuit->slab,
                     .before = arrays->before,
                     .bracket = (lw_pair *)solver->bracket,
                     .first = stage.first,
                     .count = stage.end - stage.first,
                     .first_target = circuit->reach * circuit->stride + stage.first,
                     .outwards = {1 - slack, 1 + slack}};
    bool grows = (part->phase->query->measure == LW_BOUNDED_UNTIL) == !part->phase->terminal;
    for (uint32_t i = 0; i < c.count; i++) {
        double last = arrays->last[c.first + i];
        c.bracket[i] = grows ? (lw_pair){last, part->full} : (lw_pair){0, last};
    }
    int sweeps = 0;
    while (++sweeps < LW_MOST_SWEEPS && sweep(&c).changed_class) {
    }
    for (uint32_t i = 0; i < c.count; i++) {
        if (c.bracket[i][0] == 0)
            c.bracket[i][1] = 0;
        else if (c.bracket[i][1] == part->full)
            c.bracket[i][0] = part->full;
    }
    sweep_outcome outcome = {.moved = true, .width = INFINITY};
    while (outcome.moved && outcome.width > solver->tolerance && ++sweeps < LW_MOST_SWEEPS)
        outcome = sweep(&c);
    if (sweeps >= LW_MOST_SWEEPS)
        return false;
    solver->worst = lw_greater(solver->worst, outcome.width);
    for (uint32_t i = 0; i < c.count; i++)
        arrays->after[c.first + i] = arrays->mirror[c.first + i] = c.bracket[i][!grows];
    return true;
}

/* Elimination never subtracts: it divides each equation by the sum of what is left of it
 * (Grassmann, Taksar and Heyman, 1985). By the matrix-tree theorem each value is a quotient of sums
 * of products that take one number from each equation. So changing one equation by a relative e
 * changes no value by more than about 2e, however long the runs are (O'Cinneide, 1993). Adding that
 * up over all roundings bounds the error. */
#include "solve/unbounded/elimination.h"

#include <string.h>

void lw_elimination_clear(lw_elimination *elimination)
{
    lw_pattern_clear(&elimination->pattern);
    lw_free(elimination->value);
    lw_free(elimination->time);
    lw_free(elimination->leak);
    lw_free(elimination->chance);
    lw_free(elimination->row);
    *elimination = (lw_elimination){0};
}

bool lw_elimination_reserve(lw_elimination *elimination, const lw_block *block, bool timed,
                            lw_error *err)
{
    if (!timed) {
        lw_free(elimination->time);
        elimination->time = NULL;
    }
    return LW_RESERVE(block->context, elimination->value, block->node_count, err) &&
           (!timed || LW_RESERVE(block->context, elimination->time, block->node_count, err));
}

static void start_equation(const lw_elimination *e, const lw_block *block, uint32_t node,
                           uint32_t hub, double extra_leak)
{
    uint32_t choice = block->policy[node];
    e->leak[node] = lw_wide_of((long double)block->leak[choice] + extra_leak);
    LW_FOREACH_ENTRY (entry, block, choice) {
        uint32_t target = block->target[entry];
        lw_wide *sum = target == hub ? &e->leak[node] : &e->row[target];
        *sum = lw_wide_add(*sum, lw_wide_of(block->chance[entry]));
    }
}

/* Leaves only later targets in the equation of `node`. Returns how many roundings that takes. */
static uint64_t reduce(const lw_elimination *e, uint32_t node)
{
    lw_wide *row = e->row;
    uint64_t roundings = 0;
    lw_targets earlier = lw_pattern_earlier(&e->pattern, node);
    for (uint32_t i = 0; i < earlier.count; i++) {
        uint32_t pivot = earlier.nodes[i];
        lw_wide share = row[pivot];
        row[pivot] = (lw_wide){0};
        e->value[node] = lw_wide_add_product(e->value[node], share, e->value[pivot]);
        if (e->time)
            e->time[node] = lw_wide_add_product(e->time[node], share, e->time[pivot]);
        e->leak[node] = lw_wide_add_product(e->leak[node], share, e->leak[pivot]);
        lw_targets next = lw_pattern_later(&e->pattern, pivot);
        const lw_wide *chance = e->chance + next.first;
        for (uint32_t k = 0; k < next.count; k++)
            row[next.nodes[k]] = lw_wide_add_product(row[next.nodes[k]], share, chance[k]);
        roundings += next.count + 4;
    }
    row[node] = (lw_wide){0};
    return roundings;
}

/* Returns false if the node is never left. */
static bool normalize(const lw_elimination *e, uint32_t node)
{
    lw_targets later = lw_pattern_later(&e->pattern, node);
    lw_wide total = e->leak[node];
    for (uint32_t k = 0; k < later.count; k++)
        total = lw_wide_add(total, e->row[later.nodes[k]]);
    if (total.digits == 0)
        return false;
    for (uint32_t k = 0; k < later.count; k++) {
        e->chance[later.first + k] = lw_wide_divide(e->row[later.nodes[k]], total);
        e->row[later.nodes[k]] = (lw_wide){0};
    }
    e->value[node] = lw_wide_divide(e->value[node], total);
    if (e->time)
        e->time[node] = lw_wide_divide(e->time[node], total);
    e->leak[node] = lw_wide_divide(e->leak[node], total);
    return true;
}

static void substitute(const lw_elimination *e, lw_wide *totals, uint32_t size)
{
    for (uint32_t i = size; i-- > 0;) {
        uint32_t node = e->pattern.order[i];
        lw_targets later = lw_pattern_later(&e->pattern, node);
        for (uint32_t k = 0; k < later.count; k++)
            totals[node] = lw_wide_add_product(totals[node], e->chance[later.first + k],
                                               totals[later.nodes[k]]);
    }
}

lw_attempt lw_eliminate(lw_elimination *elimination, const lw_block *block, uint32_t hub,
                        double extra_leak, lw_error *err)
{
    const lw_pattern *pattern = &elimination->pattern;
    if (!LW_RESERVE(block->context, elimination->leak, block->node_count, err) ||
        !LW_RESERVE(block->context, elimination->row, block->node_count, err) ||
        !LW_RESERVE(block->context, elimination->chance, pattern->later_count, err))
        return LW_ATTEMPT_FAILED;
    memset(elimination->row, 0, block->node_count * sizeof *elimination->row);
    uint64_t roundings =
        block->entry_count + 2 * (uint64_t)pattern->later_count + 4 * (uint64_t)block->node_count;
    for (uint32_t i = 0; i < block->node_count; i++) {
        if (!lw_keep_going(block->context, err))
            return LW_ATTEMPT_FAILED;
        start_equation(elimination, block, pattern->order[i], hub, extra_leak);
        roundings += reduce(elimination, pattern->order[i]);
        if (!normalize(elimination, pattern->order[i]))
            return LW_ATTEMPT_IMPRECISE;
    }
    substitute(elimination, elimination->value, block->node_count);
    if (elimination->time)
        substitute(elimination, elimination->time, block->node_count);
    elimination->error = lw_elimination_error(block, (double)roundings * (double)LDBL_EPSILON);
    return LW_ATTEMPT_SOLVED;
}

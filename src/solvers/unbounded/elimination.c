/* GTH elimination (Grassmann, Taksar and Heyman, 1985). It never subtracts: it divides each
 * equation by the sum of what is left of it.
 *
 * By the matrix-tree theorem each value is a quotient of sums of products that take one number from
 * each equation. So changing one equation by a relative e changes no value by more than about 2e,
 * however long the runs are (O'Cinneide, 1993). Adding that up over all roundings bounds the error.
 */
#include "solvers/unbounded/elimination.h"

#include <glib.h>

#define MOST_CANCELLATION 1e3

typedef struct {
    lw_linear_system *system;
    const lw_pattern *pattern;
    lw_wide *leak;        /* per node, of the reduced equation */
    lw_wide *chance;      /* of each later target */
    lw_wide *row;         /* the equation that is being reduced, by target */
    lw_totals *steps;     /* per node, of the reduced equation; only for `net` */
    long double *chances; /* of one such equation */
} solver;

static void start_equation(const solver *s, uint32_t node)
{
    const lw_block *block = s->system->block;
    uint32_t choice = block->policy[node];
    s->leak[node] = lw_wide_of(block->leak[choice]);
    LW_FOREACH_ENTRY (entry, block, choice) {
        uint32_t target = block->target[entry];
        lw_wide *sum = target == s->system->reference ? &s->leak[node] : &s->row[target];
        *sum = lw_wide_add(*sum, lw_wide_of(block->chance[entry]));
    }
}

static void add_totals(const solver *s, uint32_t node, lw_wide share, uint32_t other)
{
    lw_totals *sums = &s->system->totals[node], terms = s->system->totals[other];
    sums->reward = lw_wide_add_product(sums->reward, share, terms.reward);
    if (terms.time.digits != 0)
        sums->time = lw_wide_add_product(sums->time, share, terms.time);
}

/* Leaves only later targets in the equation of `node`. Returns how many roundings that takes. */
static uint64_t reduce(const solver *s, uint32_t node)
{
    lw_wide *row = s->row;
    uint64_t roundings = 0;
    lw_targets earlier = lw_pattern_earlier(s->pattern, node);
    for (uint32_t i = 0; i < earlier.count; i++) {
        uint32_t pivot = earlier.nodes[i];
        lw_wide share = row[pivot];
        row[pivot] = (lw_wide){0};
        add_totals(s, node, share, pivot);
        s->leak[node] = lw_wide_add_product(s->leak[node], share, s->leak[pivot]);
        lw_targets next = lw_pattern_later(s->pattern, pivot);
        const lw_wide *chance = s->chance + next.first;
        for (uint32_t k = 0; k < next.count; k++)
            row[next.nodes[k]] = lw_wide_add_product(row[next.nodes[k]], share, chance[k]);
        roundings += next.count + 4;
    }
    row[node] = (lw_wide){0};
    return roundings;
}

/* Returns false if the node is never left. */
static bool normalize(const solver *s, uint32_t node)
{
    lw_targets later = lw_pattern_later(s->pattern, node);
    lw_wide total = s->leak[node];
    lw_totals *totals = &s->system->totals[node];
    for (uint32_t k = 0; k < later.count; k++)
        total = lw_wide_add(total, s->row[later.nodes[k]]);
    if (total.digits == 0)
        return false;
    for (uint32_t k = 0; k < later.count; k++) {
        s->chance[later.first + k] = lw_wide_divide(s->row[later.nodes[k]], total);
        s->row[later.nodes[k]] = (lw_wide){0};
    }
    *totals =
        (lw_totals){lw_wide_divide(totals->reward, total), lw_wide_divide(totals->time, total)};
    s->leak[node] = lw_wide_divide(s->leak[node], total);
    if (s->system->net)
        s->steps[node] = *totals;
    return true;
}

static void substitute(const solver *s, uint32_t node)
{
    lw_targets later = lw_pattern_later(s->pattern, node);
    for (uint32_t k = 0; k < later.count; k++)
        add_totals(s, node, s->chance[later.first + k], later.nodes[k]);
}

/* A node's value is that of its likeliest target, plus an offset that is computed from differences.
 * Rounded values give those, unless most of their digits cancel. */
void lw_linear_system_substitute(const lw_linear_system *system,
                                 const lw_reduced_equation *equation)
{
    const lw_reduced_equation e = *equation;
    const long double *rounded = system->net->rounded;
    long double loss = system->mean * e.time, likeliest = e.leak;
    long double size = fabsl(e.reward) + fabsl(loss);
    uint32_t base = e.node;
    for (uint32_t k = 0; k < e.count; k++) {
        size += e.chances[k] * system->size[e.targets[k]];
        if (e.chances[k] > likeliest) {
            likeliest = e.chances[k];
            base = e.targets[k];
        }
    }
    long double from = base == e.node ? 0 : rounded[base];
    long double own = e.reward - loss - e.leak * from, offset = own, spread = fabsl(own);
    for (uint32_t k = 0; k < e.count; k++) {
        long double term = e.chances[k] * (rounded[e.targets[k]] - from);
        offset += term;
        spread += fabsl(term);
    }
    if (spread * MOST_CANCELLATION < fabsl(from)) {
        offset = own;
        for (uint32_t k = 0; k < e.count; k++)
            if (e.chances[k] > 0 && e.targets[k] != base)
                offset +=
                    e.chances[k] * lw_precise_vector_difference(system->net, e.targets[k], base);
    }
    lw_precise_vector_set(system->net, e.node, base, offset);
    system->size[e.node] = size;
}

static void substitute_net(const solver *s, uint32_t node)
{
    lw_targets later = lw_pattern_later(s->pattern, node);
    for (uint32_t k = 0; k < later.count; k++)
        s->chances[k] = lw_wide_value(s->chance[later.first + k]);
    lw_linear_system_substitute(
        s->system, &(lw_reduced_equation){
                       node, later.count, later.nodes, s->chances, lw_wide_value(s->leak[node]),
                       lw_wide_value(s->steps[node].reward), lw_wide_value(s->steps[node].time)});
}

void lw_linear_system_find_mean(lw_linear_system *system)
{
    system->mean = 0;
    if (system->reference == LW_NONE)
        return;
    lw_totals cycle = system->totals[system->reference];
    system->mean = lw_wide_value(lw_wide_divide(cycle.reward, cycle.time));
}

static lw_attempt solve(const solver *s, lw_error *err)
{
    const lw_block *block = s->system->block;
    const uint32_t *order = s->pattern->order;
    uint64_t roundings = block->entry_count + 2 * (uint64_t)s->pattern->later_count +
                         4 * (uint64_t)block->node_count;
    for (uint32_t i = 0; i < block->node_count; i++) {
        if (!lw_keep_going(block->context, err))
            return LW_ATTEMPT_FAILED;
        start_equation(s, order[i]);
        roundings += reduce(s, order[i]);
        if (!normalize(s, order[i]))
            return LW_ATTEMPT_IMPRECISE;
    }
    for (uint32_t i = block->node_count; i-- > 0;)
        substitute(s, order[i]);
    lw_linear_system_find_mean(s->system);
    for (uint32_t i = block->node_count; s->system->net && i-- > 0;)
        substitute_net(s, order[i]);
    s->system->error = lw_perturbation_bound(block, (double)roundings * (double)LDBL_EPSILON);
    return LW_ATTEMPT_SOLVED;
}

lw_attempt lw_eliminate(lw_linear_system *system, const lw_pattern *pattern, lw_error *err)
{
    lw_context *context = system->block->context;
    size_t size = system->block->node_count, net_size = system->net ? size : 0;
    solver s = {.system = system, .pattern = pattern};
    bool ready = LW_RESERVE(context, s.leak, size, err) && LW_RESERVE(context, s.row, size, err) &&
                 LW_RESERVE(context, s.chance, pattern->later_count, err) &&
                 LW_RESERVE(context, s.steps, net_size, err) &&
                 LW_RESERVE(context, s.chances, net_size, err);
    lw_attempt attempt = ready ? solve(&s, err) : LW_ATTEMPT_FAILED;
    void *arrays[] = {s.leak, s.row, s.chance, s.steps, s.chances};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        lw_free(arrays[i]);
    return attempt;
}

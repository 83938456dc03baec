/* GTH elimination (Grassmann, Taksar and Heyman, 1985). It never subtracts: it divides each
 * equation by the sum of what is left of it.
 *
 * By the matrix-tree theorem each value is a quotient of sums of products that take one number from
 * each equation. So changing one equation by a relative e changes no value by more than about 2e,
 * however long the runs are (O'Cinneide, 1993). Adding that up over all roundings bounds the error.
 */
#include "solvers/unbounded/elimination/elimination.h"

#include <glib.h>

#define MOST_CANCELLATION 1e3

typedef struct {
    lw_linear_system *system;
    const lw_fill_pattern *pattern;
    lw_wide *exit_probability;  /* per vertex, of the reduced equation */
    lw_wide *probability;       /* of each later target */
    lw_wide *row;               /* the equation that is being reduced, by target */
    lw_totals *steps;           /* per vertex, of the reduced equation; only for `net` */
    long double *probabilities; /* of one such equation */
} solver;

static void start_equation(const solver *s, uint32_t vertex)
{
    const lw_equations *eq = s->system->eq;
    uint32_t choice = eq->policy[vertex];
    s->exit_probability[vertex] = lw_wide_of(eq->exit_probability[choice]);
    LW_FOREACH_ENTRY (entry, eq, choice) {
        uint32_t target = eq->target[entry];
        lw_wide *sum =
            target == s->system->reference ? &s->exit_probability[vertex] : &s->row[target];
        *sum = lw_wide_add(*sum, lw_wide_of(eq->probability[entry]));
    }
}

static void add_totals(const solver *s, uint32_t vertex, lw_wide share, uint32_t other)
{
    lw_totals *sums = &s->system->totals[vertex], terms = s->system->totals[other];
    sums->reward = lw_wide_add_product(sums->reward, share, terms.reward);
    if (terms.time.digits != 0)
        sums->time = lw_wide_add_product(sums->time, share, terms.time);
}

/* Leaves only later targets in the equation of `vertex`. Returns how many roundings that takes. */
static uint64_t reduce(const solver *s, uint32_t vertex)
{
    lw_wide *row = s->row;
    uint64_t roundings = 0;
    lw_targets earlier = lw_pattern_earlier(s->pattern, vertex);
    for (uint32_t i = 0; i < earlier.count; i++) {
        uint32_t pivot = earlier.vertices[i];
        lw_wide share = row[pivot];
        row[pivot] = (lw_wide){0};
        add_totals(s, vertex, share, pivot);
        s->exit_probability[vertex] =
            lw_wide_add_product(s->exit_probability[vertex], share, s->exit_probability[pivot]);
        lw_targets next = lw_pattern_later(s->pattern, pivot);
        const lw_wide *probability = s->probability + next.first;
        for (uint32_t k = 0; k < next.count; k++)
            row[next.vertices[k]] =
                lw_wide_add_product(row[next.vertices[k]], share, probability[k]);
        roundings += next.count + 4;
    }
    row[vertex] = (lw_wide){0};
    return roundings;
}

/* Returns false if the vertex is never left. */
static bool normalize(const solver *s, uint32_t vertex)
{
    lw_targets later = lw_pattern_later(s->pattern, vertex);
    lw_wide total = s->exit_probability[vertex];
    lw_totals *totals = &s->system->totals[vertex];
    for (uint32_t k = 0; k < later.count; k++)
        total = lw_wide_add(total, s->row[later.vertices[k]]);
    if (total.digits == 0)
        return false;
    for (uint32_t k = 0; k < later.count; k++) {
        s->probability[later.first + k] = lw_wide_divide(s->row[later.vertices[k]], total);
        s->row[later.vertices[k]] = (lw_wide){0};
    }
    *totals =
        (lw_totals){lw_wide_divide(totals->reward, total), lw_wide_divide(totals->time, total)};
    s->exit_probability[vertex] = lw_wide_divide(s->exit_probability[vertex], total);
    if (s->system->net)
        s->steps[vertex] = *totals;
    return true;
}

static void substitute(const solver *s, uint32_t vertex)
{
    lw_targets later = lw_pattern_later(s->pattern, vertex);
    for (uint32_t k = 0; k < later.count; k++)
        add_totals(s, vertex, s->probability[later.first + k], later.vertices[k]);
}

/* A vertex's value is that of its likeliest target, plus an offset that is computed from
 * differences. Rounded values give those, unless most of their digits cancel. */
void lw_linear_system_substitute(const lw_linear_system *system,
                                 const lw_reduced_equation *equation)
{
    const lw_reduced_equation e = *equation;
    const long double *rounded = system->net->rounded;
    long double loss = system->mean * e.time, likeliest = e.exit_probability;
    long double size = fabsl(e.reward) + fabsl(loss);
    uint32_t base = e.vertex;
    for (uint32_t k = 0; k < e.count; k++) {
        size += e.probabilities[k] * system->size[e.targets[k]];
        if (e.probabilities[k] > likeliest) {
            likeliest = e.probabilities[k];
            base = e.targets[k];
        }
    }
    long double from = base == e.vertex ? 0 : rounded[base];
    long double own = e.reward - loss - e.exit_probability * from, offset = own,
                spread = fabsl(own);
    for (uint32_t k = 0; k < e.count; k++) {
        long double term = e.probabilities[k] * (rounded[e.targets[k]] - from);
        offset += term;
        spread += fabsl(term);
    }
    if (spread * MOST_CANCELLATION < fabsl(from)) {
        offset = own;
        for (uint32_t k = 0; k < e.count; k++)
            if (e.probabilities[k] > 0 && e.targets[k] != base)
                offset += e.probabilities[k] *
                          lw_precise_vector_difference(system->net, e.targets[k], base);
    }
    lw_precise_vector_set(system->net, e.vertex, base, offset);
    system->size[e.vertex] = size;
}

static void substitute_net(const solver *s, uint32_t vertex)
{
    lw_targets later = lw_pattern_later(s->pattern, vertex);
    for (uint32_t k = 0; k < later.count; k++)
        s->probabilities[k] = lw_wide_value(s->probability[later.first + k]);
    lw_linear_system_substitute(
        s->system, &(lw_reduced_equation){vertex, later.count, later.vertices, s->probabilities,
                                          lw_wide_value(s->exit_probability[vertex]),
                                          lw_wide_value(s->steps[vertex].reward),
                                          lw_wide_value(s->steps[vertex].time)});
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
    const lw_equations *eq = s->system->eq;
    const uint32_t *order = s->pattern->order;
    uint64_t roundings =
        eq->entry_count + 2 * (uint64_t)s->pattern->later_count + 4 * (uint64_t)eq->vertex_count;
    for (uint32_t i = 0; i < eq->vertex_count; i++) {
        if (!lw_keep_going(eq->context, err))
            return LW_ATTEMPT_FAILED;
        start_equation(s, order[i]);
        roundings += reduce(s, order[i]);
        if (!normalize(s, order[i]))
            return LW_ATTEMPT_IMPRECISE;
    }
    for (uint32_t i = eq->vertex_count; i-- > 0;)
        substitute(s, order[i]);
    lw_linear_system_find_mean(s->system);
    for (uint32_t i = eq->vertex_count; s->system->net && i-- > 0;)
        substitute_net(s, order[i]);
    s->system->error = lw_perturbation_bound(eq, (double)roundings * (double)LDBL_EPSILON);
    return LW_ATTEMPT_SOLVED;
}

lw_attempt lw_eliminate(lw_linear_system *system, const lw_fill_pattern *pattern, lw_error *err)
{
    lw_context *context = system->eq->context;
    size_t size = system->eq->vertex_count, net_size = system->net ? size : 0;
    solver s = {.system = system, .pattern = pattern};
    bool ready = LW_RESERVE(context, s.exit_probability, size, err) &&
                 LW_RESERVE(context, s.row, size, err) &&
                 LW_RESERVE(context, s.probability, pattern->later_count, err) &&
                 LW_RESERVE(context, s.steps, net_size, err) &&
                 LW_RESERVE(context, s.probabilities, net_size, err);
    lw_attempt attempt = ready ? solve(&s, err) : LW_ATTEMPT_FAILED;
    LW_FREE_ALL(s.exit_probability, s.row, s.probability, s.steps, s.probabilities);
    return attempt;
}

#include "specimen.h"

#include <string.h>

#include "solvers/bounded/pass.h"
#include "suite.h"

enum { NEAR = 40 };

specimen specimen_new(unsigned seed, bool rates)
{
    return (specimen){.rows = sketch_new(rates),
                      .sets = g_ptr_array_new_with_free_func(lw_free),
                      .random = g_rand_new_with_seed(seed)};
}

void specimen_clear(specimen *s)
{
    lw_graph_free(s->graph);
    sketch_clear(&s->rows);
    g_ptr_array_unref(s->sets);
    g_rand_free(s->random);
}

void specimen_finish(specimen *s)
{
    s->graph = lw_graph_new(test_context, &s->rows.mdp);
}

uint32_t specimen_draw(specimen *s, uint32_t count)
{
    return (uint32_t)g_rand_int_range(s->random, 0, (int32_t)count);
}

static void copy_choices(specimen *s, uint32_t original)
{
    for (uint32_t c = s->rows.mdp.first_choice[original];
         c < s->rows.mdp.first_choice[original + 1]; c++) {
        sketch_choice(&s->rows, 0);
        for (uint32_t e = s->rows.mdp.first_entry[c]; e < s->rows.mdp.first_entry[c + 1]; e++) {
            sketch_entry(&s->rows, s->rows.mdp.target[e], 1, 1);
            s->rows.mdp.weight[s->rows.mdp.entry_count - 1] = s->rows.mdp.weight[e];
        }
    }
}

void specimen_draw_rows(specimen *s, uint32_t states, uint32_t most_choices, uint32_t period)
{
    for (uint32_t state = 0; state < states; state++) {
        sketch_state(&s->rows, 0);
        if (state >= period && specimen_draw(s, 5) == 0) {
            copy_choices(s, state - period);
            continue;
        }
        for (uint32_t choices = 1 + specimen_draw(s, most_choices); choices > 0; choices--) {
            sketch_choice(&s->rows, 0);
            uint32_t count = 1 + specimen_draw(s, 3), shares[3], total = 0;
            for (uint32_t i = 0; i < count; i++)
                total += shares[i] = 1 + specimen_draw(s, 3);
            for (uint32_t i = 0; i < count; i++) {
                uint32_t ahead = 1 + period * (NEAR * states + specimen_draw(s, NEAR) - NEAR / 2);
                sketch_entry(&s->rows, (state + ahead) % states, shares[i],
                             s->rows.mdp.rates ? 2 : total);
            }
        }
    }
    specimen_finish(s);
}

static void draw_indices(specimen *s, uint32_t *indices, uint32_t count, int least)
{
    for (uint32_t i = 0; i < count; i++) {
        long halves = specimen_draw(s, 4) ? 0 : least + (long)specimen_draw(s, 4 - least);
        indices[i] =
            halves ? lw_weights_add_fraction(s->rows.rewards.values, halves, 2) : LW_WEIGHT_ZERO;
        s->rows.rewards.negative |= halves < 0;
    }
}

void specimen_draw_rewards(specimen *s, int least)
{
    draw_indices(s, s->rows.rewards.state, s->rows.mdp.state_count, least);
    if (s->rows.mdp.choice_count > s->rows.mdp.state_count)
        draw_indices(s, s->rows.rewards.choice, s->rows.mdp.choice_count, least);
    else
        draw_indices(s, s->rows.rewards.entry, s->rows.mdp.entry_count, least);
}

lw_set *specimen_draw_set(specimen *s, uint32_t size, uint32_t percent)
{
    lw_set *set = lw_set_new(test_context, size, &(lw_error){0});
    g_ptr_array_add(s->sets, set);
    for (uint32_t i = 0; i < size; i++)
        if (specimen_draw(s, 100) < percent)
            lw_set_add(set, i);
    return set;
}

lw_set *specimen_singleton(specimen *s, uint32_t state)
{
    lw_set *set = specimen_draw_set(s, s->rows.mdp.state_count, 0);
    lw_set_add(set, state);
    return set;
}

lw_variant specimen_draw_variant(specimen *s)
{
    uint32_t states = s->rows.mdp.state_count;
    lw_variant variant = {.goal = specimen_draw_set(s, states, states > NEAR ? 1 : 25)};
    variant.stay = specimen_draw(s, 2) ? specimen_draw_set(s, states, 90) : NULL;
    variant.keep = specimen_draw(s, 2) ? specimen_draw_set(s, states, 90) : NULL;
    variant.allowed =
        specimen_draw(s, 4) ? NULL : specimen_draw_set(s, s->rows.mdp.choice_count, 80);
    return variant;
}

typedef struct {
    size_t window_count, wanted_count;
    lw_bounds *values;
    int *reports;
} collection;

static void collect(void *user, size_t variant, size_t window, const lw_bounds *values)
{
    collection *all = user;
    size_t at = variant * all->window_count + window;
    all->reports[at]++;
    memcpy(&all->values[at * all->wanted_count], values, all->wanted_count * sizeof *values);
}

lw_bounds *specimen_solve(const lw_bounded_query *query, lw_error *err)
{
    size_t count = query->variant_count * query->window_count,
           wanted = lw_query_wanted_count(query);
    g_autofree lw_bounds *values = g_new0(lw_bounds, count * wanted + 1);
    g_autofree int *reports = g_new0(int, count);
    if (!lw_bounded_solve(query, collect,
                          &(collection){query->window_count, wanted, values, reports}, err))
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (reports[i] != 1)
            ck_abort_msg("answer %zu is reported %d times", i, reports[i]);
    return g_steal_pointer(&values);
}

void forbid_method(lw_method method)
{
    lw_context_methods(test_context)->forbidden[method] = true;
    lw_context_keep_statistics(test_context);
}

uint64_t method_runs(lw_method method)
{
    return lw_context_methods(test_context)->totals[method].runs;
}

static void check_bounds(lw_bounds bounds, long double value, long double tolerance,
                         long double widest, unsigned seed)
{
    if (!(bounds.lower <= value + tolerance && value - tolerance <= bounds.upper))
        ck_abort_msg("seed %u: [%.17g, %.17g] misses %.20Lg", seed, bounds.lower, bounds.upper,
                     value);
    if (!(bounds.lower == bounds.upper || bounds.upper - bounds.lower <= widest))
        ck_abort_msg("seed %u: [%.17g, %.17g] is too wide", seed, bounds.lower, bounds.upper);
}

void assert_encloses(lw_bounds bounds, long double value, long double tolerance, unsigned seed)
{
    check_bounds(bounds, value, tolerance, 1e-6 * value, seed);
}

void assert_encloses_signed(lw_bounds bounds, long double value, unsigned seed)
{
    check_bounds(bounds, value, 1e-16, 1e-6 * fabsl(value) + 1e-8, seed);
}

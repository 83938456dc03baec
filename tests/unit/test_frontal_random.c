/* On random systems, elimination in dense fronts agrees with the one in sparse rows. */
#include <glib.h>

#include "chance.h"
#include "solvers/unbounded/elimination/multifrontal.h"
#include "suite.h"

enum { SEEDS = 20, MOST_VERTICES = 1500, MOST_ENTRIES = 5 * MOST_VERTICES };

typedef struct {
    lw_equations eq;
    uint32_t first_choice[MOST_VERTICES + 1], first_entry[MOST_VERTICES + 1], target[MOST_ENTRIES];
    double probability[MOST_ENTRIES], exit_probability[MOST_VERTICES], reward[MOST_VERTICES],
        duration[MOST_VERTICES];
} rows;

static void add_entry(rows *r, uint32_t target, double probability)
{
    r->target[r->eq.entry_count] = target % r->eq.vertex_count;
    r->probability[r->eq.entry_count++] = probability;
}

/* A ring that is wound into a tube, with a few jumps: to anywhere, and to one crowded vertex. */
static rows *draw_rows(GRand *random, bool long_run)
{
    rows *r = g_new0(rows, 1);
    uint32_t size = g_rand_int_range(random, 2, one_in(random, 4) ? 40 : MOST_VERTICES);
    uint32_t girth = g_rand_int_range(random, 1, 40);
    int jump_odds = one_in(random, 2) ? 10 : 10000, crowd_odds = one_in(random, 2) ? 3 : 10000;
    r->eq = (lw_equations){.context = test_context,
                           .long_run = long_run,
                           .vertex_count = size,
                           .choice_count = size,
                           .first_choice = r->first_choice,
                           .policy = r->first_choice,
                           .first_entry = r->first_entry,
                           .target = r->target,
                           .probability = r->probability,
                           .exit_probability = r->exit_probability,
                           .reward = r->reward,
                           .duration = r->duration};
    for (uint32_t vertex = 0; vertex < size; vertex++) {
        add_entry(r, vertex + 1, g_rand_double_range(random, 0.1, 0.2));
        add_entry(r, vertex + girth, g_rand_double_range(random, 0.1, 0.2));
        add_entry(r, vertex + girth * (size - 1), g_rand_double_range(random, 0.1, 0.2));
        if (one_in(random, jump_odds))
            add_entry(r, g_rand_int_range(random, 0, (int)size), 1e-9);
        if (one_in(random, crowd_odds))
            add_entry(r, size / 2, 1e-3);
        r->exit_probability[vertex] = !long_run && (vertex == 0 || one_in(random, 50)) ? 1e-7 : 0;
        r->reward[vertex] = vertex == 1 || one_in(random, 3) ? g_rand_double(random) : 0;
        r->duration[vertex] = g_rand_double_range(random, 1, 2);
        r->first_choice[vertex + 1] = vertex + 1;
        r->first_entry[vertex + 1] = r->eq.entry_count;
    }
    return r;
}

static lw_linear_system eliminated(const lw_equations *eq, bool frontal)
{
    lw_error err;
    lw_fill_pattern pattern = {0};
    lw_dissection dissection = {0};
    lw_linear_system system = {.eq = eq,
                               .reference = eq->long_run ? 0 : LW_NONE,
                               .totals = g_new(lw_totals, eq->vertex_count)};
    for (uint32_t vertex = 0; vertex < eq->vertex_count; vertex++)
        system.totals[vertex] = (lw_totals){lw_wide_of(eq->reward[vertex]),
                                            lw_wide_of(eq->long_run ? eq->duration[vertex] : 0)};
    int64_t effort = INT64_MAX;
    ck_assert_int_eq(frontal ? lw_dissect(&dissection, eq, INFINITY, &err)
                             : lw_pattern_find(&pattern, eq, system.reference, &effort, &err),
                     LW_ATTEMPT_SOLVED);
    ck_assert_int_eq(frontal ? lw_eliminate_fronts(&system, &dissection, &err)
                             : lw_eliminate(&system, &pattern, &err),
                     LW_ATTEMPT_SOLVED);
    lw_dissection_clear(&dissection);
    lw_pattern_clear(&pattern);
    return system;
}

static bool agree(lw_wide a, lw_wide b, double error)
{
    return fabsl(lw_wide_value(a) - lw_wide_value(b)) <= error * lw_wide_value(b);
}

START_TEST(fronts_are_within_their_error)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(2 * seed + _i);
        g_autofree rows *r = draw_rows(random, _i);
        lw_linear_system dense = eliminated(&r->eq, true), sparse = eliminated(&r->eq, false);
        double error = dense.error + sparse.error;
        ck_assert(error < 1e-9);
        for (uint32_t vertex = 0; vertex < r->eq.vertex_count; vertex++) {
            lw_totals a = dense.totals[vertex], b = sparse.totals[vertex];
            if (!agree(a.reward, b.reward, error) || !agree(a.time, b.time, error))
                ck_abort_msg("seed %u", seed);
        }
        g_free(dense.totals);
        g_free(sparse.totals);
    }
}
END_TEST

START_TEST(fronts_vouch_for_no_value_that_tiny_factors_could_change)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(0);
    g_autofree rows *r = draw_rows(random, false);
    for (uint32_t vertex = 0; vertex < r->eq.vertex_count; vertex++)
        r->reward[vertex] *= 1e-149;
    lw_linear_system dense = eliminated(&r->eq, true);
    ck_assert(isinf(dense.error));
    g_free(dense.totals);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, fronts_are_within_their_error, 0, 2);
    tcase_add_test(tests, fronts_vouch_for_no_value_that_tiny_factors_could_change);
}

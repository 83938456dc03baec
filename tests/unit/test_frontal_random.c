/* On random blocks, elimination in dense fronts agrees with the one in sparse rows. */
#include <glib.h>

#include "chance.h"
#include "solvers/unbounded/frontal.h"
#include "suite.h"

enum { SEEDS = 20, MOST_NODES = 1500, MOST_ENTRIES = 5 * MOST_NODES };

typedef struct {
    lw_block block;
    uint32_t first_choice[MOST_NODES + 1], first_entry[MOST_NODES + 1], target[MOST_ENTRIES];
    double chance[MOST_ENTRIES], leak[MOST_NODES], gain[MOST_NODES], duration[MOST_NODES];
} rows;

static void add_entry(rows *r, uint32_t target, double chance)
{
    r->target[r->block.entry_count] = target % r->block.node_count;
    r->chance[r->block.entry_count++] = chance;
}

/* A ring that is wound into a tube, with a few jumps: to anywhere, and to one crowded node. */
static rows *draw_rows(GRand *random, bool closed)
{
    rows *r = g_new0(rows, 1);
    uint32_t size = g_rand_int_range(random, 2, one_in(random, 4) ? 40 : MOST_NODES);
    uint32_t girth = g_rand_int_range(random, 1, 40);
    int jump_odds = one_in(random, 2) ? 10 : 10000, crowd_odds = one_in(random, 2) ? 3 : 10000;
    r->block = (lw_block){.context = test_context,
                          .closed = closed,
                          .node_count = size,
                          .choice_count = size,
                          .first_choice = r->first_choice,
                          .policy = r->first_choice,
                          .first_entry = r->first_entry,
                          .target = r->target,
                          .chance = r->chance,
                          .leak = r->leak,
                          .gain = r->gain,
                          .duration = r->duration};
    for (uint32_t node = 0; node < size; node++) {
        add_entry(r, node + 1, g_rand_double_range(random, 0.1, 0.2));
        add_entry(r, node + girth, g_rand_double_range(random, 0.1, 0.2));
        add_entry(r, node + girth * (size - 1), g_rand_double_range(random, 0.1, 0.2));
        if (one_in(random, jump_odds))
            add_entry(r, g_rand_int_range(random, 0, (int)size), 1e-9);
        if (one_in(random, crowd_odds))
            add_entry(r, size / 2, 1e-3);
        r->leak[node] = !closed && (node == 0 || one_in(random, 50)) ? 1e-7 : 0;
        r->gain[node] = node == 1 || one_in(random, 3) ? g_rand_double(random) : 0;
        r->duration[node] = g_rand_double_range(random, 1, 2);
        r->first_choice[node + 1] = node + 1;
        r->first_entry[node + 1] = r->block.entry_count;
    }
    return r;
}

static lw_linear_system eliminated(const lw_block *block, bool frontal)
{
    lw_error err;
    lw_pattern pattern = {0};
    lw_dissection dissection = {0};
    lw_linear_system system = {.block = block,
                               .reference = block->closed ? 0 : LW_NONE,
                               .totals = g_new(lw_totals, block->node_count)};
    for (uint32_t node = 0; node < block->node_count; node++)
        system.totals[node] = (lw_totals){lw_wide_of(block->gain[node]),
                                          lw_wide_of(block->closed ? block->duration[node] : 0)};
    int64_t effort = INT64_MAX;
    ck_assert_int_eq(frontal ? lw_dissect(&dissection, block, INFINITY, &err)
                             : lw_pattern_find(&pattern, block, system.reference, &effort, &err),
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
        lw_linear_system dense = eliminated(&r->block, true), sparse = eliminated(&r->block, false);
        double error = dense.error + sparse.error;
        ck_assert(error < 1e-9);
        for (uint32_t node = 0; node < r->block.node_count; node++) {
            lw_totals a = dense.totals[node], b = sparse.totals[node];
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
    for (uint32_t node = 0; node < r->block.node_count; node++)
        r->gain[node] *= 1e-149;
    lw_linear_system dense = eliminated(&r->block, true);
    ck_assert(isinf(dense.error));
    g_free(dense.totals);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, fronts_are_within_their_error, 0, 2);
    tcase_add_test(tests, fronts_vouch_for_no_value_that_tiny_factors_could_change);
}

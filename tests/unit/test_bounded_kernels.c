/* The SIMD kernels, step by step, against the Bellman operator. */
#include "solvers/bellman.h"
#include "solvers/bounded/steps/stepper.h"
#include "specimen.h"
#include "suite.h"

enum { STEPS = 6, MOST_STATES = 300, UNIFORM_RATE = 5 };

typedef struct {
    const lw_bounded_query *query;
    const lw_mdp *mdp;
    double values[MOST_STATES];
} reference;

static lw_pair choice_value(const void *user, uint32_t state, uint32_t choice)
{
    const reference *r = user;
    const lw_rewards *rewards = r->query->rewards;
    const double *table = lw_weights_values(rewards->values);
    bool earns = r->query->measure == LW_BOUNDED_CUMULATIVE;
    double sum = earns ? table[rewards->state[state]] + table[rewards->choice[choice]] : 0,
           stay = 1;
    LW_FOREACH_ENTRY (e, r->mdp, choice) {
        double probability = lw_weights_values(r->mdp->weights)[lw_entry_weight(r->mdp, e)];
        probability /= r->mdp->rates ? UNIFORM_RATE : 1;
        sum +=
            probability * (r->values[r->mdp->target[e]] + (earns ? table[rewards->entry[e]] : 0));
        stay -= probability;
    }
    sum += r->mdp->rates ? stay * r->values[state] : 0;
    return (lw_pair){sum, sum};
}

static void start(reference *r, const lw_lane *lane)
{
    double full = r->query->measure == LW_BOUNDED_CUMULATIVE ? INFINITY : 1;
    for (uint32_t s = 0; s < r->mdp->state_count; s++) {
        if (lw_set_has(lane->live, s))
            r->values[s] = r->query->measure == LW_BOUNDED_NOT_UNTIL;
        else
            r->values[s] = lw_set_has(lane->full, s) ? full : 0;
    }
}

static void step(reference *r, const lw_lane *lane)
{
    lw_bellman bellman = {r->mdp->first_choice, r->query->direction == LW_MAXIMIZE,
                          .allowed = lane->allowed};
    reference before = *r;
    LW_SET_FOREACH (s, lane->live, r->mdp->state_count)
        if (lw_state_count_choices(r->mdp, s, lane->allowed) > 0)
            r->values[s] = lw_bellman_backup(bellman, s, choice_value, &before, NULL)[0];
}

static void compare(const specimen *s, const lw_bounded_query *query, unsigned seed)
{
    lw_error err;
    g_auto(lw_bounded_pass) pass = {.query = query};
    assert_ok(lw_pass_add_lanes(&pass, 0, LW_BOUNDED_LANES, true, &err), &err);
    g_auto(lw_subproblem) sub;
    assert_ok(lw_subproblem_build(&pass, INFINITY, &sub, &err), &err);
    sub.rate = UNIFORM_RATE;
    g_auto(lw_stepper) stepper;
    assert_ok(lw_stepper_init(&stepper, &sub, false, &err), &err);
    reference expected[LW_BOUNDED_LANES];
    for (int l = 0; l < pass.lane_count; l++) {
        expected[l] = (reference){query, .mdp = &s->rows.mdp};
        start(&expected[l], &pass.lanes[l]);
    }
    for (int k = 1; k <= STEPS; k++) {
        assert_ok(lw_stepper_step(&stepper, &err), &err);
        for (int l = 0; l < pass.lane_count; l++) {
            step(&expected[l], &pass.lanes[l]);
            lw_bounds bounds[MOST_STATES];
            lw_stepper_read(&stepper, l, k, bounds);
            for (uint32_t state = 0; state < s->rows.mdp.state_count; state++) {
                double value = expected[l].values[state];
                if (!(bounds[state].lower >= value * (1 - 1e-13) - 1e-250 &&
                      bounds[state].upper <= value * (1 + 1e-13) + 1e-250))
                    ck_abort_msg("seed %u, step %d: %.17g is not %.17g", seed, k,
                                 bounds[state].lower, value);
            }
        }
    }
}

/* The cases are ELLPACK on an mdp, ELLPACK on a ctmc, and lanes. */
START_TEST(kernels_agree_with_the_bellman_operator)
{
    const lw_bounded_measure measures[] = {LW_BOUNDED_UNTIL, LW_BOUNDED_NOT_UNTIL,
                                           LW_BOUNDED_CUMULATIVE};
    bool ctmc = _i == 1;
    for (unsigned seed = 0; seed < 200; seed++) {
        specimen s = specimen_new(seed, ctmc);
        specimen_draw_rows(&s, 2 + specimen_draw(&s, seed % 4 ? 20 : MOST_STATES - 2), ctmc ? 1 : 3,
                           1);
        specimen_draw_rewards(&s, 0);
        lw_variant variants[LW_BOUNDED_LANES];
        lw_bounded_query query = {.graph = s.graph,
                                  .weights = s.rows.mdp.weights,
                                  .rewards = &s.rows.rewards,
                                  .variants = variants};
        query.measure = measures[specimen_draw(&s, ctmc ? 2 : 3)];
        query.direction = specimen_draw(&s, 2);
        query.breach = specimen_draw(&s, 2);
        query.variant_count = _i == 2 ? 2 + specimen_draw(&s, LW_BOUNDED_LANES - 1) : 1;
        for (size_t v = 0; v < query.variant_count; v++)
            variants[v] = specimen_draw_variant(&s);
        compare(&s, &query, seed);
        specimen_clear(&s);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, kernels_agree_with_the_bellman_operator, 0, 3);
}

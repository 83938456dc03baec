/* On random tiny models, the solvers agree with trying every policy in rationals. */
#include <glib.h>

#include "base/methods.h"
#include "chance.h"
#include "naive_values.h"
#include "sketch.h"
#include "suite.h"

enum { MEASURES = LW_MEASURE_LONG_RUN_REWARD + 1, SEEDS = 600 };

typedef struct {
    uint32_t seed;
    sketch model;
    lw_set stay, goal, allowed, wanted, preferred;
    lw_objective objective;
    naive_problem problem;
    naive_values best;
    lw_graph *graph;
    lw_plan *plan;
} trial;

static long draw_reward(GRand *random, int odds)
{
    return one_in(random, odds) ? g_rand_int_range(random, 1, 4) : 0;
}

static void draw_choice(GRand *random, sketch *s, int size, bool chain, bool stiff)
{
    static const long scales[] = {1, 1000, 1000000000, 100000000000000000};
    sketch_choice(s, chain ? 0 : draw_reward(random, 4));
    int count = g_rand_int_range(random, 1 + chain, 4);
    long shares[3], total = 0;
    for (int i = 0; i < count; i++) {
        shares[i] =
            g_rand_int_range(random, 1, 4) * scales[stiff ? g_rand_int_range(random, 0, 4) : 0];
        total += shares[i];
    }
    for (int i = 0; i < count; i++) {
        sketch_entry(s, g_rand_int_range(random, 0, size), shares[i], s->mdp.rates ? 7 : total);
        if (chain && one_in(random, 6))
            s->rewards.entry[s->mdp.entry_count - 1] = LW_WEIGHT_ONE;
    }
}

static void draw_model(GRand *random, trial *t)
{
    bool chain = one_in(random, 4), stiff = one_in(random, 2);
    int size = g_rand_int_range(random, 3, NAIVE_STATES + 1),
        sinks = g_rand_int_range(random, 0, 3);
    t->model = sketch_new(chain && one_in(random, 2));
    for (int state = 0; state < size - sinks; state++) {
        sketch_state(&t->model, draw_reward(random, 5));
        for (int left = chain ? 1 : g_rand_int_range(random, 1, state < 2 ? 4 : 3); left--;)
            draw_choice(random, &t->model, size, chain, stiff);
    }
    while (sinks--)
        sketch_sink(&t->model);
}

/* Each item is missing once in `odds`. */
static lw_set draw_set(GRand *random, uint32_t size, int odds)
{
    lw_set set = 0;
    for (uint32_t item = 0; item < size; item++)
        if (!one_in(random, odds))
            lw_set_add(&set, item);
    return set;
}

static void draw_objective(GRand *random, trial *t, lw_measure measure)
{
    const lw_mdp *mdp = &t->model.mdp;
    t->stay = draw_set(random, mdp->state_count, 6);
    t->goal = (lw_set)1 << (mdp->state_count - 1);
    if (measure == LW_MEASURE_LONG_RUN_SHARE || one_in(random, 4))
        t->goal = draw_set(random, mdp->state_count, 2);
    t->allowed = draw_set(random, mdp->choice_count, 5);
    t->preferred = draw_set(random, mdp->choice_count, 2);
    t->wanted = draw_set(random, mdp->state_count, one_in(random, 2) ? 2 : 1000);
    t->objective = (lw_objective){
        .measure = measure,
        .direction = one_in(random, 2) ? LW_MINIMIZE : LW_MAXIMIZE,
        .stay = measure < LW_MEASURE_LONG_RUN_SHARE && one_in(random, 3) ? &t->stay : NULL,
        .goal = &t->goal,
        .allowed = one_in(random, 4) ? &t->allowed : NULL,
        .wanted = &t->wanted,
    };
}

static void start_trial(trial *t, uint32_t seed, lw_measure measure)
{
    GRand *random = g_rand_new_with_seed(seed * MEASURES + measure);
    t->seed = seed;
    draw_model(random, t);
    draw_objective(random, t, measure);
    g_rand_free(random);
    t->problem = (naive_problem){&t->model.mdp, &t->model.rewards, &t->objective};
    naive_values_init(&t->best);
    naive_optimize(t->problem, &t->best);
    t->graph = lw_graph_new(test_context, &t->model.mdp);
    lw_error err;
    t->plan = lw_plan_new(t->graph, &t->objective, &t->model.rewards, &err);
    assert_ok(t->plan, &err);
}

static void end_trial(trial *t)
{
    lw_plan_free(t->plan);
    lw_graph_free(t->graph);
    naive_values_clear(&t->best);
    sketch_clear(&t->model);
}

static bool encloses(lw_bounds bounds, const naive_values *values, uint32_t state)
{
    if (values->infinite[state])
        return isinf(bounds.upper);
    return bounds.lower <= lw_rational_below(values->finite[state]) &&
           bounds.upper >= lw_rational_above(values->finite[state]);
}

static void check_bounds(const trial *t, const lw_solve_options *options, lw_bounds *values)
{
    lw_error err;
    bool ok =
        lw_plan_solve(t->plan, t->model.mdp.weights, &t->model.rewards, options, values, &err);
    ck_assert_msg(ok, "seed %u: %s", t->seed, err.message);
    for (uint32_t state = 0; state < t->model.mdp.state_count; state++)
        ck_assert_msg(encloses(values[state], &t->best, state) &&
                          (!lw_set_has(&t->wanted, state) || lw_bounds_within(values[state], 1e-6)),
                      "seed %u, state %u: [%.17g, %.17g] for %.17g", t->seed, state,
                      values[state].lower, values[state].upper, mpq_get_d(t->best.finite[state]));
}

static void check_policy(const trial *t, const uint32_t *policy, const lw_bounds *values)
{
    const lw_mdp *mdp = &t->model.mdp;
    for (uint32_t state = 0; state < mdp->state_count; state++) {
        lw_set own =
            ((lw_set)1 << mdp->first_choice[state + 1]) - ((lw_set)1 << mdp->first_choice[state]);
        own &= t->objective.allowed ? t->allowed : own;
        ck_assert(policy[state] == LW_NONE ? !own : lw_set_has(&own, policy[state]));
    }
    naive_values attained;
    naive_values_init(&attained);
    naive_evaluate(t->problem, policy, &attained);
    LW_SET_FOREACH (state, &t->wanted, mdp->state_count) {
        lw_bounds near = {values[state].lower * (1 - 1e-6), values[state].upper * (1 + 1e-6)};
        ck_assert_msg(encloses(near, &attained, state), "seed %u, state %zu: %g, not %g", t->seed,
                      state, mpq_get_d(attained.finite[state]), values[state].lower);
    }
    naive_values_clear(&attained);
}

static void check_exact(const trial *t, const lw_bounds *hint)
{
    lw_error err;
    lw_exact *exact =
        lw_plan_solve_exactly(t->plan, t->model.mdp.weights, &t->model.rewards, NULL, hint, &err);
    assert_ok(exact, &err);
    ck_assert_int_eq(lw_exact_outcome(exact), LW_EXACT_SOLVED);
    LW_SET_FOREACH (state, &t->wanted, t->model.mdp.state_count) {
        mpq_srcptr value = lw_exact_value(exact, state);
        ck_assert_msg(t->best.infinite[state] ? !value
                                              : value && mpq_equal(value, t->best.finite[state]),
                      "seed %u, state %zu", t->seed, state);
    }
    lw_exact_free(exact);
}

START_TEST(bounds_policies_and_exact_values_are_right)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        trial t;
        start_trial(&t, seed, (lw_measure)_i);
        lw_bounds values[NAIVE_STATES];
        uint32_t policy[NAIVE_STATES];
        check_bounds(&t, &(lw_solve_options){.policy = policy}, values);
        check_policy(&t, policy, values);
        check_exact(&t, seed % 2 ? values : NULL);
        lw_solve_options again = {.accuracy.precision = seed % 3 ? 0 : 1e-13,
                                  .warm = values,
                                  .policy = policy,
                                  .preferred = &t.preferred};
        check_bounds(&t, &again, values);
        check_policy(&t, policy, values);
        end_trial(&t);
    }
}
END_TEST

enum { ITERATING = 1 << LW_METHOD_VALUE_ITERATION | 1 << LW_METHOD_RELATIVE_VALUE_ITERATION };

/* Each row forbids the methods that would get there first. */
static const struct {
    lw_method forced;
    uint32_t forbidden; /* a bit per method */
} FORCED[] = {
    {LW_METHOD_VALUE_ITERATION, 1 << LW_METHOD_POLICY_ITERATION},
    {LW_METHOD_RELATIVE_VALUE_ITERATION, 1 << LW_METHOD_POLICY_ITERATION},
    {LW_METHOD_SPARSE_ELIMINATION, ITERATING | 1 << LW_METHOD_MULTIFRONTAL_ELIMINATION},
    {LW_METHOD_MULTIFRONTAL_ELIMINATION, ITERATING | 1 << LW_METHOD_SPARSE_ELIMINATION},
    {LW_METHOD_ITERATIVE_REFINEMENT, ITERATING | 1 << LW_METHOD_AGGREGATION},
    {LW_METHOD_RATIONAL_POLICY_ITERATION, ITERATING | 1 << LW_METHOD_POLICY_ITERATION},
};

START_TEST(each_method_agrees_with_the_naive_solver)
{
    lw_methods *methods = lw_context_methods(test_context);
    lw_context_keep_statistics(test_context);
    for (int method = 0; method < LW_METHOD_COUNT; method++)
        methods->forbidden[method] = (uint64_t)FORCED[_i].forbidden >> method & 1;
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        trial t;
        start_trial(&t, seed, (lw_measure)(seed % MEASURES));
        lw_bounds values[NAIVE_STATES];
        uint32_t policy[NAIVE_STATES];
        check_bounds(&t, &(lw_solve_options){.policy = policy}, values);
        check_policy(&t, policy, values);
        end_trial(&t);
    }
    ck_assert_uint_gt(methods->totals[FORCED[_i].forced].runs, 0);
    memset(methods->forbidden, 0, sizeof methods->forbidden);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, bounds_policies_and_exact_values_are_right, 0, MEASURES);
    tcase_add_loop_test(tests, each_method_agrees_with_the_naive_solver, 0, G_N_ELEMENTS(FORCED));
}

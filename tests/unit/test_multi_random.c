/* On random tiny mdps with two objectives, the solver agrees with mixing all memoryless policies.
 */
#include <float.h>
#include <glib.h>

#include "chance.h"
#include "naive_values.h"
#include "sketch.h"
#include "solvers/multi.h"
#include "suite.h"

enum { SEEDS = 700, MOST_POLICIES = 256 };

typedef struct {
    uint32_t seed, start;
    sketch model;
    lw_set states[2];
    lw_rewards rewards[2];
    lw_multi_problem problem;
    size_t count;
    mpq_t points[MOST_POLICIES][2]; /* those that are finite; negated where it minimises */
    bool unbounded;                 /* some policy has an infinite total that maximises */
} trial;

static void draw_model(GRand *random, trial *t)
{
    int size = g_rand_int_range(random, 3, NAIVE_STATES + 1),
        sinks = g_rand_int_range(random, 1, 3);
    bool acyclic = one_in(random, 3);
    t->model = sketch_new(false);
    for (int state = 0; state < size - sinks; state++) {
        sketch_state(&t->model, one_in(random, 3) ? g_rand_int_range(random, 1, 4) : 0);
        for (int left = g_rand_int_range(random, 1, state < 3 ? 4 : 3); left--;) {
            sketch_choice(&t->model, one_in(random, 2) ? g_rand_int_range(random, 1, 9) : 0);
            for (long rest = 10, share; rest; rest -= share) {
                share = one_in(random, 3) ? rest : g_rand_int_range(random, 1, (int)rest + 1);
                sketch_entry(&t->model, g_rand_int_range(random, acyclic ? state : 0, size), share,
                             10);
            }
        }
    }
    while (sinks--)
        sketch_sink(&t->model);
    t->rewards[0] =
        (lw_rewards){.state = t->model.rewards.state, .values = t->model.rewards.values};
    t->rewards[1] =
        (lw_rewards){.choice = t->model.rewards.choice, .values = t->model.rewards.values};
    t->problem = (lw_multi_problem){lw_graph_new(test_context, &t->model.mdp), t->model.mdp.weights,
                                    .starts = &t->start, .start_count = 1, .objective_count = 2};
    for (int i = 0; i < 2; i++) {
        int kind = g_rand_int_range(random, 0, 4);
        t->states[i] = g_rand_int_range(random, 0, 1 << size);
        t->problem.objectives[i] = (lw_multi_objective){
            kind < 2 ? LW_MULTI_TOTAL : LW_MULTI_LONG_RUN,
            one_in(random, 2) ? LW_MAXIMIZE : LW_MINIMIZE,
            .rewards = kind < 3 ? &t->rewards[i] : NULL, .states = kind < 3 ? NULL : &t->states[i]};
    }
}

/* Returns whether both values are finite. */
static bool evaluate(trial *t, const uint32_t *policy, mpq_t *point)
{
    naive_values values;
    naive_values_init(&values);
    bool finite = true;
    for (int i = 0; i < 2; i++) {
        const lw_multi_objective *of = &t->problem.objectives[i];
        lw_measure measure = of->measure == LW_MULTI_TOTAL ? LW_MEASURE_TOTAL_REWARD
                             : of->states                  ? LW_MEASURE_LONG_RUN_SHARE
                                                           : LW_MEASURE_LONG_RUN_REWARD;
        lw_objective objective = {measure, of->direction, .goal = of->states};
        naive_evaluate((naive_problem){&t->model.mdp, &t->rewards[i], &objective}, policy, &values);
        finite &= !values.infinite[0];
        t->unbounded |= values.infinite[0] && of->direction == LW_MAXIMIZE;
        (of->direction == LW_MAXIMIZE ? mpq_set : mpq_neg)(point[i], values.finite[0]);
    }
    naive_values_clear(&values);
    return finite;
}

static void try_all_policies(trial *t)
{
    const lw_mdp *mdp = &t->model.mdp;
    uint32_t policy[NAIVE_STATES], state;
    memcpy(policy, mdp->first_choice, mdp->state_count * sizeof *policy);
    do {
        t->count += evaluate(t, policy, t->points[t->count]);
        for (state = 0; state < mdp->state_count && ++policy[state] == mdp->first_choice[state + 1];
             state++)
            policy[state] = mdp->first_choice[state];
    } while (state < mdp->state_count);
}

/* The best first value among the mixtures whose second is at least `floor`, if there is one. */
static bool best_mixture(const trial *t, mpq_srcptr floor, mpq_ptr best)
{
    bool found = false;
    mpq_t value, gap;
    mpq_inits(value, gap, NULL);
    for (size_t a = 0; a < t->count; a++) {
        for (size_t b = 0; b < t->count && mpq_cmp(t->points[a][1], floor) >= 0; b++) {
            mpq_set_ui(value, 0, 1);
            if (mpq_cmp(t->points[b][1], floor) < 0) {
                mpq_sub(value, t->points[a][1], floor);
                mpq_sub(gap, t->points[a][1], t->points[b][1]);
                mpq_div(value, value, gap);
                mpq_sub(gap, t->points[b][0], t->points[a][0]);
                mpq_mul(value, value, gap);
            }
            mpq_add(value, value, t->points[a][0]);
            if (!found || mpq_cmp(value, best) > 0)
                mpq_set(best, value);
            found = true;
        }
    }
    mpq_clears(value, gap, NULL);
    return found;
}

static lw_multi_result ask(const trial *t, lw_multi *multi, mpq_t *floors, bool strict,
                           lw_multi_goal goal)
{
    lw_error err;
    lw_multi_result result;
    mpq_t thresholds[2];
    lw_multi_query query = {.goal = goal, .weights = {1}};
    for (int i = 0; i < 2; i++) {
        mpq_init(thresholds[i]);
        (t->problem.objectives[i].direction == LW_MAXIMIZE ? mpq_set : mpq_neg)(thresholds[i],
                                                                                floors[i]);
        if (i || goal != LW_MULTI_OPTIMUM)
            query.thresholds[i] = (lw_multi_threshold){thresholds[i], strict && !i};
    }
    ck_assert_msg(lw_multi_solve(multi, &query, &result, &err), "seed %u: %s", t->seed,
                  err.message);
    mpq_clears(thresholds[0], thresholds[1], NULL);
    return result;
}

/* The controller meets the floors, by its policies' naive values. */
static void check_controller(trial *t, lw_multi *multi, const lw_multi_result *result,
                             mpq_t *floors)
{
    mpq_t sums[2], point[2];
    mpq_inits(sums[0], sums[1], point[0], point[1], NULL);
    for (size_t k = 0; k < result->count; k++) {
        lw_error err;
        lw_multi_policy policy;
        assert_ok(lw_multi_policy_of(multi, result->policies[k], &policy, &err), &err);
        for (uint32_t state = 0; state < t->model.mdp.state_count; state++)
            if (policy.choices[state] == LW_NONE)
                policy.choices[state] = t->model.mdp.first_choice[state];
        ck_assert(evaluate(t, policy.choices, point));
        for (int i = 0; i < 2; i++) {
            mpq_mul(point[i], point[i], result->shares[k]);
            mpq_add(sums[i], sums[i], point[i]);
        }
        lw_free(policy.choices);
    }
    for (int i = 0; i < 2; i++) {
        double value = fabs(mpq_get_d(sums[i]));
        ck_assert_msg(result->count && mpq_cmp(sums[i], floors[i]) >= 0 &&
                          result->attained[i].lower <= value * (1 + DBL_EPSILON) &&
                          value <= result->attained[i].upper,
                      "seed %u, objective %d", t->seed, i);
    }
    mpq_clears(sums[0], sums[1], point[0], point[1], NULL);
}

/* The second floor is that of a policy, or halfway between two. The first is then on the curve. */
static void check_thresholds(trial *t, lw_multi *multi, GRand *random)
{
    mpq_t floors[2];
    mpq_inits(floors[0], floors[1], NULL);
    mpq_add(floors[1], t->points[g_rand_int(random) % t->count][1],
            t->points[g_rand_int(random) % t->count][1]);
    mpq_div_2exp(floors[1], floors[1], 1);
    ck_assert(best_mixture(t, floors[1], floors[0]));
    lw_bounds optimum = ask(t, multi, floors, false, LW_MULTI_OPTIMUM).optimum;
    ck_assert_msg(optimum.lower <= lw_rational_below(floors[0]) &&
                      lw_rational_above(floors[0]) <= optimum.upper &&
                      optimum.upper - optimum.lower <= 1e-6 * fabs(optimum.upper) + 1e-100,
                  "seed %u: [%.17g, %.17g] for %.17g", t->seed, optimum.lower, optimum.upper,
                  mpq_get_d(floors[0]));
    lw_multi_result tie = ask(t, multi, floors, false, LW_MULTI_MARGIN);
    ck_assert_msg(tie.verdict == LW_HOLDS, "seed %u: a tie gives %d", t->seed, tie.verdict);
    check_controller(t, multi, &tie, floors);
    lw_multi_result miss = ask(t, multi, floors, true, LW_MULTI_MARGIN);
    ck_assert_msg(miss.verdict == LW_FAILS && miss.count, "seed %u: a strict tie gives %d", t->seed,
                  miss.verdict);
    mpq_clears(floors[0], floors[1], NULL);
}

/* No policy beats the points by more than the precision, for any of some weights. */
static void check_pareto(const trial *t, lw_multi *multi)
{
    lw_error err;
    lw_pareto pareto;
    assert_ok(lw_multi_pareto(multi, &(lw_multi_query){.precision = 1e-4}, &pareto, &err), &err);
    for (int step = 0; step <= 10; step++) {
        double weights[2] = {step / 10.0, 1 - step / 10.0}, ours = -INFINITY, best = -INFINITY;
        double signs[2], scale = 1e-9;
        for (int i = 0; i < 2; i++)
            signs[i] = t->problem.objectives[i].direction == LW_MAXIMIZE ? 1 : -1;
        for (const double *at = pareto.values; at < pareto.values + 2 * pareto.count; at += 2) {
            ours = fmax(ours, weights[0] * signs[0] * at[0] + weights[1] * signs[1] * at[1]);
            scale = fmax(scale, weights[0] * at[0] + weights[1] * at[1]);
        }
        for (size_t k = 0; k < t->count; k++)
            best = fmax(best, weights[0] * mpq_get_d(t->points[k][0]) +
                                  weights[1] * mpq_get_d(t->points[k][1]));
        ck_assert_msg(fabs(ours - best) <= 2e-4 * scale, "seed %u: %g, not %g", t->seed, ours,
                      best);
    }
    lw_free(pareto.values);
}

START_TEST(optima_ties_and_pareto_sets_are_right)
{
    int checked = 0;
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree trial *t = g_new0(trial, 1);
        lw_error err;
        t->seed = seed;
        for (size_t k = 0; k < MOST_POLICIES; k++)
            mpq_inits(t->points[k][0], t->points[k][1], NULL);
        draw_model(random, t);
        try_all_policies(t);
        if (t->count && !t->unbounded) {
            lw_multi *multi = lw_multi_new(&t->problem, &err);
            check_thresholds(t, multi, random);
            check_thresholds(t, multi, random);
            check_pareto(t, multi);
            lw_multi_free(multi);
            checked++;
        }
        for (size_t k = 0; k < MOST_POLICIES; k++)
            mpq_clears(t->points[k][0], t->points[k][1], NULL);
        lw_graph_free(t->problem.graph);
        sketch_clear(&t->model);
    }
    ck_assert_int_gt(checked, SEEDS / 2);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, optima_ties_and_pareto_sets_are_right);
}

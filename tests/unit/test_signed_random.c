/* Rewards of either sign on small random models, against trying every memoryless policy. */
#include <glib.h>

#include "sketch.h"
#include "solvers/rows.h"
#include "solvers/signed.h"
#include "suite.h"

enum { MOST = 6, SEEDS = 2500, DOUBLINGS = 24 };
#define TOLERANCE 1e-7

typedef struct {
    unsigned seed;
    sketch model; /* state 0 is the goal */
    uint32_t size;
    lw_measure measure;
    double sign; /* turns a reward into a cost */
    double exact[MOST];
} trial;

typedef struct {
    double at[MOST][MOST];
} matrix;

/* What one policy does from each state. */
typedef struct {
    double total[MOST], gain[MOST];
    bool arrives[MOST], rests[MOST], gains[MOST], loses[MOST], cancels[MOST];
    bool reaches[MOST][MOST];
} outcome;

static void draw(trial *t, GRand *random)
{
    bool rates = t->seed % 5 == 0;
    int choices = rates ? 1 : 1 + (int)(t->seed % 3), least = g_rand_int_range(random, -3, 0);
    int most = g_rand_int_range(random, 0, 6);
    t->size = g_rand_int_range(random, 2, MOST + 1);
    t->model = sketch_new(rates);
    t->model.rewards.negative = true;
    sketch_sink(&t->model);
    for (uint32_t state = 1; state < t->size; state++) {
        sketch_state(&t->model, 0);
        for (int left = g_rand_int_range(random, 1, choices + 1); left > 0; left--) {
            bool earns = g_rand_int_range(random, 0, 4);
            sketch_choice(&t->model, earns ? g_rand_int_range(random, least, most + 1) : 0);
            int thirds = g_rand_int_range(random, 1, 4);
            sketch_entry(&t->model, g_rand_int_range(random, 0, (int)t->size), thirds, 3);
            if (thirds < 3)
                sketch_entry(&t->model, g_rand_int_range(random, 0, (int)t->size), 3 - thirds,
                             rates ? 4 : 3);
        }
    }
}

/* Sums the costs of 2^DOUBLINGS lazy steps, each of which moves with half the weights. */
static void sum_steps(const trial *t, matrix step, const double *cost, outcome *o)
{
    for (uint32_t i = 0; i < t->size; i++)
        o->total[i] = cost[i] / 2;
    for (int round = 0; round < DOUBLINGS; round++) {
        matrix square = {0};
        double later[MOST] = {0};
        for (uint32_t i = 0; i < t->size; i++)
            for (uint32_t j = 0; j < t->size; j++) {
                later[i] += step.at[i][j] * o->total[j];
                for (uint32_t k = 0; k < t->size; k++)
                    square.at[i][k] += step.at[i][j] * step.at[j][k];
            }
        for (uint32_t i = 0; i < t->size; i++) {
            o->total[i] += later[i];
            o->gain[i] = ldexp(later[i], 1 - round);
        }
        step = square;
    }
}

static outcome follow(const trial *t, const uint32_t *policy)
{
    const lw_mdp *rows = &t->model.mdp;
    outcome o = {0};
    matrix step = {0};
    double cost[MOST];
    for (uint32_t i = 0; i < t->size; i++) {
        const lw_rewards *rewards = &t->model.rewards;
        cost[i] = t->sign * lw_weights_values(rewards->values)[rewards->choice[policy[i]]];
        o.reaches[i][i] = true;
        step.at[i][i] = 1;
        LW_FOREACH_ENTRY (entry, rows, policy[i]) {
            double half = lw_weights_values(rows->weights)[lw_entry_weight(rows, entry)] / 2;
            step.at[i][rows->target[entry]] += half;
            step.at[i][i] -= half;
            o.reaches[i][rows->target[entry]] = true;
        }
    }
    sum_steps(t, step, cost, &o);
    for (uint32_t k = 0; k < t->size; k++)
        for (uint32_t i = 0; i < t->size; i++)
            for (uint32_t j = 0; j < t->size; j++)
                o.reaches[i][j] |= o.reaches[i][k] && o.reaches[k][j];
    for (uint32_t i = 0; i < t->size; i++)
        o.arrives[i] = o.rests[i] = true;
    for (uint32_t j = 1; j < t->size; j++) {
        bool recurrent = true;
        for (uint32_t k = 0; k < t->size; k++)
            recurrent &= !o.reaches[j][k] || o.reaches[k][j];
        for (uint32_t i = 0; recurrent && i < t->size; i++) {
            if (!o.reaches[i][j])
                continue;
            o.arrives[i] = false;
            o.rests[i] &= cost[j] == 0;
            o.gains[i] |= o.gain[j] < -TOLERANCE;
            o.loses[i] |= o.gain[j] > TOLERANCE;
            o.cancels[i] |= cost[j] != 0 && fabs(o.gain[j]) <= TOLERANCE;
        }
    }
    return o;
}

static GArray *follow_all(const trial *t)
{
    const uint32_t *first = t->model.mdp.first_choice;
    GArray *all = g_array_new(false, false, sizeof(outcome));
    uint32_t policy[MOST];
    memcpy(policy, first, t->size * sizeof *policy);
    for (uint32_t carry = 0; carry < t->size;) {
        outcome o = follow(t, policy);
        g_array_append_val(all, o);
        for (carry = 0; carry < t->size && ++policy[carry] == first[carry + 1]; carry++)
            policy[carry] = first[carry];
    }
    return all;
}

/* The least cost, or NaN if there is none. `*cancels` says that a refusal is possible. */
static double least_cost(const trial *t, const GArray *all, uint32_t state, bool *cancels)
{
    const outcome *each = (const outcome *)all->data;
    bool until = t->measure == LW_MEASURE_REWARD_UNTIL, can_arrive[MOST] = {0}, torn = false;
    for (guint p = 0; p < all->len; p++)
        for (uint32_t i = 0; i < t->size; i++)
            can_arrive[i] |= each[p].arrives[i];
    double least = INFINITY;
    for (const outcome *o = each; o < each + all->len; o++) {
        bool may_return = true;
        for (uint32_t i = 0; i < t->size; i++)
            may_return &= !o->reaches[state][i] || can_arrive[i];
        *cancels |= o->cancels[state];
        if (t->measure == LW_MEASURE_LONG_RUN_REWARD)
            least = fmin(least, o->gain[state]);
        else if (until ? o->arrives[state] : o->rests[state])
            least = fmin(least, o->total[state]);
        else if (until ? t->sign < 0 || (may_return && o->gains[state])
                       : o->gains[state] && !o->loses[state])
            least = -INFINITY;
        else
            torn |= !until && o->gains[state];
    }
    return torn && least == INFINITY ? NAN : least;
}

static void keep_exact(void *user, uint32_t state, mpq_srcptr value, bool irrational)
{
    ck_assert(!irrational);
    ((trial *)user)->exact[state] = mpq_get_d(value);
}

static void check_policy(const trial *t, uint32_t *policy, uint32_t start, double cost)
{
    policy[0] = 0;
    outcome o = follow(t, policy);
    bool long_run = t->measure == LW_MEASURE_LONG_RUN_REWARD;
    ck_assert(long_run || (t->measure == LW_MEASURE_REWARD_UNTIL ? o.arrives : o.rests)[start]);
    ck_assert_msg(fabs((long_run ? o.gain : o.total)[start] - cost) <=
                      TOLERANCE + 1e-6 * fabs(cost),
                  "seed %u: the strategy misses %g", t->seed, cost);
}

/* Returns whether the value is finite. */
static bool check(trial *t, lw_graph *graph, lw_set preferred)
{
    uint32_t start = t->size - 1, example = LW_NONE, policy[MOST];
    lw_set goal = 1, wanted = 1U << start;
    g_autoptr(GArray) all = follow_all(t);
    bool cancels = false;
    double cost = least_cost(t, all, start, &cancels), value = t->sign * cost;
    lw_objective objective = {t->measure, t->sign > 0 ? LW_MINIMIZE : LW_MAXIMIZE,
                              .goal = t->measure == LW_MEASURE_REWARD_UNTIL ? &goal : NULL,
                              .wanted = &wanted};
    lw_signed_query query = {
        graph, &objective, t->model.mdp.weights, &t->model.rewards, t->seed % 7 ? NULL : keep_exact,
        t,     &example};
    lw_solve_options options = {.policy = isfinite(cost) ? policy : NULL,
                                .preferred = t->seed % 4 ? NULL : &preferred};
    lw_bounds values[MOST];
    lw_error err;
    if (!lw_signed_solve(&query, &options, values, &err)) {
        assert_error(&err, LW_BAD_INPUT, "no value");
        ck_assert_msg((cancels || isnan(cost)) && example < t->size, "seed %u is refused", t->seed);
        return false;
    }
    lw_bounds found = values[start];
    double room = isinf(value) ? 0 : TOLERANCE * (1 + fabs(value));
    ck_assert_msg(found.lower - room <= value && value <= found.upper + room &&
                      (found.lower == found.upper ||
                       found.upper - found.lower <= 1e-6 * fabs(found.lower) + 1e-250),
                  "seed %u: [%.17g, %.17g] for %.17g", t->seed, found.lower, found.upper, value);
    if (isinf(cost))
        return false;
    ck_assert(!query.report || fabs(t->exact[start] - value) <= room);
    check_policy(t, policy, start, cost);
    return true;
}

START_TEST(values_and_strategies_are_those_of_the_best_policy)
{
    static const lw_measure measures[] = {LW_MEASURE_REWARD_UNTIL, LW_MEASURE_TOTAL_REWARD,
                                          LW_MEASURE_LONG_RUN_REWARD};
    unsigned finite = 0;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        trial t = {seed, .measure = measures[_i / 2], .sign = _i % 2 ? -1 : 1};
        draw(&t, random);
        lw_graph *graph = lw_graph_new(test_context, &t.model.mdp);
        finite += check(&t, graph, g_rand_int(random) & ((1U << t.model.mdp.choice_count) - 1));
        lw_graph_free(graph);
        sketch_clear(&t.model);
    }
    ck_assert_uint_gt(finite, SEEDS / 4);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, values_and_strategies_are_those_of_the_best_policy, 0, 6);
}

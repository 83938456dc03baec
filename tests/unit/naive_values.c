#include "naive_values.h"

#include <string.h>

enum { N = NAIVE_STATES };

/* Sets of states are bit masks here. */
typedef struct {
    int size;
    mpq_t step[N][N], reward[N], time[N];
    unsigned reach[N];
} chain;

#define FOREACH_BIT(state, mask)                                                                   \
    for (int(state) = 0; (state) < N; (state)++)                                                   \
        if ((mask) >> (state)&1)

void naive_values_init(naive_values *values)
{
    for (int i = 0; i < N; i++) {
        mpq_init(values->finite[i]);
        values->infinite[i] = false;
    }
}

void naive_values_clear(naive_values *values)
{
    for (int i = 0; i < N; i++)
        mpq_clear(values->finite[i]);
}

static void for_each_number(chain *c, void (*visit)(mpq_ptr))
{
    for (int i = 0; i < N; i++) {
        visit(c->reward[i]);
        visit(c->time[i]);
        for (int j = 0; j < N; j++)
            visit(c->step[i][j]);
    }
}

static void add_product(mpq_ptr sum, mpq_srcptr a, mpq_srcptr b)
{
    mpq_t product;
    mpq_init(product);
    mpq_mul(product, a, b);
    mpq_add(sum, sum, product);
    mpq_clear(product);
}

static mpq_srcptr reward_at(const lw_rewards *rewards, const uint32_t *array, uint32_t index)
{
    return lw_weights_exact(rewards->values, array ? array[index] : LW_WEIGHT_ZERO)->value;
}

static void load_state(chain *c, naive_problem problem, int state, uint32_t choice)
{
    const lw_mdp *mdp = problem.mdp;
    const lw_rewards *rewards = problem.rewards;
    mpq_add(c->reward[state], reward_at(rewards, rewards->state, state),
            reward_at(rewards, rewards->choice, choice));
    for (uint32_t entry = mdp->first_entry[choice]; entry < mdp->first_entry[choice + 1]; entry++) {
        mpq_srcptr weight = lw_weights_exact(mdp->weights, lw_entry_weight(mdp, entry))->value;
        mpq_add(c->step[state][mdp->target[entry]], c->step[state][mdp->target[entry]], weight);
        mpq_add(c->time[state], c->time[state], weight);
        add_product(c->reward[state], weight, reward_at(rewards, rewards->entry, entry));
    }
    mpq_inv(c->time[state], c->time[state]);
    mpq_mul(c->reward[state], c->reward[state], c->time[state]);
    for (int j = 0; j < c->size; j++)
        mpq_mul(c->step[state][j], c->step[state][j], c->time[state]);
}

static void load(chain *c, naive_problem problem, const uint32_t *policy, unsigned moving)
{
    c->size = (int)problem.mdp->state_count;
    for (int i = 0; i < c->size; i++) {
        if (policy[i] != LW_NONE && moving >> i & 1) {
            load_state(c, problem, i, policy[i]);
        } else {
            mpq_set_ui(c->step[i][i], 1, 1);
            mpq_set_ui(c->time[i], 1, 1);
        }
        c->reach[i] = 1U << i;
        for (int j = 0; j < c->size; j++)
            c->reach[i] |= (unsigned)mpq_sgn(c->step[i][j]) << j;
    }
    for (int via = 0; via < c->size; via++)
        for (int i = 0; i < c->size; i++)
            if (c->reach[i] >> via & 1)
                c->reach[i] |= c->reach[via];
}

/* Solves x = gain + step x for the `unknown` states, by Gauss and Jordan. `gain` may be NULL. */
static void solve(chain *c, unsigned unknown, mpq_t *gain, mpq_t *x)
{
    chain system;
    for_each_number(&system, mpq_init);
    mpq_t *right = system.reward, *factor = system.time;
    FOREACH_BIT (i, unknown) {
        if (gain)
            mpq_set(right[i], gain[i]);
        FOREACH_BIT (j, ~unknown)
            add_product(right[i], c->step[i][j], x[j]);
        mpq_set_ui(system.step[i][i], 1, 1);
        FOREACH_BIT (j, unknown)
            mpq_sub(system.step[i][j], system.step[i][j], c->step[i][j]);
    }
    FOREACH_BIT (pivot, unknown) {
        FOREACH_BIT (i, unknown & ~(1U << pivot)) {
            mpq_div(*factor, system.step[i][pivot], system.step[pivot][pivot]);
            mpq_neg(*factor, *factor);
            add_product(right[i], *factor, right[pivot]);
            FOREACH_BIT (j, unknown)
                add_product(system.step[i][j], *factor, system.step[pivot][j]);
        }
    }
    FOREACH_BIT (i, unknown)
        mpq_div(x[i], right[i], system.step[i][i]);
    for_each_number(&system, mpq_clear);
}

static unsigned recurrent_states(const chain *c)
{
    unsigned recurrent = (1U << c->size) - 1;
    for (int i = 0; i < c->size; i++)
        FOREACH_BIT (j, c->reach[i])
            if (!(c->reach[j] >> i & 1))
                recurrent &= ~(1U << i);
    return recurrent;
}

/* The mean of a round trip from `hub`. */
static void find_mean(chain *c, int hub, mpq_ptr mean)
{
    naive_values collected[2];
    mpq_t *gains[2] = {c->reward, c->time};
    for (int k = 0; k < 2; k++) {
        naive_values_init(&collected[k]);
        mpq_t *x = collected[k].finite;
        solve(c, c->reach[hub] & ~(1U << hub), gains[k], x);
        mpq_set(x[hub], gains[k][hub]);
        FOREACH_BIT (j, ~(1U << hub))
            add_product(x[hub], c->step[hub][j], x[j]);
    }
    mpq_div(mean, collected[0].finite[hub], collected[1].finite[hub]);
    naive_values_clear(&collected[0]);
    naive_values_clear(&collected[1]);
}

/* Gives a recurrent state its value. Returns whether that is infinite. */
static bool value_at_rest(chain *c, lw_measure measure, int state, unsigned goal, unsigned moving,
                          mpq_ptr value)
{
    bool in_goal = goal >> state & 1;
    switch (measure) {
    case LW_MEASURE_UNTIL:
    case LW_MEASURE_NOT_UNTIL:
        mpq_set_ui(value, in_goal == (measure == LW_MEASURE_UNTIL), 1);
        return false;
    case LW_MEASURE_REWARD_UNTIL:
        return !in_goal;
    case LW_MEASURE_TOTAL_REWARD:
        return mpq_sgn(c->reward[state]) || !((goal | moving) >> state & 1);
    default:
        find_mean(c, state, value);
        return false;
    }
}

void naive_evaluate(naive_problem problem, const uint32_t *policy, naive_values *values)
{
    const lw_objective *objective = problem.objective;
    lw_measure measure = objective->measure;
    unsigned all = (1U << problem.mdp->state_count) - 1;
    unsigned goal = objective->goal ? *objective->goal : 0;
    unsigned moving = (objective->stay ? *objective->stay : all) & ~goal;
    if (measure == LW_MEASURE_LONG_RUN_SHARE || measure == LW_MEASURE_LONG_RUN_REWARD)
        moving = all;
    chain c;
    for_each_number(&c, mpq_init);
    load(&c, problem, policy, moving);
    FOREACH_BIT (i, measure == LW_MEASURE_LONG_RUN_SHARE ? all : 0) {
        mpq_set_ui(c.reward[i], goal >> i & 1, 1);
        mpq_mul(c.reward[i], c.reward[i], c.time[i]);
    }
    unsigned recurrent = recurrent_states(&c), infinite = 0;
    FOREACH_BIT (i, recurrent) {
        mpq_set_ui(values->finite[i], 0, 1);
        infinite |= (unsigned)value_at_rest(&c, measure, i, goal, moving, values->finite[i]) << i;
    }
    bool earns = measure == LW_MEASURE_REWARD_UNTIL || measure == LW_MEASURE_TOTAL_REWARD;
    solve(&c, all & ~recurrent, earns ? c.reward : NULL, values->finite);
    FOREACH_BIT (i, all)
        values->infinite[i] = c.reach[i] & infinite;
    for_each_number(&c, mpq_clear);
}

static uint32_t next_allowed(naive_problem problem, uint32_t state, uint32_t from)
{
    const lw_set *allowed = problem.objective->allowed;
    for (uint32_t choice = from; choice < problem.mdp->first_choice[state + 1]; choice++)
        if (!allowed || lw_set_has(allowed, choice))
            return choice;
    return LW_NONE;
}

static bool next_policy(naive_problem problem, uint32_t *policy)
{
    for (uint32_t i = 0; i < problem.mdp->state_count; i++) {
        if (policy[i] != LW_NONE)
            policy[i] = next_allowed(problem, i, policy[i] + 1);
        if (policy[i] != LW_NONE)
            return true;
        policy[i] = next_allowed(problem, i, problem.mdp->first_choice[i]);
    }
    return false;
}

void naive_optimize(naive_problem problem, naive_values *best)
{
    uint32_t policy[N];
    memset(policy, 0xff, sizeof policy);
    next_policy(problem, policy);
    naive_evaluate(problem, policy, best);
    naive_values values;
    naive_values_init(&values);
    while (next_policy(problem, policy)) {
        naive_evaluate(problem, policy, &values);
        for (uint32_t i = 0; i < problem.mdp->state_count; i++) {
            int order = values.infinite[i] || best->infinite[i]
                            ? values.infinite[i] - best->infinite[i]
                            : mpq_cmp(values.finite[i], best->finite[i]);
            if ((order > 0) == (problem.objective->direction == LW_MAXIMIZE)) {
                mpq_set(best->finite[i], values.finite[i]);
                best->infinite[i] = values.infinite[i];
            }
        }
    }
    naive_values_clear(&values);
}

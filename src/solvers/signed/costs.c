/* The rows and the exact reduced costs of a shortest path problem. */
#include <glib.h>

#include "solvers/signed/ssp.h"

/* Smaller values need not meet the precision. */
#define LEAST_PRECISE_VALUE 1e-250
/* A rare ending would make the offset, and so the reduced costs, overflow. */
#define GREATEST_OFFSET 1e250
/* Subnormal rewards are slow to solve, so a smaller reduced cost gets this added to both parts. */
#define LEAST_PART 0x1p-980

bool lw_signed_reward(const lw_signed_query *query, uint32_t state, uint32_t choice, mpq_ptr reward,
                      mpq_ptr scratch)
{
    const lw_mdp *rows = lw_graph_rows(query->graph);
    const lw_rewards *rewards = query->rewards;
    const lw_number *staying =
        lw_weights_exact(rewards->values, rewards->state ? rewards->state[state] : LW_WEIGHT_ZERO);
    const lw_number *choosing = lw_weights_exact(
        rewards->values, rewards->choice ? rewards->choice[choice] : LW_WEIGHT_ZERO);
    bool irrational = staying->irrational || choosing->irrational;
    mpq_add(reward, staying->value, choosing->value);
    LW_FOREACH_ENTRY (entry, rows, choice) {
        const lw_number *weight = lw_weights_exact(query->weights, lw_entry_weight(rows, entry));
        irrational |= weight->irrational;
        if (!rewards->entry)
            continue;
        const lw_number *moving = lw_weights_exact(rewards->values, rewards->entry[entry]);
        irrational |= moving->irrational;
        mpq_mul(scratch, weight->value, moving->value);
        mpq_add(reward, reward, scratch);
    }
    return irrational;
}

static double add_rounded(mpq_srcptr offset, double term, double (*round)(mpq_srcptr))
{
    if (isinf(term))
        return term;
    mpq_t sum;
    mpq_init(sum);
    mpq_set_d(sum, term);
    mpq_add(sum, sum, offset);
    double rounded = round(sum);
    mpq_clear(sum);
    return rounded;
}

lw_bounds lw_signed_add(mpq_srcptr offset, lw_bounds bounds)
{
    return (lw_bounds){add_rounded(offset, bounds.lower, lw_rational_below),
                       add_rounded(offset, bounds.upper, lw_rational_above)};
}

bool lw_signed_precise(lw_bounds bounds, double precision)
{
    return lw_bounds_within(bounds, precision) ||
           lw_bounds_within((lw_bounds){-bounds.upper, -bounds.lower}, precision) ||
           fmax(-bounds.lower, bounds.upper) < LEAST_PRECISE_VALUE;
}

bool lw_solve_once(lw_graph *graph, const lw_objective *objective, const lw_weights *weights,
                   const lw_rewards *rewards, const lw_solve_options *options, lw_bounds *values,
                   lw_error *err)
{
    lw_plan *plan = lw_plan_new(graph, objective, rewards, err);
    bool ok = plan && lw_plan_solve(plan, weights, rewards, options, values, err);
    lw_plan_free(plan);
    return ok;
}

bool lw_add_exact_values(lw_graph *graph, const lw_objective *objective, const lw_weights *weights,
                         const lw_rewards *rewards, int sign, mpq_t *sums, bool *solved,
                         lw_error *err)
{
    lw_plan *plan = lw_plan_new(graph, objective, rewards, err);
    lw_exact *exact = plan ? lw_plan_solve_exactly(plan, weights, rewards, NULL, NULL, err) : NULL;
    bool ok = exact != NULL;
    *solved &= ok && lw_exact_outcome(exact) != LW_EXACT_TOO_HARD;
    for (uint32_t state = 0; *solved && state < lw_graph_rows(graph)->state_count; state++)
        if (lw_set_admits(objective->wanted, state))
            (sign > 0 ? mpq_add : mpq_sub)(sums[state], sums[state], lw_exact_value(exact, state));
    lw_exact_free(exact);
    lw_plan_free(plan);
    return ok;
}

static void add_entry(lw_mdp *rows, uint32_t target, uint32_t weight)
{
    rows->target[rows->entry_count] = target;
    rows->weight[rows->entry_count++] = weight;
}

static void close_choice(lw_ssp *ssp, uint32_t origin)
{
    lw_mdp *rows = &ssp->rows;
    if (origin == LW_NONE || lw_set_admits(ssp->options->preferred, origin))
        lw_set_add(ssp->preferred, rows->choice_count);
    ssp->origin[rows->choice_count++] = origin;
    rows->first_entry[rows->choice_count] = rows->entry_count;
}

static void copy_rows(lw_ssp *ssp, const lw_mdp *from)
{
    lw_mdp *rows = &ssp->rows;
    uint32_t sink = from->state_count;
    for (uint32_t state = 0; state <= sink; state++) {
        bool inside = state < sink && lw_set_has(ssp->states, state);
        if (!inside || (ssp->stops && lw_set_has(ssp->stops, state))) {
            add_entry(rows, sink, LW_WEIGHT_ONE);
            close_choice(ssp, LW_NONE);
        }
        if (inside) {
            lw_set_add(ssp->finite, state);
            LW_FOREACH_CHOICE (choice, from, state) {
                if (!lw_set_admits(ssp->choices, choice))
                    continue;
                LW_FOREACH_ENTRY (entry, from, choice) {
                    uint32_t target = from->target[entry];
                    add_entry(rows, lw_set_has(ssp->states, target) ? target : sink,
                              lw_entry_weight(from, entry));
                }
                close_choice(ssp, choice);
            }
        }
        rows->first_choice[state + 1] = rows->choice_count;
    }
    lw_set_add(ssp->sink, sink);
}

bool lw_ssp_build(lw_ssp *ssp, lw_error *err)
{
    lw_context *context = ssp->context = lw_graph_context(ssp->query->graph);
    const lw_mdp *from = lw_graph_rows(ssp->query->graph);
    lw_mdp *rows = &ssp->rows;
    size_t size = from->state_count + 1, choices = from->choice_count + size,
           entries = from->entry_count + size;
    *rows = (lw_mdp){.state_count = size, .rates = from->rates};
    if (!LW_RESERVE(context, rows->first_choice, size + 1, err) ||
        !LW_RESERVE(context, rows->first_entry, choices + 1, err) ||
        !LW_RESERVE(context, rows->target, entries, err) ||
        !LW_RESERVE(context, rows->weight, entries, err) ||
        !LW_RESERVE(context, ssp->origin, choices, err) ||
        !LW_RESERVE(context, ssp->sign, choices, err) ||
        !LW_RESERVE(context, ssp->positive.choice, choices, err) ||
        !LW_RESERVE(context, ssp->negative.choice, choices, err) ||
        !LW_RESERVE(context, ssp->preferred, lw_set_words(choices), err) ||
        !LW_RESERVE(context, ssp->zero_reward, lw_set_words(choices), err) ||
        !LW_RESERVE(context, ssp->sink, lw_set_words(size), err) ||
        !LW_RESERVE(context, ssp->finite, lw_set_words(size), err) ||
        !LW_RESERVE(context, ssp->values, size, err) ||
        !LW_RESERVE(context, ssp->policy, size, err) ||
        !lw_rational_vector_reserve(context, &ssp->potential, size, err))
        return false;
    copy_rows(ssp, from);
    ssp->graph = lw_graph_new(context, rows);
    if (!lw_ssp_reduce(ssp, err))
        return false;
    for (uint32_t choice = 0; choice < rows->choice_count; choice++)
        if (!ssp->sign[choice])
            lw_set_add(ssp->zero_reward, choice);
    return true;
}

void lw_ssp_clear(lw_ssp *ssp)
{
    lw_graph_free(ssp->graph);
    lw_mdp_clear(&ssp->rows);
    lw_rewards_clear(&ssp->positive);
    lw_rational_vector_clear(&ssp->potential);
    LW_FREE_ALL(ssp->origin, ssp->sign, ssp->negative.choice, ssp->preferred, ssp->zero_reward,
                ssp->sink, ssp->finite, ssp->values, ssp->policy);
}

static mpq_srcptr weight_of(const lw_ssp *ssp, uint32_t entry)
{
    return lw_weights_exact(ssp->query->weights, ssp->rows.weight[entry])->value;
}

static void find_reduced_cost(lw_ssp *ssp, uint32_t state, uint32_t choice, mpq_ptr cost,
                              mpq_ptr scratch)
{
    mpq_t *h = ssp->potential.at;
    mpq_set_ui(cost, 0, 1);
    if (ssp->origin[choice] != LW_NONE)
        ssp->irrational |= lw_signed_reward(ssp->query, state, ssp->origin[choice], cost, scratch);
    if (ssp->negated)
        mpq_neg(cost, cost);
    LW_FOREACH_ENTRY (entry, &ssp->rows, choice) {
        if (mpq_equal(h[ssp->rows.target[entry]], h[state]))
            continue;
        mpq_sub(scratch, h[ssp->rows.target[entry]], h[state]);
        mpq_mul(scratch, scratch, weight_of(ssp, entry));
        mpq_add(cost, cost, scratch);
    }
}

/* Changes both numbers. */
static void split(lw_ssp *ssp, uint32_t choice, lw_number *cost, lw_number *scratch)
{
    lw_weights *table = ssp->positive.values;
    int sign = mpq_sgn(cost->value);
    uint32_t smaller = LW_WEIGHT_ZERO;
    mpq_abs(cost->value, cost->value);
    if (sign && mpq_get_d(cost->value) < LEAST_PART) {
        mpq_set_d(scratch->value, LEAST_PART);
        mpq_add(cost->value, cost->value, scratch->value);
        smaller = lw_weights_add(table, scratch);
    }
    uint32_t larger = lw_weights_add(table, cost);
    ssp->sign[choice] = (int8_t)sign;
    ssp->positive.choice[choice] = sign > 0 ? larger : smaller;
    ssp->negative.choice[choice] = sign > 0 ? smaller : larger;
}

bool lw_ssp_reduce(lw_ssp *ssp, lw_error *err)
{
    lw_weights_free(ssp->positive.values);
    ssp->positive.values = ssp->negative.values = lw_weights_new(ssp->context);
    memset(ssp->positive.choice, 0, ssp->rows.choice_count * sizeof *ssp->positive.choice);
    memset(ssp->negative.choice, 0, ssp->rows.choice_count * sizeof *ssp->negative.choice);
    lw_number cost, scratch;
    lw_number_init(&cost);
    lw_number_init(&scratch);
    LW_SET_FOREACH (state, ssp->finite, ssp->rows.state_count)
        LW_FOREACH_CHOICE (choice, &ssp->rows, state) {
            find_reduced_cost(ssp, state, choice, cost.value, scratch.value);
            split(ssp, choice, &cost, &scratch);
        }
    lw_number_clear(&cost);
    lw_number_clear(&scratch);
    return lw_weights_intact(ssp->positive.values, err) && lw_keep_going(ssp->context, err);
}

bool lw_ssp_offset_final_costs(lw_ssp *ssp, int sign, lw_error *err)
{
    const lw_mdp *rows = &ssp->rows;
    mpq_t offset, cost, ending;
    mpq_inits(offset, cost, ending, NULL);
    bool possible = true;
    LW_SET_FOREACH (state, ssp->finite, rows->state_count)
        LW_FOREACH_CHOICE (choice, rows, state) {
            if (!possible || ssp->sign[choice] != sign)
                continue;
            find_reduced_cost(ssp, state, choice, cost, ending);
            mpq_set_ui(ending, 0, 1);
            LW_FOREACH_ENTRY (entry, rows, choice)
                if (lw_set_has(ssp->sink, rows->target[entry]))
                    mpq_add(ending, ending, weight_of(ssp, entry));
            possible = mpq_sgn(ending) > 0;
            if (possible)
                mpq_div(cost, cost, ending);
            if ((sign < 0 ? mpq_cmp(cost, offset) : mpq_cmp(offset, cost)) < 0)
                mpq_set(offset, cost);
        }
    possible &= mpq_sgn(offset) && fabs(lw_rational_nearest(offset)) < GREATEST_OFFSET;
    LW_SET_FOREACH (state, ssp->finite, possible ? rows->state_count : 0)
        mpq_set(ssp->potential.at[state], offset);
    mpq_clears(offset, cost, ending, NULL);
    return !possible || lw_ssp_reduce(ssp, err);
}

/* Whether the sum of costs fails to settle on a choice of an end component of mean cost 0. A run
 * that must leave again only needs the sum to follow from the state. If chance moves it, it is a
 * fair random walk, and has no expectation under a controller that waits until it is ahead (the
 * "gambling" components of Baier, Bertrand, Dubslaff, Gburek and Sankur, 2018). */
static bool fluctuates(const lw_ssp *ssp, uint32_t choice)
{
    mpq_t *h = ssp->potential.at;
    const uint32_t *target = ssp->rows.target;
    if (ssp->query->objective->measure == LW_MEASURE_TOTAL_REWARD)
        return !lw_set_has(ssp->zero_reward, choice);
    LW_FOREACH_ENTRY (entry, &ssp->rows, choice)
        if (!mpq_equal(h[target[entry]], h[target[ssp->rows.first_entry[choice]]]))
            return true;
    return false;
}

/* Once the potential has given a lower bound, the end components of mean cost 0 are those whose
 * reduced costs are all 0. */
bool lw_ssp_check_values_exist(const lw_ssp *ssp, lw_error *err)
{
    LW_AUTO lw_set *tight = lw_set_new(ssp->context, ssp->rows.choice_count, err);
    if (!tight)
        return false;
    for (uint32_t choice = 0; choice < ssp->rows.choice_count; choice++)
        if (!ssp->sign[choice])
            lw_set_add(tight, choice);
    LW_AUTO lw_set *inner = NULL;
    if (!lw_graph_mecs(ssp->graph, ssp->finite, tight, NULL, &inner, err))
        return false;
    LW_SET_FOREACH (choice, inner, ssp->rows.choice_count)
        if (fluctuates(ssp, choice)) {
            *ssp->query->example = lw_choice_owner(&ssp->rows, choice);
            return lw_fail(err, LW_NOWHERE,
                           "this expected reward has no value: gains and losses cancel on average "
                           "in a cycle that a run can stay in, so their sum never settles");
        }
    return true;
}

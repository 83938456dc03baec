/* A weighted sum as an expected cost until a sink, for the ordinary solvers.
 *
 * A step costs what it adds to the totals. Staying in a final MEC costs its long-run value, where
 * one that maximises counts as its ceiling less its value. So no cost is negative, unless a total
 * maximises, and
 *
 *   sum = sum of weight * ceiling over those objectives - least expected cost. */
#include <glib.h>

#include "solvers/multi/weighted.h"
#include "solvers/rows.h"
#include "solvers/signed/ssp.h"

void lw_multi_ssp_clear(lw_multi_ssp *ssp)
{
    lw_plan_free(ssp->plan);
    lw_graph_free(ssp->graph);
    lw_mdp_clear(&ssp->rows);
    lw_rewards_clear(&ssp->costs);
    lw_free(ssp->origin);
    lw_free(ssp->sink);
    lw_free(ssp->wanted);
}

static bool stands_for_mec(const lw_multi_model *model, uint32_t state)
{
    uint32_t mec = model->mecs.of_state[state];
    return mec != LW_NONE && model->mecs.states[model->mecs.first[mec]] == state;
}

static void add_entry(lw_mdp *rows, uint32_t target, uint32_t weight)
{
    rows->target[rows->entry_count] = target;
    rows->weight[rows->entry_count++] = weight;
}

static void close_choice(lw_multi_ssp *ssp, uint32_t origin)
{
    ssp->origin[ssp->rows.choice_count++] = origin;
    ssp->rows.first_entry[ssp->rows.choice_count] = ssp->rows.entry_count;
}

static bool build(lw_multi_ssp *ssp, const lw_multi_model *model, lw_error *err)
{
    lw_context *context = model->context;
    const lw_mdp *from = model->rows;
    lw_mdp *rows = &ssp->rows;
    size_t sink = from->state_count, size = sink + 1, choices = from->choice_count + size;
    *rows = (lw_mdp){.state_count = size};
    if (!LW_RESERVE(context, rows->first_choice, size + 1, err) ||
        !LW_RESERVE(context, rows->first_entry, choices + 1, err) ||
        !LW_RESERVE(context, rows->target, from->entry_count + size, err) ||
        !LW_RESERVE(context, rows->weight, from->entry_count + size, err) ||
        !LW_RESERVE(context, ssp->origin, choices, err) ||
        !LW_RESERVE(context, ssp->costs.choice, choices, err) ||
        !LW_RESERVE(context, ssp->sink, lw_set_words(size), err) ||
        !LW_RESERVE(context, ssp->wanted, lw_set_words(size), err))
        return false;
    for (uint32_t state = 0; state <= sink; state++) {
        bool inside = state < sink && lw_set_has(model->last_states, state);
        if (!inside || stands_for_mec(model, state)) {
            add_entry(rows, sink, LW_WEIGHT_ONE);
            close_choice(ssp, LW_NONE);
        }
        for (uint32_t choice = inside ? from->first_choice[state] : 0;
             inside && choice < from->first_choice[state + 1]; choice++) {
            if (!lw_set_has(model->usable, choice))
                continue;
            LW_FOREACH_ENTRY (entry, from, choice)
                add_entry(rows, from->target[entry], lw_entry_weight(from, entry));
            close_choice(ssp, choice);
        }
        rows->first_choice[state + 1] = rows->choice_count;
    }
    lw_set_add(ssp->sink, sink);
    memcpy(ssp->wanted, lw_model_layer(model, model->horizon), lw_set_words(sink) * sizeof(lw_set));
    ssp->graph = lw_graph_new(context, rows);
    return true;
}

/* One weighted solve. */
typedef struct {
    lw_multi_ssp *ssp;
    const lw_multi_model *model;
    mpq_t *weights;
    uint32_t *step_cost, *stay_cost; /* per class, as indices into the table of costs */
    lw_number number;
    mpq_t offset, term;
    /* For the MECs whose long-run rewards differ. */
    lw_rewards long_run;
    lw_objective in_mecs;
} job;

/* Sets `number` to what a class costs in the objectives of one measure. */
static void find_cost(job *j, uint32_t number, lw_multi_measure measure)
{
    const lw_multi_model *model = j->model;
    mpq_set_ui(j->number.value, 0, 1);
    if (measure == LW_MULTI_LONG_RUN)
        mpq_set(j->number.value, j->offset);
    for (size_t i = 0; i < model->count; i++) {
        if (model->objectives[i].measure != measure)
            continue;
        mpq_mul(j->term, j->weights[i], model->exact_rewards.at[number * model->count + i]);
        (model->objectives[i].direction == LW_MAXIMIZE ? mpq_sub : mpq_add)(
            j->number.value, j->number.value, j->term);
    }
}

static bool start_job(job *j, lw_error *err)
{
    const lw_multi_model *model = j->model;
    lw_multi_ssp *ssp = j->ssp;
    lw_number_init(&j->number);
    mpq_inits(j->offset, j->term, NULL);
    if ((!ssp->graph && !build(ssp, model, err)) ||
        !LW_RESERVE(model->context, j->step_cost, model->class_count, err) ||
        !LW_RESERVE(model->context, j->stay_cost, model->class_count, err))
        return false;
    for (size_t i = 0; i < model->count; i++) {
        const lw_multi_objective *objective = &model->objectives[i];
        mpq_set_d(j->term, model->ceiling[i]);
        mpq_mul(j->term, j->term, j->weights[i]);
        if (objective->measure == LW_MULTI_LONG_RUN && objective->direction == LW_MAXIMIZE)
            mpq_add(j->offset, j->offset, j->term);
    }
    lw_weights_free(ssp->costs.values);
    ssp->costs.values = j->long_run.values = lw_weights_new(model->context);
    ssp->costs.negative = false;
    for (uint32_t number = 0; number < model->class_count; number++) {
        find_cost(j, number, LW_MULTI_TOTAL);
        ssp->costs.negative |= mpq_sgn(j->number.value) < 0;
        j->step_cost[number] = lw_weights_add(ssp->costs.values, &j->number);
        find_cost(j, number, LW_MULTI_LONG_RUN);
        j->stay_cost[number] = lw_weights_add(ssp->costs.values, &j->number);
    }
    LW_SET_FOREACH (state, model->last_states, model->rows->state_count)
        LW_FOREACH_CHOICE (choice, &ssp->rows, state)
            ssp->costs.choice[choice] =
                ssp->origin[choice] == LW_NONE
                    ? j->stay_cost[model->class_of[model->stay_policy[state]]]
                    : j->step_cost[model->class_of[ssp->origin[choice]]];
    j->in_mecs = (lw_objective){LW_MEASURE_LONG_RUN_REWARD, LW_MINIMIZE, .allowed = model->inner,
                                .wanted = model->varied};
    if (lw_set_is_empty(model->varied, model->rows->state_count))
        return lw_weights_intact(ssp->costs.values, err);
    if (!LW_RESERVE(model->context, j->long_run.choice, model->rows->choice_count, err))
        return false;
    LW_SET_FOREACH (choice, model->inner, model->rows->choice_count)
        j->long_run.choice[choice] = j->stay_cost[model->class_of[choice]];
    return lw_weights_intact(ssp->costs.values, err);
}

static void end_job(job *j)
{
    lw_number_clear(&j->number);
    mpq_clears(j->offset, j->term, NULL);
    lw_free(j->step_cost);
    lw_free(j->stay_cost);
    lw_free(j->long_run.choice);
}

/* Makes `number` the cost of staying in the MEC that `state` stands for. */
static void set_stay_cost(job *j, uint32_t state)
{
    j->ssp->costs.choice[j->ssp->rows.first_choice[state]] =
        lw_weights_add(j->ssp->costs.values, &j->number);
}

static lw_objective to_sink(const lw_multi_ssp *ssp)
{
    return (lw_objective){LW_MEASURE_REWARD_UNTIL, LW_MINIMIZE, .goal = ssp->sink,
                          .wanted = ssp->wanted};
}

static bool solve_costs(const job *j, const lw_solve_options *options, lw_bounds *costs,
                        lw_error *err)
{
    lw_multi_ssp *ssp = j->ssp;
    const lw_weights *weights = j->model->problem->weights;
    lw_objective objective = to_sink(ssp);
    if (ssp->costs.negative) {
        lw_signed_query query = {ssp->graph, &objective, weights, &ssp->costs,
                                 .example = &(uint32_t){0}};
        return lw_signed_solve(&query, options, costs, err);
    }
    if (!ssp->plan || !lw_plan_fits(ssp->plan, &ssp->costs)) {
        lw_plan_free(ssp->plan);
        ssp->plan = lw_plan_new(ssp->graph, &objective, &ssp->costs, err);
    }
    return ssp->plan && lw_plan_solve(ssp->plan, weights, &ssp->costs, options, costs, err);
}

/* Moves inside a final MEC are free, so if one of its states stays, all may. */
static void read_policy(const job *j, const uint32_t *chosen, uint32_t *policy)
{
    const lw_multi_model *model = j->model;
    LW_SET_FOREACH (state, model->last_states, model->rows->state_count) {
        uint32_t mec = model->mecs.of_state[state];
        if (mec == LW_NONE ||
            j->ssp->origin[chosen[model->mecs.states[model->mecs.first[mec]]]] != LW_NONE)
            policy[state] = j->ssp->origin[chosen[state]];
        else if (!lw_set_has(model->varied, state))
            policy[state] = model->stay_policy[state];
    }
}

static bool solve(job *j, double precision, uint32_t *policy, double *sums, lw_error *err)
{
    const lw_multi_model *model = j->model;
    size_t size = model->rows->state_count;
    LW_AUTO lw_bounds *costs = LW_NEW(model->context, lw_bounds, size + 1, err);
    LW_AUTO uint32_t *chosen = costs ? LW_NEW(model->context, uint32_t, size + 1, err) : NULL;
    lw_solve_options options = {.accuracy.precision = precision, .policy = policy};
    if (!chosen || (j->long_run.choice &&
                    !lw_solve_once(model->problem->graph, &j->in_mecs, model->problem->weights,
                                   &j->long_run, &options, costs, err)))
        return false;
    LW_SET_FOREACH (state, model->varied, size) {
        mpq_set_d(j->number.value, costs[state].lower);
        if (stands_for_mec(model, state))
            set_stay_cost(j, state);
    }
    options.policy = chosen;
    if (!lw_weights_intact(j->ssp->costs.values, err) || !solve_costs(j, &options, costs, err))
        return false;
    read_policy(j, chosen, policy);
    double offset = lw_rational_above(j->offset);
    LW_SET_FOREACH (state, j->ssp->wanted, size)
        sums[state] =
            offset == 0 ? -costs[state].lower : nextafter(offset - costs[state].lower, INFINITY);
    return true;
}

bool lw_ssp_solve_weighted(lw_multi_ssp *ssp, const lw_multi_model *model, const double *weights,
                           double precision, uint32_t *policy, double *sums, lw_error *err)
{
    lw_rational_vector exact = {0};
    if (!lw_rational_vector_reserve(model->context, &exact, model->count, err))
        return false;
    for (size_t i = 0; i < model->count; i++)
        mpq_set_d(exact.at[i], weights[i]);
    job j = {.ssp = ssp, .model = model, .weights = exact.at};
    bool ok = start_job(&j, err) && solve(&j, precision, policy, sums, err);
    end_job(&j);
    lw_rational_vector_clear(&exact);
    return ok;
}

typedef struct {
    mpq_t *sums;
    size_t count;
} exact_costs;

static void subtract_cost(void *user, uint32_t state, mpq_srcptr cost, bool irrational)
{
    (void)irrational;
    exact_costs *costs = user;
    mpq_sub(costs->sums[state], costs->sums[state], cost);
    costs->count++;
}

static bool solve_exactly(job *j, mpq_t *sums, bool *solved, lw_error *err)
{
    const lw_multi_model *model = j->model;
    lw_multi_ssp *ssp = j->ssp;
    const lw_weights *weights = model->problem->weights;
    size_t size = model->rows->state_count;
    if (j->long_run.choice && !lw_add_exact_values(model->problem->graph, &j->in_mecs, weights,
                                                   &j->long_run, 1, sums, solved, err))
        return false;
    LW_SET_FOREACH (state, model->varied, size) {
        mpq_swap(j->number.value, sums[state]);
        if (stands_for_mec(model, state))
            set_stay_cost(j, state);
    }
    LW_SET_FOREACH (state, ssp->wanted, size)
        mpq_set(sums[state], j->offset);
    lw_objective objective = to_sink(ssp);
    if (!*solved || !lw_weights_intact(ssp->costs.values, err))
        return !*solved;
    if (!ssp->costs.negative)
        return lw_add_exact_values(ssp->graph, &objective, weights, &ssp->costs, -1, sums, solved,
                                   err);
    exact_costs found = {sums, 0};
    lw_signed_query query = {ssp->graph,    &objective, weights,       &ssp->costs,
                             subtract_cost, &found,     &(uint32_t){0}};
    LW_AUTO lw_bounds *costs = LW_NEW(model->context, lw_bounds, size + 1, err);
    bool ok = costs && lw_signed_solve(&query, &(lw_solve_options){0}, costs, err);
    *solved = found.count == lw_set_count(ssp->wanted, size);
    return ok;
}

bool lw_ssp_solve_weighted_exactly(lw_multi_ssp *ssp, const lw_multi_model *model, mpq_t *weights,
                                   mpq_t *sums, bool *solved, lw_error *err)
{
    job j = {.ssp = ssp, .model = model, .weights = weights};
    bool ok = start_job(&j, err) && solve_exactly(&j, sums, solved, err);
    end_job(&j);
    return ok;
}

lw_set *lw_policy_choices(const lw_multi_model *model, const uint32_t *policy, lw_error *err)
{
    lw_set *taken = lw_set_new(model->context, model->rows->choice_count, err);
    LW_SET_FOREACH (state, model->last_states, taken ? model->rows->state_count : 0)
        if (policy[state] != LW_NONE)
            lw_set_add(taken, policy[state]);
    return taken;
}

bool lw_chain_objective_of(const lw_multi_model *model, size_t objective, const lw_set *taken,
                           lw_chain_objective *chain, lw_error *err)
{
    const lw_multi_objective *of = &model->objectives[objective];
    lw_measure measure = of->measure == LW_MULTI_TOTAL ? LW_MEASURE_TOTAL_REWARD
                         : of->states                  ? LW_MEASURE_LONG_RUN_SHARE
                                                       : LW_MEASURE_LONG_RUN_REWARD;
    *chain = (lw_chain_objective){.objective = {measure, LW_MAXIMIZE, .goal = of->states,
                                                .allowed = taken,
                                                .wanted = lw_model_layer(model, model->horizon)},
                                  .borrowed = !model->loops[objective]};
    if (chain->borrowed) {
        chain->rewards = of->rewards ? *of->rewards : chain->rewards;
        return true;
    }
    chain->rewards.values = lw_weights_new(model->context);
    if (!LW_RESERVE(model->context, chain->rewards.choice, model->rows->choice_count, err))
        return false;
    LW_SET_FOREACH (choice, taken, model->rows->choice_count)
        if (model->rewards[model->class_of[choice] * model->count + objective] > 0)
            chain->rewards.choice[choice] = LW_WEIGHT_ONE;
    return true;
}

void lw_chain_objective_clear(lw_chain_objective *chain)
{
    if (!chain->borrowed)
        lw_rewards_clear(&chain->rewards);
}

/* Backward induction on a weighted sum, which carries each objective's value along.
 *
 *   sum[s]    = max over choices c of  weights . rewards[c] + sum of P[c][t] * sum[t]
 *   values[s] = rewards[c] + sum of P[c][t] * values[t],  for the best c
 *
 * It makes one such step for each step before the horizon. The part after the horizon takes one
 * more in topological order, or if it has cycles, goes to shortest_path.c.
 *
 * `sum` is an upper bound: each value is raised by more than a row's rounding can take from it.
 * `values` has no negative terms, so its relative error is the number of steps times that rounding.
 */
#include "solvers/multi/weighted.h"

#include <glib.h>

#include "solvers/bellman.h"
#include "solvers/signed/ssp.h"

enum { LANES = 4, PARALLEL_ENTRIES = 1 << 14, WORDS_PER_TASK = 16 };

/* A positive value is kept above this, so that one of 0 is exact. */
#define LEAST_VALUE 1e-200
#define LEAST_WEIGHT 1e-100

typedef double lanes __attribute__((vector_size(LANES * sizeof(double)), may_alias));
typedef int64_t masks __attribute__((vector_size(sizeof(lanes))));

typedef struct {
    lw_mdp rows;
    const lw_multi_model *model;
    const double *probability;
    const uint32_t *class_of;
    size_t width; /* of `values`, in vectors */
    double rounding;
    double zero; /* an upper bound on a sum that comes out as 0 */
    /* Per class, and then per class again for staying in a state for ever. */
    double *gain;
    lanes *rewards;
    const double *sum_after;
    const lanes *values_after;
    double *sum;
    lanes *values;
    uint32_t *policy; /* may be NULL */
    bool in_place;    /* the step is after the horizon, so self-loops are divided out */
} step;

void lw_weighted_solver_clear(lw_weighted_solver *solver)
{
    lw_multi_ssp_clear(&solver->ssp);
    lw_multi_duplicates_clear(&solver->duplicates);
    void *arrays[] = {solver->order,  solver->looping,   solver->sum[0],
                      solver->sum[1], solver->values[0], solver->values[1]};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        lw_free(arrays[i]);
}

/* The probability that a choice leaves its state. */
LW_INLINE double leaving(const step *s, uint32_t state, uint32_t choice)
{
    double total = 0;
    LW_FOREACH_ENTRY (entry, &s->rows, choice)
        if (s->rows.target[entry] != state)
            total += s->probability[lw_entry_weight(&s->rows, entry)];
    return total;
}

LW_INLINE lw_pair choice_sum(const void *user, uint32_t state, uint32_t choice)
{
    const step *s = user;
    double sum = s->gain[s->class_of[choice]];
    bool loops = false;
    LW_FOREACH_ENTRY (entry, &s->rows, choice) {
        uint32_t target = s->rows.target[entry];
        loops |= target == state;
        sum += s->probability[lw_entry_weight(&s->rows, entry)] * s->sum_after[target];
    }
    if (s->in_place && loops) {
        double total = leaving(s, state, choice);
        bool may_stay = lw_set_has(s->model->inner, choice) &&
                        lw_set_admits(s->model->problem->progress, choice);
        sum = total > 0  ? sum / total
              : may_stay ? s->gain[s->model->class_count + s->class_of[choice]]
                         : -INFINITY;
    }
    return (lw_pair){sum, sum};
}

LW_INLINE double raised(const step *s, double sum)
{
    return sum + s->rounding * fabs(sum) + (sum != 0 ? LEAST_VALUE : s->zero);
}

LW_INLINE void solve_state(const step *s, uint32_t state)
{
    uint32_t choice = LW_NONE;
    if (s->in_place) {
        s->sum[state] = 0;
        memset(s->values + state * s->width, 0, s->width * sizeof(lanes));
    }
    lw_bellman bellman = {s->rows.first_choice, true, NULL, s->model->usable};
    double sum = lw_bellman_backup(bellman, state, choice_sum, s, &choice)[0];
    s->sum[state] = raised(s, sum);
    if (s->policy)
        s->policy[state] = choice;
    if (choice == LW_NONE) /* after an overflow */
        return;
    double total = s->in_place ? leaving(s, state, choice) : 1;
    size_t number = s->class_of[choice] + (total > 0 ? 0 : s->model->class_count);
    for (size_t k = 0; k < s->width; k++) {
        lanes value = s->rewards[number * s->width + k];
        LW_FOREACH_ENTRY (entry, &s->rows, choice)
            value += s->probability[lw_entry_weight(&s->rows, entry)] *
                     s->values_after[s->rows.target[entry] * s->width + k];
        if (s->in_place && total > 0)
            value /= total;
        lanes least = {LEAST_VALUE, LEAST_VALUE, LEAST_VALUE, LEAST_VALUE};
        s->values[state * s->width + k] = value + (lanes)((value > 0) & (masks)least);
    }
}

/* A state without a self-loop takes an ordinary step, which is much cheaper. */
LW_SIMD static void solve_in_order(step s, const lw_weighted_solver *solver)
{
    step looping = s;
    looping.in_place = true;
    s.in_place = false;
    for (size_t i = 0; i < solver->order_count; i++) {
        uint32_t state = solver->order[i];
        if (lw_set_has(solver->looping, state))
            solve_state(&looping, state);
        else
            solve_state(&s, state);
    }
}

LW_SIMD static void solve_words(step s, const lw_set *layer, size_t first, size_t end)
{
    s.in_place = false;
    for (size_t word = first; word < end; word++)
        for (lw_set bits = layer[word]; bits; bits &= bits - 1)
            solve_state(&s, word * 64 + __builtin_ctzll(bits));
}

static void solve_layer(const step *s, const lw_set *layer)
{
    size_t words = lw_set_words(s->rows.state_count);
    double entries = (double)lw_set_count(layer, s->rows.state_count) / s->rows.state_count *
                     s->rows.entry_count;
    int threads = entries < PARALLEL_ENTRIES ? 1 : lw_threads(s->model->context);
    if (threads == 1) {
        solve_words(*s, layer, 0, words);
        return;
    }
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (size_t first = 0; first < words; first += MAX(words / 4 / threads, WORDS_PER_TASK))
        solve_words(*s, layer, first, MIN(first + MAX(words / 4 / threads, WORDS_PER_TASK), words));
}

/* Sets the rewards of the step after `steps` steps, and of staying for ever. */
static void set_rewards(const step *s, const double *weights, uint64_t steps)
{
    const lw_multi_model *model = s->model;
    for (size_t number = 0; number < 2 * (size_t)model->class_count; number++) {
        double *rewards = (double *)(s->rewards + number * s->width), gain = 0, size = 0;
        for (size_t i = 0; i < model->count; i++) {
            const lw_multi_objective *objective = &model->objectives[i];
            bool earns = number < model->class_count ? lw_objective_earns_at(objective, steps)
                                                     : objective->measure == LW_MULTI_LONG_RUN;
            rewards[i] = earns ? model->rewards[number % model->class_count * model->count + i] : 0;
            gain += lw_objective_sign(objective) * weights[i] * rewards[i];
            size += weights[i] * rewards[i] + (weights[i] > 0 && rewards[i] > 0 ? LEAST_VALUE : 0);
        }
        s->gain[number] = gain + (s->rounding + LW_MOST_OBJECTIVES * DBL_EPSILON) * size;
    }
}

static bool rewards_change(const lw_multi_model *model, uint64_t steps)
{
    for (size_t i = 0; i < model->count; i++)
        if (lw_objective_earns_at(&model->objectives[i], steps) !=
            lw_objective_earns_at(&model->objectives[i], steps + 1))
            return true;
    return false;
}

static bool prepare(lw_weighted_solver *solver, size_t width, lw_error *err)
{
    const lw_multi_model *model = solver->model;
    size_t size = model->rows->state_count;
    const double *probabilities = lw_weights_values(model->problem->weights);
    for (uint32_t i = 0; i < lw_weights_count(model->problem->weights); i++)
        if (probabilities[i] > 0 && probabilities[i] < LEAST_WEIGHT)
            solver->underflows = true;
    for (uint32_t choice = 0; choice < model->rows->choice_count; choice++)
        solver->longest_row = MAX(solver->longest_row, model->rows->first_entry[choice + 1] -
                                                           model->rows->first_entry[choice]);
    for (int i = 0; i <= (model->horizon > 0); i++)
        if (!LW_RESERVE(model->context, solver->sum[i], size, err) ||
            !LW_RESERVE(model->context, solver->values[i], size * width * LANES, err))
            return false;
    lw_components sccs;
    if (!lw_graph_sccs(model->problem->graph, NULL, model->last_states, model->usable, &sccs, err))
        return false;
    if (sccs.count == sccs.first[sccs.count] && !solver->underflows) {
        solver->order = g_steal_pointer(&sccs.states);
        solver->order_count = sccs.count;
    }
    lw_components_clear(&sccs);
    if (!(solver->looping = lw_set_new(model->context, size, err)))
        return false;
    for (uint32_t i = 0; i < solver->order_count; i++)
        LW_FOREACH_CHOICE (choice, model->rows, solver->order[i])
            LW_FOREACH_ENTRY (entry, model->rows, choice)
                if (model->rows->target[entry] == solver->order[i])
                    lw_set_add(solver->looping, solver->order[i]);
    return solver->prepared = lw_multi_duplicates_find(&solver->duplicates, model, err);
}

/* Gives the last layer the lower bounds of each objective, and `error` their greatest width. */
static bool evaluate_policy(const step *s, double precision, double *error, lw_error *err)
{
    const lw_multi_model *model = s->model;
    LW_AUTO lw_set *taken = lw_policy_choices(model, s->policy, err);
    LW_AUTO lw_bounds *found =
        taken ? LW_NEW(model->context, lw_bounds, s->rows.state_count, err) : NULL;
    bool ok = found != NULL;
    for (size_t i = 0; ok && i < model->count; i++) {
        lw_multi_measure measure = model->objectives[i].measure;
        bool unbounded = measure == LW_MULTI_TOTAL || measure == LW_MULTI_LONG_RUN;
        lw_chain_objective chain;
        ok = lw_chain_objective_of(model, i, taken, &chain, err) &&
             (!unbounded ||
              lw_solve_once(model->problem->graph, &chain.objective, model->problem->weights,
                            &chain.rewards, &(lw_solve_options){.accuracy.precision = precision},
                            found, err));
        LW_SET_FOREACH (state, chain.objective.wanted, ok ? s->rows.state_count : 0) {
            lw_bounds value = unbounded ? found[state] : (lw_bounds){0, 0};
            double least = value.upper > 0 ? MAX(value.lower, LEAST_VALUE) : 0;
            ((double *)(s->values + state * s->width))[i] = least;
            if (value.upper > least * (1 + error[i]))
                error[i] = (value.upper - least) / least;
        }
        lw_chain_objective_clear(&chain);
    }
    return ok;
}

static void report(const step *s, const lw_weighted_query *query, double steps, const double *error,
                   bool underflows)
{
    const lw_multi_model *model = s->model;
    double outward = exp(2 * steps * s->rounding), slack = 4 * steps * LEAST_VALUE;
    for (uint32_t start = 0; query->sums && start < model->problem->start_count; start++) {
        uint32_t state = model->problem->starts[start];
        query->sums[start] = s->sum[state];
        for (size_t i = 0; i < model->count; i++) {
            double value = ((const double *)(s->values + state * s->width))[i];
            lw_bounds *point = &query->points[start * model->count + i];
            point->lower = MAX(value / outward - slack, 0);
            point->upper = value > 0 || underflows ? value * (1 + error[i]) * outward + slack : 0;
            if (model->objectives[i].states)
                point->upper = MIN(point->upper, 1);
        }
    }
}

/* Gives the representative of each state of a layer that state's values, or the other way round. */
static void share_values(const step *s, const lw_multi_duplicates *duplicates, const lw_set *layer,
                         bool to_representative)
{
    LW_SET_FOREACH (state, layer, s->rows.state_count) {
        size_t from = to_representative ? state : duplicates->representative[state];
        size_t to = to_representative ? duplicates->representative[state] : state;
        s->sum[to] = s->sum[from];
        memmove(s->values + to * s->width, s->values + from * s->width, s->width * sizeof(lanes));
    }
}

static bool solve(lw_weighted_solver *solver, step *s, const lw_weighted_query *query,
                  lw_error *err)
{
    const lw_multi_model *model = solver->model;
    double error[LW_MOST_OBJECTIVES] = {0};
    s->sum_after = s->sum = solver->sum[0];
    s->values_after = s->values = (lanes *)solver->values[0];
    set_rewards(s, query->weights, model->horizon);
    if (solver->order)
        solve_in_order(*s, solver);
    else if (!lw_ssp_solve_weighted(&solver->ssp, model, query->weights, query->precision,
                                    s->policy, s->sum, err) ||
             !evaluate_policy(s, query->precision, error, err))
        return false;
    LW_SET_FOREACH (state, lw_model_layer(model, model->horizon),
                    solver->order ? 0 : s->rows.state_count)
        s->sum[state] = raised(s, s->sum[state]);
    /* Skipping duplicates changes no number, but would leave holes in a policy. */
    const lw_multi_duplicates *duplicates = &solver->duplicates;
    const lw_set *layers = model->layers;
    for (uint64_t steps = model->horizon; steps-- > 0;) {
        if (!lw_keep_going(model->context, err))
            return false;
        if (rewards_change(model, steps))
            set_rewards(s, query->weights, steps);
        s->sum_after = s->sum;
        s->values_after = s->values;
        s->sum = solver->sum[(model->horizon - steps) % 2];
        s->values = (lanes *)solver->values[(model->horizon - steps) % 2];
        s->policy = query->policy ? query->policy->choices + steps * s->rows.state_count : NULL;
        solve_layer(s, layers + (lw_model_layer(model, steps) - model->layers));
        if (duplicates->layers && !query->policy && steps + LW_DUPLICATE_ROUNDS == model->horizon) {
            share_values(s, duplicates, lw_model_layer(model, steps), true);
            s->rows.target = duplicates->target;
            layers = duplicates->layers;
        }
    }
    if (layers != model->layers)
        share_values(s, duplicates, model->layers, false);
    report(s, query, (double)model->horizon + solver->order_count + 1, error, solver->underflows);
    return true;
}

bool lw_weighted_solve(lw_weighted_solver *solver, const lw_weighted_query *query, lw_error *err)
{
    const lw_multi_model *model = solver->model;
    lw_context *context = model->context;
    size_t size = model->rows->state_count, width = (model->count + LANES - 1) / LANES;
    if (!solver->prepared && !prepare(solver, width, err))
        return false;
    LW_AUTO double *gain = LW_NEW(context, double, 2 * (size_t)model->class_count, err);
    LW_AUTO lanes *rewards =
        gain ? LW_NEW(context, lanes, 2 * width * model->class_count, err) : NULL;
    LW_AUTO uint32_t *last = NULL;
    if (!rewards || (!query->policy && !solver->order && !LW_RESERVE(context, last, size, err)))
        return false;
    if (query->policy) {
        *query->policy = (lw_multi_policy){
            model->horizon, LW_NEW(context, uint32_t, (model->horizon + 1) * size, err)};
        if (!query->policy->choices)
            return false;
        memset(query->policy->choices, 0xff, (model->horizon + 1) * size * sizeof(uint32_t));
    }
    step s = {.rows = *model->rows,
              .model = model,
              .probability = lw_weights_values(model->problem->weights),
              .class_of = model->class_of,
              .width = width,
              .rounding = lw_row_rounding(solver->longest_row),
              .zero = solver->underflows ? LEAST_VALUE : 0,
              .gain = gain,
              .rewards = rewards,
              .policy = query->policy ? query->policy->choices + model->horizon * size : last};
    return solve(solver, &s, query, err);
}

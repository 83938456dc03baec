/* Points and weighted sums in rationals, for thresholds that lie on the Pareto set. */
#include <glib.h>

#include "solvers/bellman.h"
#include "solvers/multi/weighted.h"
#include "solvers/signed/ssp.h"

#define EFFORT_LIMIT ((int64_t)1 << 33)

/* Steps before the horizon. */
typedef struct {
    const lw_multi_model *model;
    lw_rationals arithmetic;
    lw_rational_vector now, next; /* per state */
    lw_rational_vector gain;      /* per class */
    mpq_t candidate, best, scratch;
} stepper;

static bool start_stepper(stepper *s, const lw_multi_model *model, lw_error *err)
{
    *s = (stepper){.model = model, .arithmetic.effort = EFFORT_LIMIT};
    mpq_inits(s->candidate, s->best, s->scratch, NULL);
    size_t size = model->rows->state_count + 1;
    return lw_rational_vector_reserve(model->context, &s->now, size, err) &&
           lw_rational_vector_reserve(model->context, &s->next, size, err) &&
           lw_rational_vector_reserve(model->context, &s->gain, model->class_count, err);
}

static void end_stepper(stepper *s, bool *solved)
{
    *solved &= s->arithmetic.effort >= 0;
    mpq_clears(s->candidate, s->best, s->scratch, NULL);
    lw_rational_vector_clear(&s->now);
    lw_rational_vector_clear(&s->next);
    lw_rational_vector_clear(&s->gain);
}

static void swap_layers(stepper *s)
{
    lw_rational_vector now = s->now;
    s->now = s->next;
    s->next = now;
}

static void add_product(stepper *s, mpq_ptr sum, mpq_srcptr a, mpq_srcptr b)
{
    lw_rationals_add_product(&s->arithmetic, sum, a, b, s->scratch);
}

static mpq_srcptr probability(const lw_multi_model *model, uint32_t entry)
{
    return lw_weights_exact(model->problem->weights, lw_entry_weight(model->rows, entry))->value;
}

/* Moves the distribution in `now` on by a step, and adds what that earns to `point`. */
static void step_forward(stepper *s, const uint32_t *policy, uint64_t steps, mpq_t *point)
{
    const lw_multi_model *model = s->model;
    LW_SET_FOREACH (state, lw_model_layer(model, steps), model->rows->state_count) {
        mpq_ptr mass = s->now.at[state];
        if (!mpq_sgn(mass))
            continue;
        mpq_t *rewards = model->exact_rewards.at + model->class_of[policy[state]] * model->count;
        for (size_t i = 0; i < model->count; i++)
            if (lw_objective_earns_at(&model->objectives[i], steps))
                add_product(s, point[i], mass, rewards[i]);
        LW_FOREACH_ENTRY (entry, model->rows, policy[state])
            add_product(s, s->next.at[model->rows->target[entry]], mass, probability(model, entry));
        mpq_set_ui(mass, 0, 1);
    }
    swap_layers(s);
}

static bool add_rest(stepper *s, const uint32_t *policy, mpq_t *point, bool *solved, lw_error *err)
{
    const lw_multi_model *model = s->model;
    size_t size = model->rows->state_count;
    LW_AUTO lw_set *taken = lw_policy_choices(model, policy, err);
    LW_AUTO lw_set *reached = taken ? lw_set_new(model->context, size, err) : NULL;
    bool ok = reached != NULL;
    for (uint32_t state = 0; ok && state < size; state++)
        if (mpq_sgn(s->now.at[state]))
            lw_set_add(reached, state);
    for (size_t i = 0; ok && *solved && i < model->count; i++) {
        lw_multi_measure measure = model->objectives[i].measure;
        if (measure != LW_MULTI_TOTAL && measure != LW_MULTI_LONG_RUN)
            continue;
        lw_chain_objective chain;
        ok = lw_chain_objective_of(model, i, taken, &chain, err);
        chain.objective.wanted = reached;
        ok = ok &&
             lw_add_exact_values(model->problem->graph, &chain.objective, model->problem->weights,
                                 &chain.rewards, 1, s->next.at, solved, err);
        lw_chain_objective_clear(&chain);
        LW_SET_FOREACH (state, reached, size) {
            add_product(s, point[i], s->now.at[state], s->next.at[state]);
            mpq_set_ui(s->next.at[state], 0, 1);
        }
    }
    return ok;
}

bool lw_exact_point(const lw_multi_model *model, const lw_multi_policy *policy, uint32_t start,
                    mpq_t *point, bool *solved, lw_error *err)
{
    stepper s;
    size_t size = model->rows->state_count;
    bool ok = start_stepper(&s, model, err);
    if (ok)
        mpq_set_ui(s.now.at[start], 1, 1);
    for (uint64_t steps = 0; ok && steps < model->horizon && s.arithmetic.effort >= 0; steps++) {
        step_forward(&s, policy->choices + steps * size, steps, point);
        ok = lw_keep_going(model->context, err);
    }
    *solved &= s.arithmetic.effort >= 0;
    ok = ok &&
         (!*solved || add_rest(&s, policy->choices + model->horizon * size, point, solved, err));
    end_stepper(&s, solved);
    return ok;
}

static bool evaluate_choice(void *user, uint32_t state, uint32_t choice)
{
    (void)state;
    stepper *s = user;
    mpq_set(s->candidate, s->gain.at[s->model->class_of[choice]]);
    LW_FOREACH_ENTRY (entry, s->model->rows, choice)
        add_product(s, s->candidate, probability(s->model, entry),
                    s->now.at[s->model->rows->target[entry]]);
    return true;
}

static int compare_with_best(void *user)
{
    const stepper *s = user;
    return mpq_cmp(s->candidate, s->best);
}

static void keep_best(void *user)
{
    stepper *s = user;
    mpq_swap(s->candidate, s->best);
}

static void step_backward(stepper *s, mpq_t *weights, uint64_t steps)
{
    const lw_multi_model *model = s->model;
    for (uint32_t number = 0; number < model->class_count; number++) {
        mpq_ptr gain = s->gain.at[number];
        mpq_set_ui(gain, 0, 1);
        for (size_t i = 0; i < model->count; i++) {
            mpq_mul(s->scratch, weights[i], model->exact_rewards.at[number * model->count + i]);
            if (lw_objective_earns_at(&model->objectives[i], steps))
                (model->objectives[i].direction == LW_MAXIMIZE ? mpq_add : mpq_sub)(gain, gain,
                                                                                    s->scratch);
        }
    }
    lw_bellman bellman = {model->rows->first_choice, true, NULL, model->usable};
    LW_SET_FOREACH (state, lw_model_layer(model, steps), model->rows->state_count) {
        lw_bellman_choose(bellman, state, LW_NONE,
                          (lw_bellman_numbers){evaluate_choice, compare_with_best, keep_best}, s);
        mpq_swap(s->next.at[state], s->best);
    }
    swap_layers(s);
}

bool lw_exact_weighted_sum(lw_weighted_solver *solver, mpq_t *weights, uint32_t start, mpq_ptr sum,
                           bool *solved, lw_error *err)
{
    const lw_multi_model *model = solver->model;
    stepper s;
    bool ok = start_stepper(&s, model, err) &&
              lw_ssp_solve_weighted_exactly(&solver->ssp, model, weights, s.now.at, solved, err);
    for (uint64_t steps = model->horizon;
         ok && *solved && s.arithmetic.effort >= 0 && steps-- > 0;) {
        step_backward(&s, weights, steps);
        ok = lw_keep_going(model->context, err);
    }
    if (ok)
        mpq_set(sum, s.now.at[start]);
    end_stepper(&s, solved);
    return ok;
}

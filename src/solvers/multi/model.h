/* A problem after graph analysis, in which every total is finite under every policy that is left.
 *
 * A run may stay for ever only in a FINAL MEC: one that earns no total, and suits all objectives
 * that must be met surely. Each weighted sum of the objectives is then a stochastic shortest path
 * problem, in which a run ends by choosing to stay in such a MEC (Quatmann and Katoen, 2021). */
#pragma once

#include "solvers/multi.h"
#include "solvers/unbounded/exact/rational.h"

/* What a variant of the problem makes of an objective. */
typedef enum {
    LW_ROLE_FINITE,  /* it is as given, and a total must be finite */
    LW_ROLE_SURE,    /* it must be 0, or for a probability that maximises, 1 */
    LW_ROLE_IGNORED, /* it counts as 0 */
    /* Ways in which a total that maximises is infinite. The objective is then above 0. */
    LW_ROLE_UNFINISHED, /* it is the probability of never coming to the goal */
    LW_ROLE_LOOPING,    /* it counts entries into MECs that earn it at no cost */
} lw_multi_role;

typedef struct {
    const lw_multi_problem *problem;
    lw_context *context;
    const lw_mdp *rows;
    size_t count;
    lw_multi_role roles[LW_MOST_OBJECTIVES];
    lw_multi_objective objectives[LW_MOST_OBJECTIVES]; /* as the roles make them */
    lw_set *loops[LW_MOST_OBJECTIVES];                 /* the states of those MECs, or NULL */

    lw_set *states, *usable; /* from which all totals can be kept finite; the choices that do */
    lw_components mecs;      /* the final ones */
    lw_set *inner;           /* their choices */
    lw_set *varied;          /* the states of those in which the long-run rewards differ */
    uint32_t *stay_policy;   /* per state of a final MEC: a choice that stays and makes progress */

    /* Choices with the same rewards form a class. */
    uint32_t *class_of, class_count;
    lw_rational_vector exact_rewards; /* `count` per class */
    double *rewards;
    double ceiling[LW_MOST_OBJECTIVES]; /* no reward is above it */
    bool can_earn[LW_MOST_OBJECTIVES];  /* otherwise its value is always 0 */
    bool irrational;

    /* Bounded objectives end within `horizon` steps. lw_model_layer has the states on the way. */
    uint64_t horizon, layer_count, period;
    lw_set *layers;
    lw_set *last_states; /* all that runs reach from the last layer on */
} lw_multi_model;

/* `roles` has one per objective. Clear the model whatever happens. */
bool lw_multi_model_build(lw_multi_model *model, const lw_multi_problem *problem,
                          const lw_multi_role *roles, lw_error *err);
void lw_multi_model_clear(lw_multi_model *model);

/* The states that runs from the starts may be in after `steps` steps, up to the horizon. */
static inline const lw_set *lw_model_layer(const lw_multi_model *model, uint64_t steps)
{
    uint64_t first = model->layer_count - model->period;
    if (steps >= model->layer_count)
        steps = first + (steps - first) % model->period;
    return model->layers + steps * lw_set_words(model->rows->state_count);
}

/* Whether an objective earns in the step after `steps` steps. The long run does in none. */
static inline bool lw_objective_earns_at(const lw_multi_objective *objective, uint64_t steps)
{
    return objective->measure == LW_MULTI_TOTAL ||
           (objective->measure == LW_MULTI_CUMULATIVE && steps < objective->steps) ||
           (objective->measure == LW_MULTI_INSTANT && steps == objective->steps);
}

static inline int lw_objective_sign(const lw_multi_objective *objective)
{
    return objective->direction == LW_MAXIMIZE ? 1 : -1;
}

/* Whether the indices of a choice's state reward and choice reward are not both 0. */
uint64_t lw_objective_reward_key(const lw_multi_model *model, size_t objective, uint32_t state,
                                 uint32_t choice);

/* The parts of lw_multi_model_build that follow the graph analysis. */
bool lw_multi_model_find_classes(lw_multi_model *model, lw_error *err);

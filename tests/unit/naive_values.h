/* Exact values on tiny models, from trying every policy with dense algebra. It shares no code
 * with the solvers. */
#pragma once

#include "solvers/unbounded.h"

enum { NAIVE_STATES = 7 };

typedef struct {
    mpq_t finite[NAIVE_STATES];
    bool infinite[NAIVE_STATES];
} naive_values;

typedef struct {
    const lw_mdp *mdp;
    const lw_rewards *rewards;
    const lw_objective *objective;
} naive_problem;

void naive_values_init(naive_values *values);
void naive_values_clear(naive_values *values);

/* `policy` has a choice, or LW_NONE, for each state. */
void naive_evaluate(naive_problem problem, const uint32_t *policy, naive_values *values);
void naive_optimize(naive_problem problem, naive_values *best);

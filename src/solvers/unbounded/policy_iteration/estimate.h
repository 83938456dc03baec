/* The vector x of policy iteration: an estimate of the policy's values, which can be refined to any
 * number of digits. */
#pragma once

#include "solvers/unbounded/policy_iteration/evaluation.h"
#include "solvers/unbounded/policy_iteration/residuals.h"

/* Relative changes of the values in one update. */
typedef struct {
    long double greatest;
    long double setback; /* the greatest against the controller */
} lw_value_change;

/* Both set the residuals' `x`, `mean` and `noise`, and `*move`. */

/* Takes the values that the evaluator has just found. */
void lw_estimate_set(lw_residuals *residuals, const lw_policy_evaluator *evaluator,
                     lw_value_change *move);

/* One step of iterative refinement. The residuals must be those of the present policy, and are used
 * up. `correction` is working memory, which starts as all zero. */
lw_attempt lw_estimate_refine(lw_residuals *residuals, lw_policy_evaluator *evaluator,
                              lw_precise_vector *correction, lw_value_change *move, lw_error *err);

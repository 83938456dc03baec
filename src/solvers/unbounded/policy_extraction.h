/* From the best choice of each vertex to a policy for all states. */
#pragma once

#include "solvers/unbounded/weighted_plan.h"

/* Completes `options->policy`, which has the best choice of each vertex and LW_NONE elsewhere. */
bool lw_complete_policy(const lw_weighted_plan *instance, const lw_solve_options *options,
                        const lw_bounds *values, lw_error *err);

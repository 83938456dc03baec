/* Policy improvement in floating point. */
#pragma once

#include "solvers/unbounded/policy_iteration/residuals.h"

/* Changes the `policy` of `eq` by up to `*sweeps` sweeps, and sets that to the number made. It uses
 * up the residuals' `advantage`. Returns whether the policy has changed. */
bool lw_improve_policy(lw_equations *eq, lw_residuals *residuals, int *sweeps);

/* Policy iteration (Howard, 1960), for any kind of number:
 *
 *   evaluate:  x = r + P x, with the policy's rewards r and probabilities P
 *   improve:   in each state take a choice that attains T(x), if it is strictly better
 *
 * The policy is optimal once no choice is better. */
#pragma once

#include "solvers/unbounded/equations.h"

typedef struct {
    lw_attempt (*evaluate)(void *user, lw_error *err);
    bool (*improve)(void *user); /* returns whether another round is needed */
} lw_policy_steps;

static inline lw_attempt lw_howard(lw_policy_steps steps, void *user, lw_error *err)
{
    lw_attempt attempt;
    do
        attempt = steps.evaluate(user, err);
    while (attempt == LW_ATTEMPT_SOLVED && steps.improve(user));
    return attempt;
}

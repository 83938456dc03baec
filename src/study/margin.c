#include "study/margin.h"

#include <float.h>
#include <math.h>

double lw_margin_at(const lw_outcome *outcome, double value)
{
    if (value == outcome->threshold) /* both may be infinite */
        return 0;
    return outcome->at_most ? outcome->threshold - value : value - outcome->threshold;
}

double lw_margin_scale(const lw_outcome *outcome)
{
    return outcome->threshold != 0 && isfinite(outcome->threshold) ? fabs(outcome->threshold) : 1;
}

double lw_relative_margin(const lw_outcome *outcome)
{
    if (!outcome->numeric)
        return outcome->verdict == LW_FAILS ? -INFINITY : INFINITY;
    return lw_margin_at(outcome, outcome->value) / lw_margin_scale(outcome);
}

lw_margin_bounds lw_relative_margin_bounds(const lw_outcome *outcome)
{
    double scale = lw_margin_scale(outcome);
    double least =
        lw_margin_at(outcome, outcome->at_most ? outcome->upper : outcome->lower) / scale;
    double most = lw_margin_at(outcome, outcome->at_most ? outcome->lower : outcome->upper) / scale;
    /* The threshold, the difference and the quotient are all rounded. */
    const double room = 4 * DBL_EPSILON;
    return (lw_margin_bounds){isfinite(least) ? least - room * (1 + fabs(least)) : least,
                              isfinite(most) ? most + room * (1 + fabs(most)) : most};
}

lw_verdict lw_joint_verdict(const lw_outcome *outcomes, size_t count)
{
    lw_verdict verdict = LW_HOLDS;
    for (size_t i = 0; i < count; i++)
        if (outcomes[i].joint)
            verdict = lw_verdict_and(verdict, outcomes[i].verdict);
    return verdict;
}

lw_margin_bounds lw_least_margin_bounds(const lw_outcome *outcomes, size_t count)
{
    lw_margin_bounds least = {INFINITY, INFINITY};
    for (const lw_outcome *outcome = outcomes; outcome < outcomes + count; outcome++) {
        if (outcome->joint == LW_JOINT_MARGIN) {
            lw_margin_bounds own = lw_relative_margin_bounds(outcome);
            least.least = fmin(least.least, own.least);
            least.most = fmin(least.most, own.most + LW_JOINT_PRECISION);
        }
    }
    /* The margins of a controller that misses a constraint say nothing of those that meet it. */
    for (const lw_outcome *outcome = outcomes; outcome < outcomes + count; outcome++)
        if (outcome->joint == LW_JOINT_CONSTRAINT && outcome->verdict != LW_HOLDS)
            return (lw_margin_bounds){-INFINITY, INFINITY};
    return least;
}

/* Margins relative to their thresholds, and the least of them among joint requirements. */
#pragma once

#include "leeway/oracle.h"

/* The controller of joint requirements comes this near to the greatest least relative margin. */
#define LW_JOINT_PRECISION 1e-4

typedef struct {
    double least, most;
} lw_margin_bounds;

/* The distance of `value` from the outcome's threshold, positive on the side that meets it. */
double lw_margin_at(const lw_outcome *outcome, double value);

/* What makes a margin relative: the size of the threshold, or 1 if that is 0 or infinite. */
double lw_margin_scale(const lw_outcome *outcome);

double lw_relative_margin(const lw_outcome *outcome);
lw_margin_bounds lw_relative_margin_bounds(const lw_outcome *outcome);

/* The worst verdict of the joint ones among a point's outcomes. */
lw_verdict lw_joint_verdict(const lw_outcome *outcomes, size_t count);

/* Bounds on the greatest least relative margin that one controller can attain for the joint ones.
 */
lw_margin_bounds lw_least_margin_bounds(const lw_outcome *outcomes, size_t count);

/* Fails if either does, and holds if both do. */
static inline lw_verdict lw_verdict_and(lw_verdict a, lw_verdict b)
{
    return a == LW_HOLDS || b == LW_FAILS ? b : a;
}

/* What all solvers share. */
#pragma once

#include <math.h>

#include "base/set.h"
#include "space/mdp.h"

/* No state, choice or component. */
#define LW_NONE UINT32_MAX

#define LW_DEFAULT_PRECISION 1e-6

/* The true value lies between the two. Infinity has both infinite. */
typedef struct {
    double lower, upper;
} lw_bounds;

/* What the controller of an mdp is after. In a chain both are the same. */
typedef enum { LW_MINIMIZE, LW_MAXIMIZE } lw_direction;

static inline lw_direction lw_direction_opposite(lw_direction direction)
{
    return direction == LW_MINIMIZE ? LW_MAXIMIZE : LW_MINIMIZE;
}

/* When a solver may stop before it has reached the precision. */
typedef enum {
    LW_STOP_NEVER,
    LW_STOP_EACH,      /* a wanted state needs no more once its bounds exclude the threshold */
    LW_STOP_ANY_BELOW, /* as EACH, and one wanted state below the threshold ends the solve */
    LW_STOP_ANY_ABOVE, /* as EACH, and so does one above it */
} lw_early_stop;

/* How well a value must be known. All zero means the default precision and no early stop. */
typedef struct {
    double precision; /* upper - lower <= precision * lower; from about 1e-13 */
    lw_early_stop stop;
    double threshold;
} lw_accuracy;

static inline double lw_accuracy_precision(const lw_accuracy *accuracy)
{
    return accuracy->precision > 0 ? accuracy->precision : LW_DEFAULT_PRECISION;
}

static inline bool lw_bounds_within(lw_bounds bounds, double precision)
{
    return bounds.lower == bounds.upper || bounds.upper - bounds.lower <= precision * bounds.lower;
}

/* Whether one state's bounds need no more work. */
static inline bool lw_bounds_suffice(lw_bounds bounds, const lw_accuracy *accuracy)
{
    if (accuracy->stop != LW_STOP_NEVER &&
        (bounds.upper < accuracy->threshold || bounds.lower > accuracy->threshold))
        return true;
    return lw_bounds_within(bounds, lw_accuracy_precision(accuracy));
}

/* Whether one wanted state's bounds make all further work needless. */
static inline bool lw_bounds_end_solve(lw_bounds bounds, const lw_accuracy *accuracy)
{
    return (accuracy->stop == LW_STOP_ANY_BELOW && bounds.upper < accuracy->threshold) ||
           (accuracy->stop == LW_STOP_ANY_ABOVE && bounds.lower > accuracy->threshold);
}

/* Comparing and combining outcomes. */
#pragma once

#include "leeway/oracle.h"

typedef struct {
    double least, most;
} lw_margin_bounds;

/* Bounds on the margin that also reflect the verdict: both are positive if it holds, and negative
 * if it fails, even in a tie or for a Boolean requirement. */
lw_margin_bounds lw_outcome_bounds(const lw_outcome *outcome);

/* Whether `a` is certain to have a greater margin than `b`. */
bool lw_outcome_has_greater_margin(const lw_outcome *a, const lw_outcome *b);

/* Makes `worst` the worse of itself and `other`, which is for the same requirement, with bounds
 * that are sound for the worse. Returns whether that is `other`. */
bool lw_outcome_worsen(lw_outcome *worst, const lw_outcome *other);

/* The index of the outcome with the least relative margin. Its verdict is that of them all. */
size_t lw_outcome_binding(const lw_outcome *outcomes, size_t count);

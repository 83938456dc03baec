/* Comparing and combining outcomes. */
#pragma once

#include "study/margin.h"

/* Bounds on the margin that also reflect the verdict: both are positive if it holds, and negative
 * if it fails, even in a tie or for a Boolean requirement. */
lw_margin_bounds lw_outcome_bounds(const lw_outcome *outcome);

/* Such bounds on what an easier node can only raise, given all the outcomes of a node: the margin
 * of the requirement, or if that is joint, the least relative margin of all the joint ones. */
lw_margin_bounds lw_monotone_margin(const lw_outcome *outcomes, size_t count, size_t requirement);

/* Whether that is certain to be greater for `a` than for `b`. */
bool lw_fares_better(const lw_outcome *a, const lw_outcome *b, size_t count, size_t requirement);

/* Makes `worst` the worse of itself and `other`, which is for the same requirement, with bounds
 * that are sound for the worse. Returns whether that is `other`. */
bool lw_outcome_worsen(lw_outcome *worst, const lw_outcome *other);

/* The index of the outcome with the least relative margin. Its verdict is that of them all. */
size_t lw_outcome_binding(const lw_outcome *outcomes, size_t count);

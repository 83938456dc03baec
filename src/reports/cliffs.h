/* Cliff edges, where one step changes much, and plateaus, where easing an attribute further gains
 * nothing. */
#pragma once

#include "base/context.h"
#include "search/findings.h"

/* Two computed nodes, one step apart, whose values differ by at least a quarter of the scale. A
 * requirement's scale is the span of its finite values. Unless every node was computed it is at
 * least the threshold, because a search computes mostly values near that. */
typedef struct {
    uint32_t axis, requirement;
    const lw_node *stronger, *weaker;
    double height; /* as a share of the scale */
} lw_cliff;

/* From `position` to the weakest end of `axis`, whatever the other attributes are, no verdict
 * changes and no margin moves by more than a thousandth of the scale. */
typedef struct {
    uint32_t axis, position;
    const lw_scenario *scenario;
} lw_plateau;

typedef struct {
    lw_cliff *cliffs; /* the highest per scenario and axis, if any; the highest of all first */
    size_t cliff_count;
    lw_plateau *plateaus; /* by axis and position; only of scenarios with all their values known */
    size_t plateau_count;
} lw_cliffs_and_plateaus;

/* `features` must be zero. It borrows the findings. Clear it even on failure. */
bool lw_find_cliffs_and_plateaus(lw_context *context, const lw_findings *findings,
                                 lw_cliffs_and_plateaus *features, lw_error *err);
void lw_cliffs_and_plateaus_clear(lw_cliffs_and_plateaus *features);

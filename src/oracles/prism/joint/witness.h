/* One controller for joint requirements at all the values that it is not told (untold.h). */
#pragma once

#include "oracles/prism/joint/problem.h"
#include "oracles/prism/untold.h"

/* One node. Its INSTANCES are its points, in each case in turn. */
typedef struct {
    const lw_prism_study *prism;
    const lw_untold_cases *cases;
    size_t point_count;
    const uint32_t *points; /* all combinations of the untold axes, the last varying fastest */
    lw_outcome *outcomes;   /* a row of requirements for each instance */
} lw_joint_node;

/* Replaces the joint outcomes, which are those of each instance's own best controller, by those of
 * one for all. `origins` is NULL, or gets for each instance the one whose best controller serves
 * it; that is SIZE_MAX where none was found. */
bool lw_joint_serve_all(const lw_joint_node *node, bool verdict_only, size_t *origins,
                        lw_error *err);

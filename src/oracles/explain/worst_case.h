/* How nodes of any study fare, over the values of the `forall` axes that they leave open. */
#pragma once

#include "study/presentation.h"
#include "study/study.h"

/* Of one requirement. */
typedef struct {
    lw_outcome outcome;
    uint32_t point[LW_MAX_AXES]; /* where it fares worst */
} lw_worst_case;

/* The axes that a node leaves open, a bit for each. */
uint32_t lw_open_axes(const lw_lattice *lattice, const uint32_t *node);

/* `nodes` has `count` rows of LW_MAX_AXES, all with the same axes open. Returns a row per node of a
 * case per requirement, or NULL. Release with lw_free. */
lw_worst_case *lw_worst_cases(const lw_open_study *study, const uint32_t *nodes, size_t count,
                              lw_error *err);

/* The requirement with the least relative margin. */
size_t lw_worst_cases_binding(const lw_open_study *study, const lw_worst_case *cases);

/* The same among the joint requirements; SIZE_MAX if there are none. */
size_t lw_worst_joint_case(const lw_open_study *study, const lw_worst_case *cases);

/* Tells what one step along each axis does to the `cases` of `node`. A neighbour that cannot be
 * computed is listed with the reason. */
bool lw_explain_neighbours(const lw_open_study *study, const uint32_t *node,
                           const lw_worst_case *cases, lw_story *story, lw_error *err);

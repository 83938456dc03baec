/* R with F, C and S where some rewards are negative. It is a layer over solvers/unbounded.h, which
 * gets only rewards that are not. docs/internals/solvers.md has the methods. */
#pragma once

#include "solvers/unbounded.h"

typedef struct {
    lw_graph *graph;
    const lw_objective *objective; /* of a measure with rewards */
    const lw_weights *weights;
    const lw_rewards *rewards;
    /* NULL, or asks for rationals. Unless they are too hard, it gets each finite wanted value. */
    void (*report)(void *user, uint32_t state, mpq_srcptr value, bool irrational);
    void *user;
    uint32_t *example; /* gets a state if a failure is about one */
} lw_signed_query;

/* As lw_plan_solve, but the precision is relative to a value's magnitude, and a value may be minus
 * infinity. It is LW_BAD_INPUT if a wanted state has no value, and LW_UNSUPPORTED to ask an mdp for
 * a policy that gains without limit. */
bool lw_signed_solve(const lw_signed_query *query, const lw_solve_options *options,
                     lw_bounds *values, lw_error *err);

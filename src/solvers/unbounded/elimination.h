/* Solves the linear equations x = b + P x of one policy of a block, by sparse elimination. */
#ifndef LW_SOLVERS_UNBOUNDED_ELIMINATION_H
#define LW_SOLVERS_UNBOUNDED_ELIMINATION_H

#include "solvers/unbounded/pattern.h"
#include "solvers/unbounded/precise_vector.h"
#include "solvers/unbounded/wide.h"

/* What a step of a node adds up, or a run from it. */
typedef struct {
    lw_wide reward, time;
} lw_totals;

/* The caller fills the first four members, and an elimination turns the `totals` of a step into
 * those of a run. */
typedef struct {
    const lw_block *block;
    uint32_t reference; /* coming to this node counts as leaving; LW_NONE unless block->closed */
    lw_totals *totals;  /* per node */
    /* NULL, or gets each node's reward - mean * time. The differences between nodes are precise
     * even where they are far smaller than the values. */
    lw_precise_vector *net;
    long double *size; /* with `net`: the sum of the sizes of the terms that each was made of */
    long double mean;  /* reward / time at the reference node, or 0 without one */
    double error;      /* bounds the relative error of the totals, if no reward is negative */
} lw_linear_system;

/* `pattern` must be that of the block's policy. It is imprecise if the policy never leaves. */
lw_attempt lw_eliminate(lw_linear_system *system, const lw_pattern *pattern, lw_error *err);

/* Sets `mean` from the `totals`. */
void lw_linear_system_find_mean(lw_linear_system *system);

/* What elimination leaves of a node's equation. */
typedef struct {
    uint32_t node, count;
    const uint32_t *targets;
    const long double *chances;
    long double leak, reward, time;
} lw_reduced_equation;

/* Sets the node's `net` and `size` from those of its targets. */
void lw_linear_system_substitute(const lw_linear_system *system,
                                 const lw_reduced_equation *equation);

/* Bounds the relative change of each value, if the relative changes to the block's equations add up
 * to `changes`. That is besides the rounding of the block's own numbers, which is included. */
static inline double lw_perturbation_bound(const lw_block *block, double changes)
{
    return expm1(2.01 * (block->node_count * block->rounding + changes));
}

#endif

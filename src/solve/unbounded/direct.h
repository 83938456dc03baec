/* Elimination and policy iteration in floating point, for blocks that defeat iteration. */
#ifndef LW_SOLVE_UNBOUNDED_DIRECT_H
#define LW_SOLVE_UNBOUNDED_DIRECT_H

#include "solve/unbounded/pattern.h"

/* Working memory. Start it as all zero. */
typedef struct {
    lw_pattern pattern;
    struct lw_direct_node *nodes;
    long double *chance; /* of each later target */
    long double *row;    /* the equation that is being reduced, by target */
} lw_direct;

/* Starts from the block's `policy`, which must leave it. If it gets within `precision`, it sets
 * `x`, and `policy` attains that. `effort` is in the units of lw_block_sweep_cost. */
lw_attempt lw_direct_solve(lw_direct *direct, lw_block *block, double precision, int64_t effort,
                           lw_error *err);
void lw_direct_clear(lw_direct *direct);

#endif

/* Elimination and policy iteration in floating point, for blocks that defeat iteration. */
#ifndef LW_SOLVE_UNBOUNDED_DIRECT_H
#define LW_SOLVE_UNBOUNDED_DIRECT_H

#include "solve/unbounded/elimination.h"

/* Working memory. Start it as all zero. */
typedef struct {
    lw_elimination elimination;
    struct lw_direct_node *nodes;
} lw_direct;

/* Starts from the block's `policy`, which must leave an open block. If it gets within `precision`,
 * it sets `x`, and `policy` attains that. Otherwise it may leave a better guess for iteration in
 * `x` or `bias`, and then sets `*guessed`. `effort` is in the units of lw_block_sweep_cost. */
lw_attempt lw_direct_solve(lw_direct *direct, lw_block *block, double precision, int64_t effort,
                           bool *guessed, lw_error *err);
void lw_direct_clear(lw_direct *direct);

#endif

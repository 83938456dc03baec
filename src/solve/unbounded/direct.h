/* Elimination and policy iteration in floating point, for blocks that defeat iteration. */
#ifndef LW_SOLVE_UNBOUNDED_DIRECT_H
#define LW_SOLVE_UNBOUNDED_DIRECT_H

#include "solve/unbounded/pattern.h"
#include "solve/unbounded/wide.h"

/* Working memory. Start it as all zero. */
typedef struct {
    lw_pattern pattern;
    struct lw_direct_node *nodes;
    lw_wide *chance; /* of each later target */
    lw_wide *row;    /* the equation that is being reduced, by target */
} lw_direct;

/* Starts from the block's `policy`, which must leave it. If it gets within `precision`, it sets
 * `x`, and `policy` attains that. If it runs out of `effort` (in the units of lw_block_sweep_cost)
 * after some progress, it leaves a better guess in `x`, and sets `*guessed`. */
lw_attempt lw_direct_solve(lw_direct *direct, lw_block *block, double precision, int64_t effort,
                           bool *guessed, lw_error *err);
void lw_direct_clear(lw_direct *direct);

#endif

/* Elimination and policy iteration in floating point, for blocks that defeat iteration. */
#ifndef LW_SOLVE_UNBOUNDED_DIRECT_H
#define LW_SOLVE_UNBOUNDED_DIRECT_H

#include "solve/unbounded/frontal.h"

/* Working memory. Start it as all zero. */
typedef struct {
    lw_elimination elimination;
    struct lw_direct_node *nodes;
} lw_direct;

/* What the attempts on one block share. Start it with the first two members, and clear the
 * `dissection` in the end. */
typedef struct {
    double precision;         /* that is asked for */
    double tolerable;         /* the precision that will do where rounding is in the way */
    bool dissected;           /* that has been done, or is of no use */
    lw_dissection dissection; /* it has no fronts if they are of no use */
    bool guessed;             /* the last attempt has left a better guess in `x` or `bias` */
} lw_direct_job;

/* Starts from the block's `policy`, which must leave an open block. If it gets a tolerable
 * precision, it sets `x`, and `policy` attains that. `effort` is in the units of
 * lw_block_sweep_cost. */
lw_attempt lw_direct_solve(lw_direct *direct, lw_block *block, lw_direct_job *job, int64_t effort,
                           lw_error *err);
void lw_direct_clear(lw_direct *direct);

#endif

/* The values of one policy of a block, in floating point and with a bound on their error. */
#ifndef LW_SOLVE_UNBOUNDED_ELIMINATION_H
#define LW_SOLVE_UNBOUNDED_ELIMINATION_H

#include "solve/unbounded/pattern.h"
#include "solve/unbounded/wide.h"

/* Start it as all zero. It keeps its memory from one block to the next. */
typedef struct {
    lw_pattern pattern; /* the caller finds it */
    lw_wide *value;     /* per node; on the way it is the gain of the reduced equation */
    lw_wide *time;      /* the same for a second gain, or NULL */
    lw_wide *leak;      /* per node, of the reduced equation */
    lw_wide *chance;    /* of each later target */
    lw_wide *row;       /* the equation that is being reduced, by target */
    double error;       /* bounds the relative error of each value */
} lw_elimination;

/* Makes room for `value` and, if it is `timed`, `time`. There the caller puts each node's gains. */
bool lw_elimination_reserve(lw_elimination *elimination, const lw_block *block, bool timed,
                            lw_error *err);

/* Turns the gains into values. Coming to `hub` (LW_NONE for no node) counts as leaving, and each
 * node has `extra_leak` more of that. It is imprecise if the policy never leaves. */
lw_attempt lw_eliminate(lw_elimination *elimination, const lw_block *block, uint32_t hub,
                        double extra_leak, lw_error *err);
void lw_elimination_clear(lw_elimination *elimination);

/* Bounds the relative error of each value, if the relative changes that rounding has made to the
 * block's equations add up to `changes`. */
static inline double lw_elimination_error(const lw_block *block, double changes)
{
    return expm1(2.01 * (block->node_count * block->rounding + changes));
}

#endif

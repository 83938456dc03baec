/* Gauss-Seidel iteration that certifies its own bounds.
 *
 * It solves two systems at once: the block's equations x = T(x), shrunk to l = (1 - margin) T(l)
 * and swollen to u = (1 + margin) T(u). Once a sweep moves neither by as much as the margin,
 * l <= T(l) and T(u) <= u, and that puts the solution between them. How l and u were found does not
 * matter, so any start and any extrapolation is sound. */
#ifndef LW_SOLVERS_UNBOUNDED_ITERATE_H
#define LW_SOLVERS_UNBOUNDED_ITERATE_H

#include "solvers/unbounded/anderson.h"
#include "solvers/unbounded/block.h"

typedef enum {
    LW_ITERATION_RUNNING,
    LW_ITERATION_DONE,  /* the block's `x` is certified and has the precision */
    LW_ITERATION_STUCK, /* it is certified, but rounding keeps it from the precision */
} lw_iteration_state;

/* Start it with the first three members; the block's `x` is the first guess. */
typedef struct {
    lw_block *block;
    double precision;
    int threads;

    lw_iteration_state state;
    uint64_t sweeps;
    uint64_t pace; /* sweeps between extrapolations */
    double unrest; /* some measure of what is left to do, which falls as it converges */
    double margin;
    uint32_t turn;                    /* the nodes before this one are swept backwards */
    uint32_t settled, settled_before; /* nodes that hardly moved: lately, and at the last look */
    double sum, sum_moved; /* of the upper bounds at the last look, and since the one before */
    bool extrapolates;     /* plain sweeps have proved too slow */
    lw_bounds *before;     /* `x` before a sweep that is split into parts */
    uint32_t calm_parts;   /* a bit for each of those in which all nodes have settled */
    lw_anderson anderson;
    struct lw_stride *strides; /* for a closed chain */
    lw_pair *earned;           /* ... while it extrapolates: reward and time, per node */
    double unit;               /* of that reward */
    double *rises; /* for a closed block with choices: per choice, then twice per node */
} lw_iteration;

/* Sweeps until it is no longer running, or has made `sweep_limit` sweeps in all. */
bool lw_iterate(lw_iteration *iteration, uint64_t sweep_limit, lw_error *err);

/* The same for a closed block. Each node's `x` gets the long-run value, and `policy` attains it. */
bool lw_iterate_long_run(lw_iteration *iteration, uint64_t sweep_limit, lw_error *err);

/* Whether plain sweeps are settling the nodes so fast that no other method is worth a try. */
bool lw_iteration_ends_soon(const lw_iteration *iteration);

/* Goes on from a new guess in the block. */
void lw_iteration_restart(lw_iteration *iteration);

void lw_iteration_clear(lw_iteration *iteration);

#endif

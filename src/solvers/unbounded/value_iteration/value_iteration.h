/* Gauss-Seidel iteration that certifies its own bounds.
 *
 * It solves two systems at once: the system's equations x = T(x), shrunk to l = (1 - margin) T(l)
 * and swollen to u = (1 + margin) T(u). Once a sweep moves neither by as much as the margin,
 * l <= T(l) and T(u) <= u, and that puts the solution between them. How l and u were found does not
 * matter, so any start and any extrapolation is sound. */
#ifndef LW_SOLVERS_UNBOUNDED_VALUE_ITERATION_VALUE_ITERATION_H
#define LW_SOLVERS_UNBOUNDED_VALUE_ITERATION_VALUE_ITERATION_H

#include "solvers/unbounded/equations.h"
#include "solvers/unbounded/value_iteration/anderson.h"

typedef enum {
    LW_ITERATION_RUNNING,
    LW_ITERATION_DONE,        /* the system's `x` is certified and has the precision */
    LW_ITERATION_AT_ROUNDING, /* it is certified, but rounding keeps it from the precision */
} lw_iteration_state;

/* Start it with the first three members; the system's `x` is the first guess. */
typedef struct {
    lw_equations *eq;
    double precision;
    int threads;

    lw_iteration_state state;
    uint64_t sweeps;
    uint64_t pace;         /* sweeps between extrapolations */
    double error_estimate; /* some measure of what is left to do, which falls as it converges */
    double margin;
    uint32_t turn;                    /* the vertices before this one are swept backwards */
    uint32_t settled, settled_before; /* vertices that hardly moved: lately, and at the last look */
    double sum, sum_moved; /* of the upper bounds at the last look, and since the one before */
    bool extrapolates;     /* plain sweeps have proved too slow */
    lw_bounds *before;     /* `x` before a sweep that is split into parts */
    uint32_t calm_parts;   /* a bit for each of those in which all vertices have settled */
    lw_anderson anderson;
    struct lw_sweep_totals *totals; /* for a closed chain */
    lw_pair *earned;                /* ... while it extrapolates: reward and time, per vertex */
    double unit;                    /* of that reward */
    double *residuals;              /* for a MEC with choices: per choice, then twice per vertex */
} lw_value_iteration;

/* Sweeps until it is no longer running, or has made `sweep_limit` sweeps in all. */
bool lw_optimistic_value_iteration(lw_value_iteration *iteration, uint64_t sweep_limit,
                                   lw_error *err);

/* The same for a MEC. Each vertex's `x` gets the long-run value, and `policy` attains it. */
bool lw_relative_value_iteration(lw_value_iteration *iteration, uint64_t sweep_limit,
                                 lw_error *err);

/* Whether plain sweeps are settling the vertices so fast that no other method is worth a try. */
bool lw_iteration_ends_soon(const lw_value_iteration *iteration);

/* Goes on from a new guess in the system. */
void lw_iteration_restart(lw_value_iteration *iteration);

void lw_iteration_clear(lw_value_iteration *iteration);

#endif

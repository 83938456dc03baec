/* Interval iteration (Haddad and Monmege, 2018) on one stage of one epoch.
 *
 * The Bellman operator is applied to a lower and an upper bound, both rounded outwards. They meet
 * because the epoch model has no MECs. This solves the zero-cost SCCs, and the other stages too if
 * the epochs keep both bounds. */
#pragma once

#include "solvers/bounded/rewards/epoch_model.h"

/* An SCC that needs more is left to the unfolding. */
enum { LW_MOST_STAGE_SWEEPS = 1000 };

typedef struct {
    const lw_subproblem *sub;
    const lw_epoch_model *model;
    size_t upper;      /* how far after each value its upper bound is; 0 if there is only one */
    double tolerance;  /* the most relative width that an SCC may be left with */
    double widest;     /* that any has been left with */
    lw_bounds *bounds; /* room for the largest stage */
    double *inputs;    /* of each entry that leaves an SCC, the upper bound that it last read */
    uint64_t effort;
} lw_stage_solver;

/* Writes the values of the stage to `after` and `mirror`. Returns false if they do not converge. */
bool lw_solve_stage(lw_stage_solver *solver, lw_epoch_stage stage, const lw_step_arrays *arrays);

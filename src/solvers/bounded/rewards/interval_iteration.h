/* Solves one free cycle of a circuit in one layer, by iterating from below and from above.
 * If the layers keep both bounds, it solves the other stages too. */
#ifndef LW_SOLVERS_BOUNDED_REWARDS_INTERVAL_ITERATION_H
#define LW_SOLVERS_BOUNDED_REWARDS_INTERVAL_ITERATION_H

#include "solvers/bounded/rewards/epoch_model.h"

/* A cycle that needs more needs a better solver. */
enum { LW_MOST_STAGE_SWEEPS = 1000 };

typedef struct {
    const lw_subproblem *part;
    const lw_epoch_model *circuit;
    size_t upper;       /* how far after each value its upper bound is; 0 if there is only one */
    double tolerance;   /* the relative width that a cycle should leave at most */
    double worst;       /* the most that any has left */
    lw_bounds *bracket; /* room for the nodes of any stage that it solves */
    double *inputs;     /* of each entry that leaves a cycle, the upper bound that it last read */
} lw_stage_solver;

/* Writes the values of the stage to `after` and `mirror`. Returns false if they do not converge. */
bool lw_solve_stage(lw_stage_solver *solver, lw_epoch_stage stage, const lw_step_arrays *arrays);

#endif

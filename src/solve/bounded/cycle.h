/* Solves one free cycle of a circuit in one layer, by iterating from below and from above. */
#ifndef LW_SOLVE_BOUNDED_CYCLE_H
#define LW_SOLVE_BOUNDED_CYCLE_H

#include "solve/bounded/circuit.h"

/* A cycle that needs more needs a better solver. */
enum { LW_MOST_SWEEPS = 1000 };

typedef struct {
    const lw_subproblem *part;
    const lw_circuit *circuit;
    double tolerance;   /* the relative error that a cycle should add at most */
    double worst;       /* the most that any has added */
    lw_bounds *bracket; /* room for the nodes of any cycle */
} lw_cycle_solver;

/* Writes the values of the stage to `after` and `mirror`. Returns false if they do not converge. */
bool lw_cycle_solve(lw_cycle_solver *solver, lw_circuit_stage stage, const lw_step_arrays *arrays);

#endif

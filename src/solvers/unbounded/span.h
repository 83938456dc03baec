/* Solving one span, by whichever method turns out to suit it. */
#ifndef LW_SOLVERS_UNBOUNDED_SPAN_H
#define LW_SOLVERS_UNBOUNDED_SPAN_H

#include "solvers/unbounded/policy_iteration.h"

/* One pass over a plan. */
typedef struct {
    lw_instance instance;
    double precision;
    const lw_bounds *warm; /* may be NULL */
    lw_bounds *values;
    uint32_t *strategy; /* NULL, or gets a best choice in one state of each node */
} lw_solve_pass;

/* One thread's working memory. Start it as all zero. */
typedef struct {
    lw_block block;
    lw_policy_evaluator evaluator;
} lw_span_solver;

/* Sets the values of the span's states, from those of the states that it leads to. */
bool lw_span_solve(lw_span_solver *solver, const lw_solve_pass *pass, lw_span span, lw_error *err);
void lw_span_solver_clear(lw_span_solver *solver);

#endif

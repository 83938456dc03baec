/* What is known of the values that controllers can achieve. That set is convex (Etessami,
 * Kwiatkowska, Vardi and Yannakakis, 2007). Each weighted solve adds, for every start, a point
 * inside it and a half-space around it. An objective that minimises counts negatively, so more is
 * better. */
#pragma once

#include "solvers/multi/master.h"
#include "solvers/multi/weighted.h"

typedef struct {
    double weights[LW_MOST_OBJECTIVES], precision;
} lw_weighted_sum;

/* It may not be moved. */
typedef struct {
    lw_multi_model model;
    lw_weighted_solver solver;
    uint32_t count;
    lw_weighted_sum *solves;
    double *sums;      /* per solve and start */
    lw_bounds *points; /* per solve, start and objective */
} lw_polytope;

void lw_polytope_clear(lw_polytope *polytope);

static inline const lw_bounds *lw_polytope_point(const lw_polytope *polytope, size_t solve,
                                                 uint32_t start)
{
    const lw_multi_model *model = &polytope->model;
    return polytope->points + (solve * model->problem->start_count + start) * model->count;
}

bool lw_polytope_policy(lw_polytope *polytope, size_t solve, lw_multi_policy *policy,
                        lw_error *err);

/* The linear program of master.h, over all controllers. The caller sets the master's rows, and
 * reads its mixture afterwards. */
typedef struct {
    lw_master master;
    double coefficients[LW_MOST_ROWS][LW_MOST_OBJECTIVES]; /* of each row; none is negative */
    uint32_t start;
    /* It stops once the bounds on m are this close, or with `sign_only` once they exclude 0. */
    double relative, absolute;
    bool sign_only;
    bool exact; /* it goes on in rationals if doubles do not get there */

    lw_verdict feasible;
    lw_bounds optimum;
    bool converged;
    uint32_t *solve_of;                  /* per point of the master */
    double conflict[LW_MOST_OBJECTIVES]; /* the weights of the half-space that bounds m */
} lw_multi_program;

/* Release `solve_of` with lw_free in the end. */
bool lw_polytope_optimize(lw_polytope *polytope, lw_multi_program *program, lw_error *err);

/* The master problem of column generation: the best mixture of the points found so far.
 *
 *   maximise m  such that  sum of share[j] * point[j][r] >= floor[r] + m * slope[r]  for each row r
 *
 * The shares are not negative, and sum to 1. It is solved in rationals, so it has no tolerances. */
#pragma once

#include "solvers/multi.h"
#include "solvers/unbounded/exact/rational.h"

enum { LW_MOST_ROWS = LW_MOST_OBJECTIVES + 1 };

typedef struct {
    /* What the caller sets. No slope is negative. */
    lw_context *context;
    size_t row_count, point_count;
    mpq_t floor[LW_MOST_ROWS], slope[LW_MOST_ROWS];
    lw_rational_vector points; /* `row_count` numbers each */
    double *rounded;           /* the same */

    /* The solution. Unless it is feasible, the mixture comes closest to the rows without a slope.
     */
    bool feasible;
    mpq_t optimum;            /* 0 if no row has a slope */
    mpq_t dual[LW_MOST_ROWS]; /* weights of the rows: a better point must be better in their sum */
    size_t mixed_count;
    size_t mixed[LW_MOST_ROWS + 1];
    mpq_t share[LW_MOST_ROWS + 1];
} lw_master;

void lw_master_init(lw_master *master, lw_context *context);
void lw_master_clear(lw_master *master);

/* Room for one more point, which the caller fills. NULL on failure. */
mpq_t *lw_master_add_point(lw_master *master, lw_error *err);

/* It needs a point. */
void lw_master_solve(lw_master *master);

/* Elimination along a dissection, in a dense matrix of doubles for each front (Duff and Reid,
 * 1983). It is many times faster than lw_eliminate where entries fill in, but less precise. */
#pragma once

#include "solvers/unbounded/elimination/dissection.h"
#include "solvers/unbounded/elimination/elimination.h"

/* What rounding makes the relative error of each value. */
double lw_frontal_error(const lw_dissection *dissection, const lw_equations *eq);

/* In the units of lw_sweep_cost. */
int64_t lw_frontal_cost(const lw_dissection *dissection);

/* As lw_eliminate. With a reference vertex, the `error` is only that of its solutions. It is
 * infinite if the numbers SCC too much of the range of doubles. */
lw_attempt lw_eliminate_fronts(lw_linear_system *system, const lw_dissection *dissection,
                               lw_error *err);

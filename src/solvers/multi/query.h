/* A query on one variant of a problem, in which each objective has a role (model.h). */
#pragma once

#include "solvers/multi/polytope.h"

/* `absolute` is a gap between the bounds on an optimum that will do. It leaves the `variant` of the
 * policies at 0, and puts the mixture's exact probabilities in `shares`. */
bool lw_variant_solve(lw_polytope *polytope, const lw_multi_query *query, double absolute,
                      lw_multi_result *result, mpq_t *shares, lw_error *err);

/* lw_multi_solve with such a gap. */
bool lw_multi_solve_roughly(lw_multi *multi, const lw_multi_query *query, double absolute,
                            lw_multi_result *result, lw_error *err);

const lw_multi_problem *lw_multi_problem_of(const lw_multi *multi);

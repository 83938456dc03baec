/* State aggregation: the quotient of a system, in which a controller may take the choices of any
 * vertex of a class. That can only help it, so the quotient's values bound the system's. */
#pragma once

#include "solvers/unbounded/elimination/precise_vector.h"
#include "solvers/unbounded/equations.h"

/* Puts neighbours in one class if their `values` differ by at most a relative `tolerance`. Fills
 * `class_of`, which has room for each vertex, and returns the number of classes. */
uint32_t lw_find_level_sets(const lw_equations *eq, const lw_precise_vector *values,
                            long double tolerance, uint32_t *class_of);

/* `eq` must not be of the long run. The quotient's `x` is left at 0. */
bool lw_equations_aggregate(lw_equations *quotient, const lw_equations *eq,
                            const uint32_t *class_of, uint32_t class_count, lw_error *err);

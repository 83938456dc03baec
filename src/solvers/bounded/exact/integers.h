/* Value iteration without rounding. All values are integers over one common denominator, so no step
 * takes a greatest common divisor of long numbers. */
#pragma once

#include "solvers/bounded/window.h"

/* Reports the windows that it can, and sets their `done`. It leaves out delayed windows of a reward
 * bound, windows without an end, and those past its effort. It leaves out all if a number is
 * irrational, or a zero-cost SCC does not converge in a few sweeps. `ranges` are sorted by length,
 * then start. */
bool lw_iterate_in_integers(const lw_bounded_query *query, size_t variant,
                            const lw_bound_units *units, const lw_window_range *ranges, bool *done,
                            lw_exact_report *report, void *user, lw_error *err);

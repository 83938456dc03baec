/* Backward iteration without rounding: all values are integers over one common denominator, so no
 * step takes a greatest common divisor of long numbers. */
#ifndef LW_SOLVERS_BOUNDED_EXACT_INTEGERS_H
#define LW_SOLVERS_BOUNDED_EXACT_INTEGERS_H

#include "solvers/bounded/window.h"

/* Reports those of the windows that it can, and sets their `done`, which is by window. It leaves
 * out late windows of a reward bound, endless ones, those past its effort, and all if a number is
 * irrational or a cycle that costs nothing does not converge in a few sweeps. `spans` are by
 * increasing length, then start. */
bool lw_iterate_in_integers(const lw_bounded_query *query, size_t variant,
                            const lw_bound_units *ruler, const lw_window_range *spans, bool *done,
                            lw_exact_report *report, void *user, lw_error *err);

#endif

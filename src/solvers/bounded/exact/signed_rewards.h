/* Exact C and I with negative rewards, which the unbounded solvers do not take. */
#ifndef LW_SOLVERS_BOUNDED_EXACT_SIGNED_REWARDS_H
#define LW_SOLVERS_BOUNDED_EXACT_SIGNED_REWARDS_H

#include "solvers/bounded.h"

/* What lw_bounded_solve_exactly does, on the unfolding of a window with an end. */
bool lw_signed_solve_exactly(const lw_bounded_query *query, const lw_unfolding *unfolding,
                             size_t window, lw_exact_report *report, void *user,
                             lw_exact_status *status, lw_error *err);

#endif

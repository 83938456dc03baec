/* The values that a phase starts from, where they are not simply a hit or a miss. Each function
 * sets `terminal` and its error, in a phase that has its one lane. */
#ifndef LW_SOLVERS_BOUNDED_TERMINAL_H
#define LW_SOLVERS_BOUNDED_TERMINAL_H

#include "solvers/bounded/pass.h"

/* X, I, and C on a ctmc. */
bool lw_query_has_terminal(const lw_bounded_query *query);
bool lw_terminal_from_query(lw_bounded_pass *phase, lw_error *err);

/* From the probability in every state at the moment that the window opens. */
bool lw_terminal_from_bounds(lw_bounded_pass *phase, const lw_bounds *values, lw_error *err);

#endif

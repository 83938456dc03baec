/* Terminal values: those of each state at horizon 0. Each function sets `terminal` and its error,
 * in a pass that has one lane. */
#pragma once

#include "solvers/bounded/pass.h"

/* X and I have them, and so has C on a ctmc, where they are the reward rates. */
bool lw_query_has_terminal(const lw_bounded_query *query);
bool lw_terminal_from_query(lw_bounded_pass *pass, lw_error *err);

/* From the probability in every state at the moment that the window opens. */
bool lw_terminal_from_bounds(lw_bounded_pass *pass, const lw_bounds *values, lw_error *err);

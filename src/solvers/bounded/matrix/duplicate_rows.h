/* Finds states that have the same value at every step because they have the same choices, as when
 * a variable is overwritten before anything reads it. */
#ifndef LW_SOLVERS_BOUNDED_MATRIX_DUPLICATE_ROWS_H
#define LW_SOLVERS_BOUNDED_MATRIX_DUPLICATE_ROWS_H

#include "solvers/bounded/matrix/subproblem.h"

/* Gives each state in `among` the first of its twins there as its `leader`, and every other state
 * itself. Those with another leader become `followers`. Both start as all zero. It may miss some
 * twins, but not by the threads' timing. */
bool lw_find_duplicate_rows(const lw_subproblem *part, const lw_set *among, uint32_t *leader,
                            lw_set *followers, lw_error *err);

#endif

/* Duplicate rows: states with the same choices have the same value after every step. They arise
 * where a variable is overwritten before anything reads it. */
#pragma once

#include "solvers/bounded/matrix/subproblem.h"

/* Sets the `representative` of each state in `among` to the first there with the same choices, and
 * of every other state to itself. States with another representative are added to `duplicates`.
 * Both start as all zero. It may miss some duplicates, but the same ones on every run. */
bool lw_find_duplicate_rows(const lw_subproblem *sub, const lw_set *among, uint32_t *representative,
                            lw_set *duplicates, lw_error *err);

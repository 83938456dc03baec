/* Settles the verdicts that a pass left open, because a value is too close to its threshold. */
#pragma once

#include <stdatomic.h>

#include "checker/task.h"

typedef struct {
    lw_task task; /* a shallow copy, with the threshold of this request */
    const lw_summary *summary;
    lw_outcome *outcome;
    size_t index; /* among the requests of its call */
} lw_tie;

/* Improves the outcomes by a finer solve, by the limit of a long bound, and then by an exact solve.
 * Ties that differ only in bound, start and threshold share each. On failure, `*failed` gets the
 * index of a tie that failed. */
bool lw_settle_ties(lw_checker *checker, const lw_tie *ties, size_t count, bool may_be_parallel,
                    atomic_size_t *failed, lw_error *err);

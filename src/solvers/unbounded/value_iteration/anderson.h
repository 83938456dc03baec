/* Anderson acceleration (Walker and Ni, 2011) of a fixed-point iteration. It moves to the mixture
 * of the last few iterates that promises the least change. */
#pragma once

#include "base/memory.h"
#include "solvers/pair.h"

/* Start it with the first member. */
typedef struct {
    bool absolute; /* otherwise values are positive, and their relative changes count */
    struct lw_anderson_history *history; /* per value */
    uint64_t steps;
    uint64_t remembered; /* steps since it last forgot */
    double least_change;
    uint64_t least_at; /* the step of the least change */
    uint64_t rest;     /* steps to leave out, after it has failed to help */
} lw_anderson;

/* Call it after each step of the iteration; it replaces `x` by a better guess. The result does not
 * depend on `threads`. */
bool lw_anderson_step(lw_anderson *anderson, lw_context *context, lw_pair *x, size_t size,
                      int threads, lw_error *err);

/* Call it when the iteration itself changes. */
void lw_anderson_forget(lw_anderson *anderson);

void lw_anderson_clear(lw_anderson *anderson);

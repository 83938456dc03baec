/* The part of G that a least fixpoint misses: the play may circle for ever at no cost.
 *
 * A budget lasts for ever only if payments end, so G is a least fixpoint over the steps that cost
 * around a greatest one over those that are free. The greatest one adds nothing up, so it ends soon
 * however large the costs are. It matters only inside a loop: a strongly connected component of
 * the free steps that has several states. */
#ifndef LW_ORACLES_GAMES_LINGER_H
#define LW_ORACLES_GAMES_LINGER_H

#include "oracles/games/step.h"

typedef struct lw_linger lw_linger;

/* Finds the loops among the `open` states. `fronts` has the budgets known so far for each state;
 * it and `step` are borrowed. Returns NULL and fills `err` on failure. */
lw_linger *lw_linger_new(lw_step *step, const lw_front *fronts, const lw_set *open, lw_error *err);
void lw_linger_free(lw_linger *linger);

/* Has the loop of an open state, if it is in one, wait to be solved. */
bool lw_linger_wake(lw_linger *linger, uint32_t state, lw_error *err);

/* Notes that `target`, which `arrival` enters, has a new budget. */
bool lw_linger_notice(lw_linger *linger, uint32_t target, lw_arrival arrival, lw_error *err);

/* Whether a loop should be solved now. A loop waits until about as much other work has been done as
 * it will take, unless the caller is `idle`. */
bool lw_linger_is_due(const lw_linger *linger, bool idle);

/* Solves the loop that is due, and lends its states. */
bool lw_linger_solve(lw_linger *linger, const uint32_t **states, uint32_t *count, lw_error *err);

/* The budgets that the latest solve found to suffice in one of its states. */
const lw_front *lw_linger_front(const lw_linger *linger, uint32_t state);

#endif

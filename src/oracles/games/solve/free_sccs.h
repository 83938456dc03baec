/* The part of G that a least fixpoint misses: the play may circle for ever at no cost.
 *
 * A budget lasts for ever only if payments end, so G is a least fixpoint over the steps that cost
 * around a greatest one over those that are free. The greatest one adds nothing up, so it ends soon
 * however large the costs are. It matters only inside a loop: a strongly connected component of
 * the free steps that has several states. */
#ifndef LW_ORACLES_GAMES_SOLVE_FREE_SCCS_H
#define LW_ORACLES_GAMES_SOLVE_FREE_SCCS_H

#include "oracles/games/solve/cpre.h"

typedef struct lw_free_sccs lw_free_sccs;

/* Finds the loops among the `open` states. `fronts` has the budgets known so far for each state;
 * it and `step` are borrowed. Returns NULL and fills `err` on failure. */
lw_free_sccs *lw_free_sccs_new(lw_cpre *step, const lw_front *fronts, const lw_set *open,
                               lw_error *err);
void lw_free_sccs_free(lw_free_sccs *linger);

/* Has the loop of an open state, if it is in one, wait to be solved. */
bool lw_free_sccs_schedule(lw_free_sccs *linger, uint32_t state, lw_error *err);

/* Notes that `target`, which `arrival` enters, has a new budget. */
bool lw_free_sccs_update(lw_free_sccs *linger, uint32_t target, lw_incoming arrival, lw_error *err);

/* Whether a loop should be solved now. A loop waits until about as much other work has been done as
 * it will take, unless the caller is `idle`. */
bool lw_free_sccs_is_due(const lw_free_sccs *linger, bool idle);

/* Solves the loop that is due, and lends its states. */
bool lw_free_sccs_solve(lw_free_sccs *linger, const uint32_t **states, uint32_t *count,
                        lw_error *err);

/* The budgets that the latest solve found to suffice in one of its states. */
const lw_front *lw_free_sccs_front(const lw_free_sccs *linger, uint32_t state);

#endif

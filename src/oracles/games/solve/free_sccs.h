/* The part of G that a least fixed point misses: the play may cycle for ever at no cost.
 *
 * A budget lasts for ever only if payments end. So G is a least fixed point over the steps that
 * cost, around a greatest one over those that are free. The greatest one adds nothing up, so it
 * ends soon however large the costs are. It matters only in an SCC of the free steps that has
 * several states, and is solved for one such SCC at a time. */
#pragma once

#include "oracles/games/solve/cpre.h"

typedef struct lw_free_sccs lw_free_sccs;

/* Finds the SCCs among the `open` states. `fronts` has the budgets known so far for each state;
 * it and `cpre` are borrowed. Returns NULL and fills `err` on failure. */
lw_free_sccs *lw_free_sccs_new(lw_cpre *cpre, const lw_front *fronts, const lw_set *open,
                               lw_error *err);
void lw_free_sccs_free(lw_free_sccs *self);

/* Schedules the SCC of an open state to be solved, unless that is a single state. */
bool lw_free_sccs_schedule(lw_free_sccs *self, uint32_t state, lw_error *err);

/* Notes that `target`, which `incoming` enters, has a new budget. */
bool lw_free_sccs_update(lw_free_sccs *self, uint32_t target, lw_incoming incoming, lw_error *err);

/* Whether an SCC should be solved now. It waits until about as much other work has been done as
 * it will take, unless the caller is `idle`. */
bool lw_free_sccs_is_due(const lw_free_sccs *self, bool idle);

/* Solves the SCC that is due, and lends its states. */
bool lw_free_sccs_solve(lw_free_sccs *self, const uint32_t **states, uint32_t *count,
                        lw_error *err);

/* The budgets that the latest solve found to suffice in one of its states. */
const lw_front *lw_free_sccs_front(const lw_free_sccs *self, uint32_t state);

/* Predicts nodes from the computed ones, with a Gaussian process per requirement. It chooses what
 * to compute, and never decides a verdict.
 *
 * Each prediction rests on the few computed nodes that are nearest, so its cost does not grow with
 * their number. All axes are inputs, so one slice learns from another. */
#ifndef LW_SEARCH_SURROGATE_SURROGATE_H
#define LW_SEARCH_SURROGATE_SURROGATE_H

#include "search/node_table.h"

typedef struct lw_surrogate lw_surrogate;

/* The ledger must outlive the guide. Returns NULL and fills `err` on failure. */
lw_surrogate *lw_surrogate_new(const lw_node_table *ledger, lw_error *err);
/* Accepts NULL. */
void lw_surrogate_free(lw_surrogate *guide);

/* Takes in the nodes computed since the last call. The rest needs at least one. */
bool lw_surrogate_update(lw_surrogate *guide, lw_error *err);

/* Whether it has seen enough numbers to choose better than bisection, and whether it has done so
 * near a node. It has not at a cliff or on a plateau. */
bool lw_surrogate_is_ready(const lw_surrogate *guide);
bool lw_surrogate_is_reliable(const lw_surrogate *guide, const lw_ranks *node);

/* These two reuse the last fit for a node nearby, so their calls may not overlap. The doubt is the
 * greater, the less sure the verdict and the less known the value. */
bool lw_surrogate_expects_to_hold(lw_surrogate *guide, const lw_ranks *node);
double lw_surrogate_uncertainty(lw_surrogate *guide, const lw_ranks *node);

/* Its probability is never 0 or 1. Safe from any thread while the guide does not learn. */
lw_belief lw_surrogate_belief(const lw_surrogate *guide, const lw_ranks *node);

#endif

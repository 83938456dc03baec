/* Warm starts: the solutions of the models that came just before this one along an axis that
 * changes only weights. They tell a solver where to start, which changes its speed and its last
 * digits, but not the soundness of its bounds. */
#pragma once

#include <glib.h>

#include "solvers/solve.h"

typedef struct lw_warm_start lw_warm_start;

lw_warm_start *lw_warm_start_new(lw_context *context);
/* Accepts NULL. */
void lw_warm_start_free(lw_warm_start *warm);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_warm_start, lw_warm_start_free)

/* Goes on to the next model. Solutions count only back to the last model that left none. */
void lw_warm_start_advance(lw_warm_start *warm);

/* A `slot` names one question that is put to each model. Calls for different slots may overlap. */

/* Fills `values`, one per state, with a guess, or returns false if there is none. */
bool lw_warm_start_guess(lw_warm_start *warm, size_t slot, lw_bounds *values, size_t size);

/* Keeps a solution, unless the history would grow too large. */
bool lw_warm_start_record(lw_warm_start *warm, size_t slot, const lw_bounds *values, size_t size,
                          lw_error *err);

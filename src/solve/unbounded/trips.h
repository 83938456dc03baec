/* Policy iteration on the round trips from a hub, a node to which runs return often. Its precision
 * depends on the length of a trip, and not on that of a run or on the size of the value. */
#ifndef LW_SOLVE_UNBOUNDED_TRIPS_H
#define LW_SOLVE_UNBOUNDED_TRIPS_H

#include "solve/unbounded/appraiser.h"

/* As lw_direct_solve. */
lw_attempt lw_trips_solve_closed(lw_appraiser *appraiser, lw_error *err);

/* Gives each node a `value` that no policy improves on, and the block a `policy` that should come
 * close to that. */
lw_attempt lw_trips_bound_open(lw_appraiser *appraiser, lw_error *err);

#endif

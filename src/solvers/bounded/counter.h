/* A counter of the steps or the reward that a run has spent, for products. */
#pragma once

#include "solvers/bounded/window.h"

typedef struct {
    const lw_rewards *clock; /* NULL for steps */
    lw_bound_units units;
    uint64_t from, most; /* in units; without an end, it stops counting at `from` */
    bool unbounded;
} lw_counter;

/* The query's own clock and windows are not read. Clear the counter whatever happens. */
bool lw_counter_init(lw_counter *counter, const lw_bounded_query *query, const lw_budget *budget,
                     lw_error *err);
void lw_counter_clear(lw_counter *counter);

/* Adds a move to `*spent`. Returns false if that passes the window's end. */
static inline bool lw_counter_advance(const lw_counter *counter, lw_run_step move, uint64_t *spent)
{
    if (!counter->clock)
        *spent += move.from != LW_NONE;
    else if (move.choice != LW_NONE)
        *spent += lw_move_cost(counter->clock, counter->units.costs, move);
    if (*spent <= counter->most)
        return true;
    *spent = counter->most;
    return counter->unbounded;
}

/* The product with the counters. It accepts the runs that meet the until of the first variant
 * inside all their windows. Clear the product whatever happens. */
bool lw_unfold_counters(const lw_bounded_query *query, const lw_counter *counters, size_t count,
                        lw_product *product, lw_error *err);

/* A query's windows as plain numbers: steps, time, or whole units of a reward (the clock). */
#pragma once

#include "solvers/bounded.h"

/* The unit in which bounds are counted. */
typedef struct {
    mpq_t unit;      /* 1, or the greatest common divisor of the clock's rewards */
    uint64_t *costs; /* each value in the clock's table, in units; NULL without a clock */
} lw_bound_units;

/* Clear the units whatever happens. */
bool lw_bound_units_init(lw_bound_units *units, const lw_bounded_query *query, lw_error *err);
void lw_bound_units_clear(lw_bound_units *units);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_bound_units, lw_bound_units_clear)

/* The index of an item's reward, in an array of lw_rewards. */
static inline uint32_t lw_reward_index(const uint32_t *array, uint32_t item)
{
    return array ? array[item] : LW_WEIGHT_ZERO;
}

/* The units that one transition spends. */
static inline uint64_t lw_move_cost(const lw_rewards *clock, const uint64_t *costs,
                                    lw_run_step move)
{
    return costs[lw_reward_index(clock->state, move.from)] +
           costs[lw_reward_index(clock->choice, move.choice)] +
           costs[lw_reward_index(clock->entry, move.entry)];
}

typedef enum {
    LW_WINDOW_EMPTY,
    LW_WINDOW_FROM_ZERO, /* [0, b] */
    LW_WINDOW_UNBOUNDED, /* [0, infinity) */
    LW_WINDOW_DELAYED,   /* it starts after 0 */
} lw_window_kind;

/* Both ends are included. The window of X is the one step that it takes. */
typedef struct {
    lw_window_kind kind;
    double from, length; /* infinite for no end; -1 between two units of a clock */
    size_t window;
} lw_window_range;

bool lw_window_range_of(const lw_bounded_query *query, const lw_bound_units *units, size_t window,
                        lw_window_range *range, lw_error *err);

/* All of the query's, sorted. Returns NULL and fills `err` on failure. Release with lw_free. */
lw_window_range *lw_window_ranges(const lw_bounded_query *query, const lw_bound_units *units,
                                  GCompareFunc compare, lw_error *err);

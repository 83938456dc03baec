#include "solvers/bounded/counter.h"

bool lw_counter_init(lw_counter *counter, const lw_bounded_query *query, const lw_budget *budget,
                     lw_error *err)
{
    lw_bounded_query alone = *query;
    alone.clock = counter->clock = budget->clock;
    alone.windows = &budget->window;
    lw_window_range range;
    if (!lw_bound_units_init(&counter->units, &alone, err) ||
        !lw_window_range_of(&alone, &counter->units, 0, &range, err))
        return false;
    counter->unbounded = isinf(range.length);
    counter->most = (uint64_t)(range.from + (counter->unbounded ? 0 : range.length));
    bool next = query->measure == LW_BOUNDED_NEXT;
    counter->from = range.kind == LW_WINDOW_EMPTY || next ? 1 : (uint64_t)range.from;
    return true;
}

void lw_counter_clear(lw_counter *counter)
{
    lw_bound_units_clear(&counter->units);
}

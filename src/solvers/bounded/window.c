#include "solvers/bounded/window.h"

#include "solvers/bounded/pass.h"

/* Doubles count exactly up to here, so a greater cost passes every bound. */
#define MOST_UNITS 0x1p52

static void mark_used(lw_set *used, const uint32_t *indices, uint32_t count)
{
    for (uint32_t i = 0; indices && i < count; i++)
        if (!lw_set_has(used, indices[i]))
            lw_set_add(used, indices[i]);
}

static bool find_unit(mpq_t unit, const lw_weights *table, const lw_set *used, lw_error *err)
{
    mpq_set_ui(unit, 0, 1);
    LW_SET_FOREACH (i, used, lw_weights_count(table)) {
        const lw_number *reward = lw_weights_exact(table, i);
        if (reward->irrational || mpq_sgn(reward->value) < 0)
            return lw_unsupported(err, LW_NOWHERE, "a reward bound counts a reward that is %s",
                                  reward->irrational ? "irrational" : "negative");
        mpz_gcd(mpq_numref(unit), mpq_numref(unit), mpq_numref(reward->value));
        mpz_lcm(mpq_denref(unit), mpq_denref(unit), mpq_denref(reward->value));
    }
    if (mpq_sgn(unit) == 0)
        mpq_set_ui(unit, 1, 1);
    return true;
}

bool lw_bound_units_init(lw_bound_units *ruler, const lw_bounded_query *query, lw_error *err)
{
    ruler->costs = NULL;
    mpq_init(ruler->unit);
    mpq_set_ui(ruler->unit, 1, 1);
    const lw_rewards *clock = query->clock;
    if (!clock)
        return true;
    const lw_mdp *rows = lw_graph_rows(query->graph);
    if (rows->rates)
        return lw_unsupported(err, LW_NOWHERE, "reward bounds on a ctmc are not supported");
    lw_context *context = lw_graph_context(query->graph);
    uint32_t count = lw_weights_count(clock->values);
    LW_AUTO lw_set *used = lw_set_new(context, count, err);
    if (!used || !LW_RESERVE(context, ruler->costs, count, err))
        return false;
    mark_used(used, clock->state, rows->state_count);
    mark_used(used, clock->choice, rows->choice_count);
    mark_used(used, clock->entry, rows->entry_count);
    if (!find_unit(ruler->unit, clock->values, used, err))
        return false;
    mpq_t units;
    mpq_init(units);
    LW_SET_FOREACH (i, used, count) {
        mpq_div(units, lw_weights_exact(clock->values, i)->value, ruler->unit);
        ruler->costs[i] = (uint64_t)fmin(lw_rational_nearest(units), 2 * MOST_UNITS);
    }
    mpq_clear(units);
    return true;
}

void lw_bound_units_clear(lw_bound_units *ruler)
{
    mpq_clear(ruler->unit);
    lw_free(ruler->costs);
}

/* The most units that are below `end`, or at most `end`. */
static double units_below(const lw_bound_units *ruler, mpq_srcptr end, bool strictly)
{
    mpq_t units;
    mpq_init(units);
    mpq_div(units, end, ruler->unit);
    bool whole = mpz_cmp_ui(mpq_denref(units), 1) == 0;
    mpz_fdiv_q(mpq_numref(units), mpq_numref(units), mpq_denref(units));
    double count = mpz_get_d(mpq_numref(units));
    mpq_clear(units);
    return count - (whole && strictly);
}

static bool count_units(const lw_bound_units *ruler, lw_window window, lw_window_range *span,
                        lw_error *err)
{
    span->from =
        window.from ? units_below(ruler, window.from, !window.from_strict) + 1 : window.from_strict;
    double to = window.to ? units_below(ruler, window.to, window.to_strict) : INFINITY;
    if (span->from > MOST_UNITS || (window.to && to > MOST_UNITS))
        return lw_unsupported(err, LW_NOWHERE, "a bound is above 2^52 %s",
                              ruler->costs ? "times the common divisor of its rewards" : "steps");
    span->length = to - span->from;
    if (span->length < 0 && !ruler->costs)
        *span = (lw_window_range){LW_WINDOW_EMPTY, 0, 0, span->window};
    else if (span->from > 0)
        span->kind = LW_WINDOW_DELAYED;
    return true;
}

static void measure_time(lw_window window, lw_window_range *span)
{
    span->from = window.from ? lw_rational_nearest(window.from) : 0;
    span->length = INFINITY;
    if (span->from > 0 || window.from_strict)
        span->kind = LW_WINDOW_DELAYED;
    if (!window.to)
        return;
    mpq_t length;
    mpq_init(length);
    if (window.from)
        mpq_sub(length, window.to, window.from);
    else
        mpq_set(length, window.to);
    span->length = lw_rational_nearest(length);
    mpq_clear(length);
}

static bool holds_no_point(lw_window window)
{
    if (!window.to)
        return false;
    int order = window.from ? mpq_cmp(window.to, window.from) : mpq_sgn(window.to);
    return order < 0 || (order == 0 && (window.from_strict || window.to_strict));
}

bool lw_window_range_of(const lw_bounded_query *query, const lw_bound_units *ruler, size_t window,
                        lw_window_range *span, lw_error *err)
{
    *span = (lw_window_range){.kind = LW_WINDOW_FROM_ZERO, .length = 1, .window = window};
    if (query->measure == LW_BOUNDED_NEXT)
        return true;
    lw_window ends = query->windows[window];
    bool reward = lw_measure_is_reward(query->measure);
    if (reward)
        ends = (lw_window){.to = ends.to, .to_strict = ends.to_strict};
    if (holds_no_point(ends))
        *span = (lw_window_range){LW_WINDOW_EMPTY, 0, 0, window};
    else if (lw_graph_rows(query->graph)->rates)
        measure_time(ends, span);
    else if (!count_units(ruler, ends, span, err))
        return false;
    if (reward)
        span->kind = LW_WINDOW_FROM_ZERO;
    if (span->kind == LW_WINDOW_FROM_ZERO && isinf(span->length))
        span->kind = LW_WINDOW_UNBOUNDED;
    if (span->kind == LW_WINDOW_UNBOUNDED && query->measure == LW_BOUNDED_INSTANT)
        return lw_fail(err, LW_NOWHERE, "an instantaneous reward needs a finite time");
    return true;
}

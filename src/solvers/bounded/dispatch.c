/* Sorts the windows of a query into groups that one pass can serve, and runs those passes. */
#include <stdlib.h>

#include "base/compare.h"
#include "solvers/bounded/terminal.h"
#include "solvers/bounded/window.h"

typedef struct {
    lw_bounded_pass blank; /* with the group's stops, and no lanes */
    lw_window_range span;  /* the first of the group */
} group;

static bool counts_steps(const lw_bounded_query *query)
{
    return !query->clock && !lw_graph_rows(query->graph)->rates;
}

static bool run_pass(lw_bounded_pass *phase, lw_error *err)
{
    if (phase->costs)
        return lw_solve_reward_bounds(phase, err);
    if (counts_steps(phase->query))
        return lw_solve_step_bounds(phase, err);
    return phase->query->measure == LW_BOUNDED_NEXT ? lw_solve_next_jump(phase, err)
                                                    : lw_solve_time_bounds(phase, err);
}

static bool run_endless(const lw_bounded_pass *phase, lw_error *err)
{
    LW_AUTO lw_bounds *values = lw_pass_limit(phase, lw_query_precision(phase->query), err);
    for (size_t i = 0; values && i < phase->stop_count; i++)
        phase->report(phase->user, phase->first_variant, phase->stops[i].window, values);
    return values != NULL;
}

typedef struct {
    lw_bounded_pass *phase;
    lw_error *err;
} handover;

static void hand_over(void *user, size_t variant, size_t window, const lw_bounds *values)
{
    (void)variant;
    (void)window;
    handover *to = user;
    lw_terminal_from_bounds(to->phase, values, to->err);
}

/* Gives a phase the probabilities inside its windows, which all have this length. */
static bool solve_inside(lw_bounded_pass *phase, double length, lw_error *err)
{
    lw_bounded_query query = *phase->query;
    query.wanted = NULL;
    query.precision = lw_query_precision(phase->query) / 4;
    lw_bounded_pass inside = {.query = &query,
                              .stops = &(lw_pass_horizon){.amount = length},
                              .stop_count = 1,
                              .report = hand_over,
                              .user = &(handover){phase, err}};
    bool ok = lw_pass_add_lanes(&inside, phase->first_variant, 1, true, err) &&
              (isinf(length) ? run_endless(&inside, err) : run_pass(&inside, err));
    lw_bounded_pass_clear(&inside);
    return ok && phase->terminal;
}

static bool run_phase(lw_bounded_pass *phase, lw_window_range span, lw_error *err)
{
    const lw_bounded_query *query = phase->query;
    if (query->variants[phase->first_variant].ticks && lw_query_minimizes_until(query) &&
        (span.kind != LW_WINDOW_FROM_ZERO ||
         lw_needs_end_components(query, phase->first_variant, phase->costs)))
        return lw_solve_by_unfolding(phase, 0, err);
    if (span.kind == LW_WINDOW_UNBOUNDED)
        return run_endless(phase, err);
    if (span.kind == LW_WINDOW_EMPTY) {
        phase->costs = NULL;
        return lw_solve_step_bounds(phase, err);
    }
    if (span.kind == LW_WINDOW_FROM_ZERO)
        return (!lw_query_has_terminal(phase->query) || lw_terminal_from_query(phase, err)) &&
               run_pass(phase, err);
    if (phase->costs && isfinite(span.length))
        return lw_solve_by_unfolding(phase, 0, err);
    return solve_inside(phase, span.length, err) && run_pass(phase, err);
}

static bool has_lanes(const lw_bounded_query *query, lw_window_range span)
{
    return span.kind == LW_WINDOW_FROM_ZERO && span.length <= LW_LONG_PASS && counts_steps(query) &&
           !lw_query_has_terminal(query) && !lw_query_is_signed(query);
}

bool lw_bounded_is_repeatable(const lw_bounded_query *query, const lw_window *window)
{
    return !window->from && !window->from_strict && window->to &&
           has_lanes(query, (lw_window_range){.kind = LW_WINDOW_FROM_ZERO,
                                              .length = mpq_get_d(window->to)});
}

static bool restricts_choices(const lw_bounded_query *query)
{
    for (size_t v = 0; v < query->variant_count; v++)
        if (query->variants[v].allowed)
            return true;
    return false;
}

static bool run_group(const group *windows, lw_error *err)
{
    const lw_bounded_query *query = windows->blank.query;
    size_t width = has_lanes(query, windows->span) ? LW_BOUNDED_LANES : 1;
    if (width > 1 && query->variant_count > width && !restricts_choices(query))
        return lw_solve_step_bounds_in_turns(windows->blank, err);
    bool open =
        windows->span.kind == LW_WINDOW_FROM_ZERO || windows->span.kind == LW_WINDOW_UNBOUNDED;
    bool ok = true;
    for (size_t first = 0; ok && first < query->variant_count; first += width) {
        lw_bounded_pass phase = windows->blank;
        ok = lw_pass_add_lanes(&phase, first, width, open, err) &&
             run_phase(&phase, windows->span, err);
        lw_bounded_pass_clear(&phase);
    }
    return ok;
}

static int compare_spans(const void *left, const void *right)
{
    const lw_window_range *a = left, *b = right;
    if (a->kind != b->kind)
        return LW_COMPARE(a->kind, b->kind);
    if (a->length != b->length)
        return LW_COMPARE(a->length, b->length);
    return LW_COMPARE(a->from, b->from);
}

static bool share_a_pass(const lw_bounded_query *query, lw_window_range a, lw_window_range b)
{
    return a.kind == b.kind && has_lanes(query, a) == has_lanes(query, b) &&
           (a.kind != LW_WINDOW_DELAYED || a.length == b.length);
}

static bool run_groups(lw_bounded_pass blank, const lw_bound_units *ruler, lw_error *err)
{
    const lw_bounded_query *query = blank.query;
    size_t count = query->window_count;
    LW_AUTO lw_window_range *spans =
        LW_NEW(lw_graph_context(query->graph), lw_window_range, count, err);
    LW_AUTO lw_pass_horizon *stops =
        LW_NEW(lw_graph_context(query->graph), lw_pass_horizon, count, err);
    if (!spans || !stops)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!lw_window_range_of(query, ruler, i, &spans[i], err))
            return false;
    qsort(spans, count, sizeof *spans, compare_spans);
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && share_a_pass(query, spans[first], spans[end]); end++) {
            lw_window_range span = spans[end];
            stops[end] = (lw_pass_horizon){span.kind == LW_WINDOW_DELAYED ? span.from : span.length,
                                           span.window};
        }
        blank.stops = &stops[first];
        blank.stop_count = end - first;
        if (!run_group(&(group){blank, spans[first]}, err))
            return false;
    }
    return true;
}

bool lw_bounded_solve(const lw_bounded_query *query, lw_bounded_report *report, void *user,
                      lw_error *err)
{
    lw_bound_units ruler;
    bool ok =
        lw_bound_units_init(&ruler, query, err) &&
        run_groups(
            (lw_bounded_pass){.query = query, .report = report, .user = user, .costs = ruler.costs},
            &ruler, err);
    lw_bound_units_clear(&ruler);
    return ok;
}

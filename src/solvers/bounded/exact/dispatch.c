/* Bounded questions in rationals. Iteration in integers answers all windows in one pass over all
 * states. The product with a counter answers one window, and holds only what its runs reach. */
#include <stdlib.h>

#include "base/compare.h"
#include "solvers/bounded/exact/integers.h"
#include "solvers/bounded/exact/signed_rewards.h"
#include "solvers/bounded/pass.h"

enum {
    MOST_UNFOLDED_STATES = 5000000,
    /* A state of a product costs about as much as this many updates in integers. */
    UNFOLDED_STATE_COST = 16,
};

typedef struct {
    const lw_bounded_query *query;
    size_t variant;
    lw_exact_report *report;
    void *user;
    lw_window_range *spans; /* by increasing length, then start */
    bool *done;             /* by window */
} exact_solve;

static bool solve_product(const exact_solve *in, const lw_unfolding *unfolding, size_t window,
                          lw_exact_status *status, lw_error *err)
{
    const lw_product *product = &unfolding->product;
    const lw_rewards *rewards = unfolding->rewards.values ? &unfolding->rewards : NULL;
    LW_AUTO mpq_srcptr *values =
        LW_NEW(lw_graph_context(product->graph), mpq_srcptr, product->start_count, err);
    lw_plan *plan =
        values ? lw_plan_new(product->graph, &unfolding->objective, rewards, err) : NULL;
    lw_exact *exact =
        plan ? lw_plan_solve_exactly(plan, in->query->weights, rewards, NULL, NULL, err) : NULL;
    bool ok = exact != NULL;
    if (ok)
        *status = lw_exact_outcome(exact);
    if (*status != LW_EXACT_TOO_HARD) {
        for (uint32_t i = 0; i < product->start_count; i++)
            values[i] = lw_exact_value(exact, product->start[i]);
        ok = in->report(in->user, window, values, *status == LW_EXACT_IRRATIONAL, err);
    }
    lw_exact_free(exact);
    lw_plan_free(plan);
    return ok;
}

static bool solve_unfolded(const exact_solve *in, size_t window, uint32_t limit, lw_error *err)
{
    const lw_bounded_query *query = in->query;
    lw_exact_status status = LW_EXACT_TOO_HARD;
    lw_unfolding unfolding;
    bool ok = lw_bounded_unfold(query, in->variant, window, limit, &unfolding, err);
    if (ok && !unfolding.product.too_large)
        ok = lw_query_is_signed(query) ? lw_signed_solve_exactly(query, &unfolding, window,
                                                                 in->report, in->user, &status, err)
                                       : solve_product(in, &unfolding, window, &status, err);
    lw_unfolding_clear(&unfolding);
    in->done[window] = status != LW_EXACT_TOO_HARD;
    return ok;
}

/* Stops at the first window that is too hard, as the longer ones will be too. */
static bool unfold_the_rest(const exact_solve *in, lw_error *err)
{
    for (size_t i = 0; i < in->query->window_count; i++) {
        size_t window = in->spans[i].window;
        if (in->done[window] || lw_query_bounds_time(in->query, window))
            continue;
        if (!solve_unfolded(in, window, MOST_UNFOLDED_STATES, err))
            return false;
        if (!in->done[window])
            break;
    }
    return true;
}

/* Products go first if the longest window's is so small that all of them cost less than a pass. */
static bool iterate_unless_sparse(const exact_solve *in, const lw_bound_units *ruler, lw_error *err)
{
    const lw_bounded_query *query = in->query;
    const lw_mdp *rows = lw_graph_rows(query->graph);
    if (rows->rates || query->measure == LW_BOUNDED_NEXT ||
        lw_needs_end_components(query, in->variant, ruler->costs))
        return true;
    lw_window_range last = in->spans[query->window_count - 1];
    double updates = rows->state_count * (last.from + last.length + 1);
    double limit = updates / UNFOLDED_STATE_COST / (double)query->window_count;
    if (!solve_unfolded(in, last.window, (uint32_t)fmin(limit, MOST_UNFOLDED_STATES), err))
        return false;
    return in->done[last.window] || lw_iterate_in_integers(query, in->variant, ruler, in->spans,
                                                           in->done, in->report, in->user, err);
}

static int compare_spans(const void *left, const void *right)
{
    const lw_window_range *a = left, *b = right;
    return a->length != b->length ? LW_COMPARE(a->length, b->length) : LW_COMPARE(a->from, b->from);
}

bool lw_bounded_solve_exactly(const lw_bounded_query *query, size_t variant,
                              lw_exact_report *report, void *user, lw_error *err)
{
    size_t count = query->window_count;
    LW_AUTO lw_window_range *spans =
        LW_NEW(lw_graph_context(query->graph), lw_window_range, count, err);
    LW_AUTO bool *done = LW_NEW(lw_graph_context(query->graph), bool, count, err);
    if (!spans || !done)
        return false;
    lw_bound_units ruler;
    bool ok = lw_bound_units_init(&ruler, query, err);
    for (size_t i = 0; ok && i < count; i++)
        ok = lw_window_range_of(query, &ruler, i, &spans[i], err);
    qsort(spans, count, sizeof *spans, compare_spans);
    exact_solve in = {query, variant, report, user, spans, done};
    ok = ok && iterate_unless_sparse(&in, &ruler, err) && unfold_the_rest(&in, err);
    lw_bound_units_clear(&ruler);
    return ok;
}

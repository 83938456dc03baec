/* Quantiles (Ummels and Baier, 2013; Baier, Daum, Dubslaff, Klein and Klüppelholz, 2014).
 *
 * As the bound k grows, the probability v(k) moves one way, towards its value without a bound (the
 * limit). So the truth of the P changes at most once, at the CROSSING: the least k at which v(k)
 * has passed the threshold. The limit says whether there is one. One pass of a bounded solver gives
 * v(0), v(1) and so on, and stops there. Only a tie needs a finer pass, and then an exact one. */
#include "checker/quantile.h"

#include "checker/dispatch.h"
#include "solvers/rows.h"

enum {
    FIRST_SPAN = 1 << 10,                 /* the bounds that the first pass is ready for */
    SECOND_SPAN = (1 << 16) - FIRST_SPAN, /* up to here a pass skips the states out of reach */
    MOST_WINDOWS = 1 << 19, /* a longer pass reports only some, and is repeated between two */
    FIRST_EXACT_SPAN = 2,   /* an exact pass can't stop early */
    SPAN_GROWTH = 8,
};

typedef struct {
    lw_bounds crossing;
    lw_bounds open; /* the present search still has to try the bounds from `lower` up to `upper` */
} state_search;

typedef struct {
    const lw_question *claim;
    const lw_set *among;
    lw_value threshold;
    unsigned crossed; /* the orders of v(k) and the threshold from the crossing on */
    state_search *states;
    size_t count;
} quantile_search;

/* One pass, with the bounds first, first + stride and so on. */
typedef struct {
    quantile_search *search;
    bool past_ties; /* it seeks the first bound that is proved to have crossed */
    double first, stride;
    size_t window_count;
    lw_set *wanted;
    size_t *members, member_count; /* the wanted states, as indices of `states` */
    size_t reported;
    bool done;
} quantile_pass;

static lw_verdict has_crossed(const quantile_search *search, const lw_value *value)
{
    return lw_order_verdict(lw_value_order(value, &search->threshold), search->crossed);
}

static bool is_open(const state_search *state)
{
    return state->open.lower < state->open.upper;
}

/* Returns whether the state needs a later window of this pass. */
static bool record(quantile_pass *pass, size_t member, size_t window, const lw_value *value)
{
    state_search *state = &pass->search->states[pass->members[member]];
    double bound = pass->first + pass->stride * (double)window;
    lw_verdict crossed = has_crossed(pass->search, value);
    if (crossed == LW_HOLDS)
        state->crossing.upper = MIN(state->crossing.upper, bound);
    if (crossed == LW_FAILS)
        state->crossing.lower = MAX(state->crossing.lower, bound + 1);
    if (crossed == LW_HOLDS || (crossed == LW_UNDECIDED && !pass->past_ties))
        state->open.upper = MIN(state->open.upper, MAX(bound, state->open.lower));
    else
        state->open.lower = MAX(state->open.lower, bound + 1);
    return is_open(state) && state->open.upper > bound + pass->stride;
}

static void take_bounds(void *user, size_t variant G_GNUC_UNUSED, size_t window,
                        const lw_bounds *values)
{
    quantile_pass *pass = user;
    pass->reported++;
    pass->done = true;
    for (size_t i = 0; i < pass->member_count; i++)
        pass->done &= !record(pass, i, window, &(lw_value){values[i], .exact_at_ends = true});
}

static bool take_exact(void *user, size_t window, const mpq_srcptr *values, bool irrational,
                       lw_error *err G_GNUC_UNUSED)
{
    quantile_pass *pass = user;
    pass->reported++;
    LW_AUTO_VALUE lw_value value = {0};
    for (size_t i = 0; i < pass->member_count; i++) {
        lw_value_set_exact(&value, values[i], irrational);
        record(pass, i, window, &value);
    }
    return true;
}

static bool gather_open_states(quantile_pass *pass, lw_error *err)
{
    const quantile_search *search = pass->search;
    const lw_eval_context *eval = &search->claim->eval;
    pass->wanted = lw_set_new(eval->context, eval->size, err);
    if (!pass->wanted || !LW_RESERVE(eval->context, pass->members, search->count, err))
        return false;
    size_t at = 0;
    LW_SET_FOREACH (state, search->among, eval->size) {
        if (is_open(&search->states[at])) {
            lw_set_add(pass->wanted, state);
            pass->members[pass->member_count++] = at;
        }
        at++;
    }
    return true;
}

static void quantile_pass_clear(quantile_pass *pass)
{
    lw_free(pass->wanted);
    lw_free(pass->members);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(quantile_pass, quantile_pass_clear)

static bool run_pass(quantile_pass *pass, lw_effort_level effort, lw_error *err)
{
    const lw_question *claim = pass->search->claim;
    size_t count = pass->window_count;
    LW_AUTO mpq_t *ends = LW_NEW(claim->eval.context, mpq_t, count, err);
    LW_AUTO lw_window *windows = LW_NEW(claim->eval.context, lw_window, count, err);
    if (!ends || !windows || !gather_open_states(pass, err))
        return false;
    bool strict = lw_sought_bound(claim->expr)->high_strict;
    for (size_t i = 0; i < count; i++) {
        mpq_init(ends[i]);
        mpq_set_d(ends[i], pass->first + pass->stride * (double)i);
        windows[i] = (lw_window){.to = ends[i], .to_strict = strict};
    }
    lw_bounded_query query = lw_question_query(claim);
    query.windows = windows;
    query.window_count = count;
    query.wanted = pass->wanted;
    query.precision = lw_effort_precision(effort);
    query.enough = &pass->done;
    bool ok = effort == LW_EFFORT_EXACT ? lw_bounded_solve_exactly(&query, 0, take_exact, pass, err)
                                        : lw_bounded_solve(&query, take_bounds, pass, err);
    for (size_t i = 0; i < count; i++)
        mpq_clear(ends[i]);
    return ok;
}

/* Chooses at most `span` bounds, from the least that is open. Returns false if none is. */
static bool choose_windows(quantile_pass *pass, double span)
{
    lw_bounds lowest = {INFINITY, INFINITY};
    double end = 0;
    for (size_t i = 0; i < pass->search->count; i++) {
        const state_search *state = &pass->search->states[i];
        if (is_open(state) && state->open.lower < lowest.lower)
            lowest = state->open;
        if (is_open(state))
            end = MAX(end, state->open.upper);
    }
    if (end == 0)
        return false;
    pass->first = lowest.lower;
    pass->stride = ceil(MIN(lowest.upper - lowest.lower, span) / MOST_WINDOWS);
    pass->window_count =
        (size_t)MIN(ceil(MIN(end - pass->first, span) / pass->stride), MOST_WINDOWS);
    return true;
}

/* Tries the open bounds up to the first that has crossed or, unless `past_ties`, that may have. */
static bool try_open_bounds(quantile_search *search, lw_effort_level effort, bool past_ties,
                            lw_error *err)
{
    double span = effort == LW_EFFORT_EXACT ? FIRST_EXACT_SPAN : FIRST_SPAN;
    for (;;) {
        g_auto(quantile_pass) pass = {.search = search, .past_ties = past_ties};
        if (!choose_windows(&pass, span))
            return true;
        if (!run_pass(&pass, effort, err))
            return false;
        if (effort == LW_EFFORT_EXACT && pass.reported < pass.window_count)
            return true;
        span = span == FIRST_SPAN && effort != LW_EFFORT_EXACT ? SECOND_SPAN : span * SPAN_GROWTH;
    }
}

static bool find_crossings(quantile_search *search, lw_error *err)
{
    for (lw_effort_level effort = LW_EFFORT_NORMAL; effort <= LW_EFFORT_EXACT; effort++) {
        for (size_t i = 0; i < search->count; i++)
            search->states[i].open = search->states[i].crossing;
        if (!try_open_bounds(search, effort, false, err))
            return false;
    }
    /* A tie was too hard. Doubles may still show a bound that is surely past it. */
    for (size_t i = 0; i < search->count; i++) {
        state_search *state = &search->states[i];
        state->open = state->crossing;
        state->open.upper = MIN(state->open.upper, 2 * state->open.lower + FIRST_SPAN);
    }
    return try_open_bounds(search, LW_EFFORT_FINE, true, err);
}

/* The limit */

static const lw_bounds NEVER = {INFINITY, INFINITY};

/* Sets the crossing of the states whose limit falls short of the threshold. Leaves open just those
 * whose limit is the threshold. */
static bool compare_limits(quantile_search *search, lw_error *err)
{
    lw_question unbounded = *search->claim;
    unbounded.kind = LW_QUESTION_UNBOUNDED;
    const lw_eval_context *eval = &unbounded.eval;
    LW_AUTO lw_set *unknown = lw_set_copy(eval->context, search->among, eval->size, err);
    lw_dispatch_options options = {.stop = LW_STOP_EACH,
                                   .threshold = lw_value_estimate(&search->threshold)};
    for (; unknown && options.effort <= LW_EFFORT_EXACT && !lw_set_is_empty(unknown, eval->size);
         options = (lw_dispatch_options){.effort = options.effort + 1}) {
        LW_AUTO_COLUMN lw_column limits = {0};
        if (!lw_question_solve(&unbounded, unknown, &options, &limits, err))
            return false;
        const lw_value *limit = limits.items;
        state_search *at = search->states;
        LW_SET_FOREACH (state, search->among, eval->size) {
            state_search *one = at++;
            if (!lw_set_has(unknown, state))
                continue;
            unsigned order = lw_value_order(limit++, &search->threshold);
            if (!(order & search->crossed))
                one->crossing = NEVER;
            else if (order == LW_MAY_BE_EQUAL)
                one->open = one->crossing;
            if (!(order & search->crossed) || order == LW_MAY_BE_EQUAL ||
                !(order & LW_MAY_BE_EQUAL))
                lw_set_remove(unknown, state);
        }
    }
    return unknown != NULL;
}

/* A run that spends more than this repeats a state at some cost, and could do so again. */
static double pumping_bound(const lw_question *claim)
{
    double most = claim->clock ? 0 : 1;
    for (uint32_t i = 0; claim->clock && i < lw_weights_count(claim->clock->values); i++)
        /* For the rewards of a state, a choice and an entry. */
        most = MAX(most, 3 * lw_weights_values(claim->clock->values)[i]);
    return ceil(most * (double)claim->eval.size) + 1;
}

static void take_certainty(void *user, size_t variant G_GNUC_UNUSED, size_t window G_GNUC_UNUSED,
                           const lw_bounds *values)
{
    const quantile_pass *pass = user;
    for (size_t i = 0; i < pass->member_count; i++)
        if (has_crossed(pass->search, &(lw_value){values[i], .exact_at_ends = true}) == LW_FAILS)
            pass->search->states[pass->members[i]].crossing = NEVER;
}

static bool take_limit(void *user, const mpq_srcptr *values G_GNUC_UNUSED, const bool *differs,
                       lw_error *err G_GNUC_UNUSED)
{
    const quantile_pass *pass = user;
    for (size_t i = 0; i < pass->member_count; i++)
        if (differs[i])
            pass->search->states[pass->members[i]].crossing = NEVER;
    return true;
}

static bool costs_something(const lw_rewards *clock, lw_run_step move)
{
    if (!clock)
        return true;
    const double *costs = lw_weights_values(clock->values);
    return (clock->state && costs[clock->state[move.from]] > 0) ||
           (clock->choice && costs[clock->choice[move.choice]] > 0) ||
           (clock->entry && costs[clock->entry[move.entry]] > 0);
}

/* No bound makes the goal certain for every controller if a run can pay to go round a cycle. */
static bool rule_out_costly_cycles(const quantile_pass *pass, lw_error *err)
{
    const lw_question *claim = pass->search->claim;
    const lw_eval_context *eval = &claim->eval;
    const lw_mdp *rows = &eval->space->mdp;
    lw_graph *graph = eval->checker->graph;
    const lw_set *allowed = claim->sets.allowed;
    LW_AUTO lw_set *live = lw_question_terminal_states(claim, err);
    LW_AUTO lw_set *cyclic = live ? lw_set_new(eval->context, eval->size, err) : NULL;
    if (!cyclic)
        return false;
    lw_set_invert(live, eval->size);
    lw_components sccs = {0};
    bool ok = lw_graph_sccs(graph, NULL, live, allowed, &sccs, err);
    LW_SET_FOREACH (state, live, ok ? eval->size : 0)
        LW_FOREACH_CHOICE (choice, rows, state)
            LW_FOREACH_ENTRY (entry, rows, choice)
                if (lw_set_admits(allowed, choice) &&
                    sccs.of_state[rows->target[entry]] == sccs.of_state[state] &&
                    costs_something(claim->clock, (lw_run_step){state, choice, entry, LW_NONE}))
                    lw_set_add(cyclic, state);
    lw_components_clear(&sccs);
    LW_AUTO lw_set *before =
        ok ? lw_graph_until(graph, LW_SOME_RUN, live, cyclic, allowed, err) : NULL;
    const size_t *member = pass->members;
    LW_SET_FOREACH (state, pass->wanted, before ? eval->size : 0) {
        state_search *one = &pass->search->states[*member++];
        if (lw_set_has(before, state))
            one->crossing = NEVER;
    }
    return before != NULL;
}

/* Where the limit is the threshold, finds whether v(k) only comes ever closer to it. */
static bool rule_out_unattained_limits(quantile_search *search, lw_error *err)
{
    g_auto(quantile_pass) pass = {.search = search};
    if (!gather_open_states(&pass, err))
        return false;
    const lw_question *claim = search->claim;
    const lw_mdp *rows = &claim->eval.space->mdp;
    bool grows = claim->bounded == LW_BOUNDED_UNTIL;
    bool zero = search->threshold.bounds.upper == 0, one = search->threshold.bounds.lower == 1;
    if (pass.member_count == 0 || (grows ? zero : one))
        return true;
    bool certain = zero || one;
    if (certain &&
        (rows->choice_count == rows->state_count || grows == (claim->direction == LW_MINIMIZE)))
        return rule_out_costly_cycles(&pass, err);
    mpq_t end;
    mpq_init(end);
    mpq_set_d(end, pumping_bound(claim));
    lw_bounded_query query = lw_question_query(claim);
    query.windows = &(lw_window){.to = end};
    query.window_count = 1;
    query.wanted = pass.wanted;
    bool ok = certain ? lw_bounded_solve(&query, take_certainty, &pass, err)
                      : lw_bounded_solve_limit(&query, 0, take_limit, &pass, err);
    mpq_clear(end);
    return ok;
}

/* The quantile, which is monotone in the crossing. */
static double quantile_at(const lw_expr *quantile, double crossing)
{
    bool least = lw_quantile_is_least(quantile);
    if (lw_quantile_eases(quantile))
        return least ? crossing : isinf(crossing) ? -INFINITY : INFINITY;
    if (crossing == 0)
        return least ? INFINITY : -INFINITY;
    return least ? 0 : crossing - 1;
}

bool lw_quantile_solve(const lw_expr *quantile, const lw_question *claim, const lw_set *among,
                       lw_column *column, lw_error *err)
{
    const lw_eval_context *eval = &claim->eval;
    size_t count = lw_set_count(among, eval->size);
    LW_AUTO state_search *states = LW_NEW(eval->context, state_search, count, err);
    if (!states || !lw_column_init(column, eval->context, count, err))
        return false;
    for (size_t i = 0; i < count; i++)
        states[i] = (state_search){.crossing = {0, INFINITY}};
    unsigned satisfying = lw_comparator_orders(claim->expr->details->comparison);
    quantile_search search = {.claim = claim,
                              .among = among,
                              .crossed = lw_quantile_eases(quantile) ? satisfying : ~satisfying,
                              .states = states,
                              .count = count};
    bool ok = lw_threshold_of(eval, claim->expr, &search.threshold, err) &&
              (claim->undecided_atoms ||
               (compare_limits(&search, err) && rule_out_unattained_limits(&search, err) &&
                find_crossings(&search, err)));
    lw_value_clear(&search.threshold);
    for (size_t i = 0; i < count; i++) {
        double one = quantile_at(quantile, states[i].crossing.lower);
        double other = quantile_at(quantile, states[i].crossing.upper);
        column->items[i].bounds = (lw_bounds){MIN(one, other), MAX(one, other)};
        lw_value_make_exact(&column->items[i]);
    }
    return ok || lw_locate_error(quantile, err);
}

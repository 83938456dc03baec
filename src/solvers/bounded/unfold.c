/* A bounded question as an unbounded one on the product with a counter, and what is solved so. */
#include "solvers/bounded/pass.h"
#include "solvers/bounded/window.h"
#include "solvers/rows.h"

typedef struct {
    const lw_bounded_query *query;
    const lw_variant *variant;
    lw_bound_units ruler;
    lw_window_range span;
} counter;

static uint64_t settled(bool accepted)
{
    return accepted ? LW_ACCEPTED : LW_REJECTED;
}

/* A run that is accepted earns no more, and one that is rejected earns infinity. */
static uint64_t judge_reward(const counter *count, uint32_t state, uint64_t steps)
{
    if (!lw_set_admits(count->variant->keep, state))
        return settled(count->query->breach == LW_BREACH_LEAST);
    if (count->query->measure == LW_BOUNDED_CUMULATIVE && (double)steps == count->span.length)
        return LW_ACCEPTED;
    return isinf(count->span.length) ? 0 : steps;
}

static uint64_t judge_probability(const counter *count, uint32_t state, uint64_t spent)
{
    const lw_variant *variant = count->variant;
    lw_window_range span = count->span;
    bool goal = variant->goal && lw_set_has(variant->goal, state);
    if (!lw_set_admits(variant->keep, state))
        return settled(lw_query_breach_hits(count->query));
    if (count->query->measure == LW_BOUNDED_NEXT)
        return spent == 0 ? 0 : settled(goal);
    if (span.kind == LW_WINDOW_EMPTY)
        return LW_REJECTED;
    if (goal && (double)spent >= span.from)
        return LW_ACCEPTED;
    if (!lw_set_admits(variant->stay, state))
        return LW_REJECTED;
    if (isinf(span.length))
        return (uint64_t)fmin((double)spent, span.from);
    return !count->ruler.costs && (double)spent == span.from + span.length ? LW_REJECTED : spent;
}

static bool observe(void *user, lw_run_step move, uint64_t *memory, lw_error *err)
{
    (void)err;
    const counter *count = user;
    bool reward = lw_measure_is_reward(count->query->measure);
    if (!count->ruler.costs)
        *memory += move.from != LW_NONE;
    else if (move.choice != LW_NONE)
        *memory += lw_move_cost(count->query->clock, count->ruler.costs, move);
    if ((double)*memory > count->span.from + count->span.length)
        *memory = reward ? LW_ACCEPTED : LW_PAST_BOUND;
    else
        *memory = (reward ? judge_reward : judge_probability)(count, move.to, *memory);
    return true;
}

static bool lift_rewards(const counter *count, lw_unfolding *unfolding, lw_error *err)
{
    const lw_product *product = &unfolding->product;
    const lw_rewards *rewards = count->query->rewards;
    if (count->query->measure == LW_BOUNDED_CUMULATIVE)
        return lw_product_rewards(product, rewards, &unfolding->rewards, err);
    uint32_t *last =
        LW_NEW(lw_graph_context(product->graph), uint32_t, product->mdp.state_count, err);
    unfolding->rewards =
        (lw_rewards){.state = last, .values = rewards->values, .negative = rewards->negative};
    for (uint32_t s = 0; last && s < product->mdp.state_count; s++)
        if (product->memory[s] == (uint64_t)count->span.length)
            last[s] = lw_reward_index(rewards->state, product->state[s]);
    return last != NULL;
}

static bool set_objective(const counter *count, lw_unfolding *unfolding, lw_error *err)
{
    const lw_bounded_query *query = count->query;
    const lw_product *product = &unfolding->product;
    lw_context *context = lw_graph_context(query->graph);
    unfolding->stay = lw_set_copy(context, product->rejected, product->mdp.state_count, err);
    unfolding->goal = lw_set_copy(context, product->accepted, product->mdp.state_count, err);
    if (!unfolding->stay || !unfolding->goal)
        return false;
    lw_set_invert(unfolding->stay, product->mdp.state_count);
    unfolding->objective = (lw_objective){
        .measure = query->measure == LW_BOUNDED_NOT_UNTIL ? LW_MEASURE_NOT_UNTIL : LW_MEASURE_UNTIL,
        .direction = query->direction,
        .stay = unfolding->stay,
        .goal = unfolding->goal,
        .wanted = product->starts};
    bool reward = lw_measure_is_reward(query->measure);
    if (reward)
        unfolding->objective.measure = LW_MEASURE_TOTAL_REWARD;
    return (!reward || lift_rewards(count, unfolding, err)) &&
           lw_divergence_init(&unfolding->divergence, product->graph, product,
                              count->variant->ticks, NULL, false, &unfolding->objective, err);
}

bool lw_query_bounds_time(const lw_bounded_query *query, size_t window)
{
    if (!lw_graph_rows(query->graph)->rates || query->measure == LW_BOUNDED_NEXT)
        return false;
    lw_window ends = query->windows[window];
    return (ends.to && mpq_sgn(ends.to) > 0) || ends.from_strict ||
           (ends.from && mpq_sgn(ends.from) > 0);
}

bool lw_bounded_unfold(const lw_bounded_query *query, size_t variant, size_t window, uint32_t limit,
                       lw_unfolding *unfolding, lw_error *err)
{
    *unfolding = (lw_unfolding){0};
    mpq_init(unfolding->unit);
    if (lw_query_bounds_time(query, window))
        return lw_unsupported(err, LW_NOWHERE, "a time bound on a ctmc has no steps to count");
    counter count = {.query = query, .variant = &query->variants[variant]};
    bool ok = lw_bound_units_init(&count.ruler, query, err) &&
              lw_window_range_of(query, &count.ruler, window, &count.span, err) &&
              lw_product_build(query->graph, query->wanted, count.variant->allowed, observe, &count,
                               limit, &unfolding->product, err) &&
              (unfolding->product.too_large || set_objective(&count, unfolding, err));
    mpq_set(unfolding->unit, count.ruler.unit);
    lw_bound_units_clear(&count.ruler);
    return ok;
}

void lw_unfolding_clear(lw_unfolding *unfolding)
{
    lw_product_clear(&unfolding->product);
    lw_product_rewards_clear(&unfolding->rewards);
    lw_divergence_clear(&unfolding->divergence);
    mpq_clear(unfolding->unit);
    lw_free(unfolding->stay);
    lw_free(unfolding->goal);
}

static bool report_unfolded(const lw_bounded_pass *phase, size_t stop,
                            const lw_unfolding *unfolding, lw_error *err)
{
    const lw_product *product = &unfolding->product;
    if (product->too_large)
        return lw_pass_refuse_bound(phase, err);
    lw_context *context = lw_graph_context(product->graph);
    LW_AUTO lw_bounds *all = LW_NEW(context, lw_bounds, product->mdp.state_count, err);
    LW_AUTO lw_bounds *values = LW_NEW(context, lw_bounds, product->start_count, err);
    if (!all || !values)
        return false;
    lw_solve_options options = {.accuracy.precision = phase->query->precision};
    lw_plan *plan = lw_plan_new(product->graph, &unfolding->objective, NULL, err);
    bool ok = plan && lw_plan_solve(plan, phase->query->weights, NULL, &options, all, err);
    lw_plan_free(plan);
    for (uint32_t i = 0; ok && i < product->start_count; i++)
        values[i] = all[product->start[i]];
    return ok && lw_pass_report_horizon(phase, 0, stop, values, product->start_count, err);
}

bool lw_solve_by_unfolding(const lw_bounded_pass *phase, size_t first_stop, lw_error *err)
{
    bool ok = true;
    for (size_t stop = first_stop; ok && stop < phase->stop_count; stop++) {
        lw_unfolding unfolding;
        ok = lw_bounded_unfold(phase->query, phase->first_variant, phase->stops[stop].window,
                               LW_NONE, &unfolding, err) &&
             report_unfolded(phase, stop, &unfolding, err);
        lw_unfolding_clear(&unfolding);
    }
    return ok;
}

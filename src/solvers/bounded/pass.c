#include "solvers/bounded/pass.h"

#include "solvers/bounded/window.h"

/* The entries to compute, a second or two, before a bound that is out of reach is refused. */
#define PATIENCE 1e9

size_t lw_query_wanted_count(const lw_bounded_query *query)
{
    uint32_t states = lw_graph_rows(query->graph)->state_count;
    return query->wanted ? lw_set_count(query->wanted, states) : states;
}

uint32_t lw_query_next_wanted(const lw_bounded_query *query, uint32_t state)
{
    uint32_t states = lw_graph_rows(query->graph)->state_count;
    return query->wanted ? (uint32_t)lw_set_next(query->wanted, states, state) : state;
}

static lw_set word_of(const lw_set *set, size_t word, lw_set otherwise)
{
    return set ? set[word] : otherwise;
}

static bool add_lane(lw_bounded_pass *phase, bool window_open, lw_error *err)
{
    const lw_bounded_query *query = phase->query;
    const lw_variant *variant = &query->variants[phase->first_variant + phase->lane_count];
    lw_context *context = lw_graph_context(query->graph);
    uint32_t states = lw_graph_rows(query->graph)->state_count;
    lw_lane *lane = &phase->lanes[phase->lane_count++];
    *lane = (lw_lane){lw_set_new(context, states, err), lw_set_new(context, states, err),
                      variant->allowed};
    if (!lane->live || !lane->full)
        return false;

    bool negated = query->measure == LW_BOUNDED_NOT_UNTIL;
    bool until = negated || query->measure == LW_BOUNDED_UNTIL;
    lw_set_fill(lane->live, states);
    for (size_t w = 0; w < lw_set_words(states); w++) {
        lw_set all = lane->live[w];
        lw_set keep = word_of(variant->keep, w, all);
        lw_set stay = until ? word_of(variant->stay, w, all) : all;
        lw_set goal = until && window_open ? word_of(variant->goal, w, 0) : 0;
        lane->live[w] = keep & stay & ~goal;
        lane->full[w] = keep & (negated ? ~stay & ~goal : goal);
        if (query->breach == LW_BREACH_MOST)
            lane->full[w] |= all & ~keep;
    }
    return true;
}

bool lw_pass_add_lanes(lw_bounded_pass *phase, size_t first, size_t most, bool window_open,
                       lw_error *err)
{
    phase->first_variant = first;
    for (size_t v = first; v < first + most && v < phase->query->variant_count; v++)
        if (!add_lane(phase, window_open, err))
            return false;
    return true;
}

void lw_bounded_pass_clear(lw_bounded_pass *phase)
{
    for (int l = 0; l < phase->lane_count; l++) {
        lw_free(phase->lanes[l].live);
        lw_free(phase->lanes[l].full);
        phase->lanes[l] = (lw_lane){0};
    }
    lw_free(phase->terminal);
    phase->lane_count = 0;
    phase->terminal = NULL;
}

bool lw_needs_end_components(const lw_bounded_query *query, size_t variant, const uint64_t *costs)
{
    const lw_set *ticks = query->variants[variant].ticks;
    if (!ticks || !lw_query_minimizes_until(query))
        return false;
    LW_SET_FOREACH (tick, ticks, lw_graph_rows(query->graph)->choice_count)
        if (!costs[lw_reward_index(query->clock->choice, tick)])
            return true;
    return false;
}

lw_set *lw_pass_unbounded_objective(const lw_bounded_pass *phase, lw_objective *objective,
                                    lw_error *err)
{
    const lw_bounded_query *query = phase->query;
    const lw_lane *lane = &phase->lanes[0];
    uint32_t states = lw_graph_rows(query->graph)->state_count;
    lw_set *worthless = lw_set_copy(lw_graph_context(query->graph), lane->live, states, err);
    if (!worthless)
        return NULL;
    lw_set_unite(worthless, lane->full, states);
    lw_set_invert(worthless, states);
    *objective = (lw_objective){LW_MEASURE_UNTIL, query->direction, lane->live,
                                lane->full,       lane->allowed,    query->wanted};
    if (query->measure != LW_BOUNDED_UNTIL) {
        objective->measure = query->measure == LW_BOUNDED_CUMULATIVE ? LW_MEASURE_TOTAL_REWARD
                                                                     : LW_MEASURE_NOT_UNTIL;
        objective->goal = worthless;
    }
    return worthless;
}

lw_bounds *lw_pass_limit(const lw_bounded_pass *phase, double precision, lw_error *err)
{
    const lw_bounded_query *query = phase->query;
    lw_context *context = lw_graph_context(query->graph);
    uint32_t states = lw_graph_rows(query->graph)->state_count;
    lw_objective objective;
    LW_AUTO lw_set *worthless = lw_pass_unbounded_objective(phase, &objective, err);
    if (!worthless)
        return NULL;
    const lw_rewards *rewards = query->measure == LW_BOUNDED_CUMULATIVE ? query->rewards : NULL;
    lw_plan *plan = lw_plan_new(query->graph, &objective, rewards, err);
    lw_bounds *values = plan ? LW_NEW(context, lw_bounds, states, err) : NULL;
    lw_solve_options options = {.accuracy.precision = precision};
    bool ok = values && lw_plan_solve(plan, query->weights, rewards, &options, values, err);
    lw_plan_free(plan);
    if (!ok) {
        lw_free(values);
        return NULL;
    }
    size_t count = 0;
    for (uint32_t s = lw_query_next_wanted(query, 0); s < states;
         s = lw_query_next_wanted(query, s + 1))
        values[count++] = values[s];
    return values;
}

void lw_pass_bound_by_limit(const lw_bounded_pass *phase, const lw_bounds *limit, size_t count,
                            lw_bounds *values)
{
    for (size_t i = 0; i < count; i++) {
        if (values[i].lower == values[i].upper)
            continue;
        if (phase->query->measure == LW_BOUNDED_NOT_UNTIL)
            values[i].lower = limit[i].lower;
        else
            values[i].upper = limit[i].upper;
    }
}

static bool all_precise(const lw_bounds *values, size_t count, double precision)
{
    bool precise = true;
    for (size_t i = 0; i < count; i++)
        precise &= lw_bounds_settled(values[i], precision);
    return precise;
}

bool lw_pass_is_precise(const lw_bounded_pass *phase, const lw_bounds *values, size_t count)
{
    return all_precise(values, count, lw_query_precision(phase->query));
}

bool lw_pass_is_acceptable(const lw_bounded_pass *phase, const lw_bounds *values, size_t count)
{
    return lw_query_is_signed(phase->query) ||
           all_precise(values, count, fmax(phase->query->precision, LW_DEFAULT_PRECISION));
}

bool lw_pass_should_give_up(const lw_bounded_pass *phase, double work, double relative_error)
{
    return work > PATIENCE &&
           2 * relative_error > fmax(phase->query->precision, LW_DEFAULT_PRECISION);
}

bool lw_pass_refuse_bound(const lw_bounded_pass *phase, lw_error *err)
{
    const char *kind = lw_graph_rows(phase->query->graph)->rates ? "time" : "step";
    return lw_unsupported(err, LW_NOWHERE,
                          "the %s bound is too large for this model: the values do not settle, "
                          "and rounding over so many steps would spoil the precision",
                          phase->query->clock ? "reward" : kind);
}

bool lw_pass_report_horizon(const lw_bounded_pass *phase, int lane, size_t stop,
                            const lw_bounds *values, size_t count, lw_error *err)
{
    if (!lw_pass_is_acceptable(phase, values, count))
        return lw_pass_refuse_bound(phase, err);
    phase->report(phase->user, phase->first_variant + lane, phase->stops[stop].window, values);
    return true;
}

/* The passes for a ctmc: time bounds by uniformisation, and X. */
#include <float.h>

#include "solvers/bounded/steps/stepper.h"
#include "solvers/bounded/time/poisson.h"
#include "solvers/bounded/time/squaring.h"

/* The uniform rate over the greatest exit rate. A loop then has at least 1/33 of its row, so its
 * weight magnifies the error of the others at most that much. */
#define RATE_MARGIN (1 + 0x1p-5)
#define LOOP_MAGNIFICATION 33

/* The share of the precision that the dropped steps may take. Their weights fall so fast that a
 * small one costs little. */
#define TRUNCATION_SHARE 1e-2

/* What a step costs besides its entries, as so many of them. */
#define STEP_OVERHEAD 150

/* One stop: the weighted sum of the steps so far. */
typedef struct {
    lw_poisson poisson;
    double *sums;   /* see sum_of; NULL until a step weighs anything */
    size_t covered; /* the first wanted states, beside whose sums the rest is negligible */
    bool done;
} series;

typedef struct {
    const lw_bounded_pass *phase;
    lw_subproblem part;
    lw_stepper stepper;
    lw_submatrix slab; /* of all rows, while squaring may pay */
    bool cumulative;
    double greatest; /* finite value that any step can have */
    series *series;
    size_t first_open;
    lw_bounds *later, *values; /* of each wanted state */
} uniformiser;

/* A probability that underflows is off by DBL_TRUE_MIN, and by that over the rate if its own rate
 * does. From this rate on, a whole row of those is off by less than a value that is dropped. */
#define LEAST_RATE_WITH_UNDERFLOW 0x1p-40

static void choose_rate(lw_subproblem *part)
{
    double greatest =
        lw_weights_underflow(part->phase->query->weights) ? LEAST_RATE_WITH_UNDERFLOW : 0;
    for (uint32_t row = LW_FIRST_ROW; row < part->row_count; row++)
        if (!lw_denied_lanes(part, part->state[row]))
            greatest = lw_greater(greatest, (double)lw_exit_rate(part, part->state[row]));
    part->rate = greatest > 0 ? greatest * RATE_MARGIN : 1;
}

static double first_value(const lw_bounded_pass *phase, uint32_t state)
{
    const lw_lane *lane = &phase->lanes[0];
    if (phase->terminal)
        return phase->terminal[state];
    if (lw_set_has(lane->live, state))
        return phase->query->measure == LW_BOUNDED_NOT_UNTIL;
    return lw_set_has(lane->full, state);
}

/* After any time, a value is `level` exactly if it is so at first in all that its state reaches.
 * For infinity, in anything that it reaches. Such states stop being live. */
static bool settle_level(lw_bounded_pass *phase, double level, lw_error *err)
{
    lw_graph *graph = phase->query->graph;
    const lw_lane *lane = &phase->lanes[0];
    uint32_t states = lw_graph_rows(graph)->state_count;
    LW_AUTO lw_set *sources = lw_set_new(lw_graph_context(graph), states, err);
    if (!sources)
        return false;
    bool infinite = isinf(level);
    for (uint32_t s = 0; s < states; s++)
        if ((first_value(phase, s) == level) == infinite)
            lw_set_add(sources, s);
    if (infinite ? lw_set_is_empty(sources, states) : lw_set_is_subset(lane->live, sources, states))
        return true;
    LW_AUTO lw_set *settled =
        lw_graph_until(graph, LW_SOME_RUN, lane->live, sources, lane->allowed, err);
    if (!settled)
        return false;
    if (!infinite)
        lw_set_invert(settled, states);
    lw_set_intersect(settled, lane->live, states);
    lw_set_subtract(lane->live, settled, states);
    if (level > 0)
        lw_set_unite(lane->full, settled, states);
    if (infinite)
        LW_SET_FOREACH (s, settled, states)
            phase->terminal[s] = level;
    return true;
}

static double step_cost(const uniformiser *u)
{
    return (double)u->part.row_count * u->part.widest + STEP_OVERHEAD;
}

/* Of all the stops that are open. */
static double squaring_cost(const uniformiser *u)
{
    double cost = 0;
    for (size_t i = u->first_open; i < u->phase->stop_count && isfinite(cost); i++)
        cost += u->series[i].done ? 0 : lw_squaring_cost(&u->part, u->series[i].poisson.mean);
    return cost;
}

static bool prepare(uniformiser *u, lw_error *err)
{
    const lw_bounded_pass *phase = u->phase;
    lw_subproblem *part = &u->part;
    if (!lw_subproblem_build(phase, INFINITY, part, err) ||
        !LW_RESERVE(part->context, u->series, phase->stop_count, err) ||
        !LW_RESERVE(part->context, u->later, part->wanted_count, err) ||
        !LW_RESERVE(part->context, u->values, part->wanted_count, err))
        return false;
    choose_rate(part);
    double mean = 0;
    for (size_t i = 0; i < phase->stop_count; i++) {
        mean = part->rate * phase->stops[i].amount;
        if (!(mean < 0x1p60))
            return lw_pass_refuse_bound(phase, err);
        u->series[i].poisson = lw_poisson_new(mean, u->cumulative);
    }
    if ((lw_squaring_cost(part, mean) < mean * step_cost(u) &&
         !lw_submatrix_build(part, 0, part->row_count, &u->slab, err)) ||
        !lw_stepper_init(&u->stepper, part, false, err))
        return false;
    double exit_operations = 1 + (part->widest + 2.0) * (double)(LDBL_EPSILON / DBL_EPSILON);
    u->stepper.step_operations += LOOP_MAGNIFICATION * exit_operations + 2;
    for (uint32_t row = 0; row < part->row_count; row++)
        if (isfinite(u->stepper.values[row]))
            u->greatest = lw_greater(u->greatest, fabs(u->stepper.values[row]));
    return true;
}

/* If all states are wanted, it is faster to keep a sum for each row. */
static double sum_of(const lw_subproblem *part, const series *stop, size_t wanted)
{
    return stop->sums ? stop->sums[part->phase->query->wanted ? wanted : part->wanted_row[wanted]]
                      : 0;
}

/* The bounds of a wanted state whose value is `duration` times a scaled sum within `sum`. */
static lw_bounds bound_sum(const lw_subproblem *part, size_t wanted, lw_bounds sum,
                           lw_rounding rounding, double duration)
{
    if (part->wanted_row[wanted] < LW_FIRST_ROW) {
        double exact = lw_subproblem_terminal(part, part->wanted_row[wanted]) * part->unscale;
        return (lw_bounds){exact, exact};
    }
    double low = lw_subproblem_widen(part, sum.lower, rounding).lower * duration;
    double high = lw_subproblem_widen(part, sum.upper, rounding).upper * duration;
    return (lw_bounds){fabs(low) < DBL_MIN ? (low < 0 ? -DBL_MIN : 0) : lw_lesser(low, DBL_MAX),
                       fabs(high) < DBL_MIN ? DBL_MIN : high};
}

/* The bounds of a stop, if all later steps together weigh `rest`, and have values within `later`,
 * or within the trivial range if that is NULL. */
static void conclude(uniformiser *u, const series *stop, double rest, const lw_bounds *later)
{
    const lw_subproblem *part = &u->part;
    double steps = (double)u->stepper.steps;
    double operations =
        steps * (u->stepper.step_operations + 1) + lw_poisson_operations(&stop->poisson, steps) + 8;
    lw_rounding rounding = lw_subproblem_rounding(part, operations, steps);
    double lost = 4 * LW_POISSON_LOST * u->greatest * part->unscale;
    rounding.absolute = u->cumulative ? rounding.absolute * (stop->poisson.mean + 0x1p-60) +
                                            lost * stop->poisson.last
                                      : rounding.absolute + lost;
    double least = part->is_signed ? -u->greatest : 0;
    double duration = u->cumulative ? 1 / part->rate : 1;
    for (size_t i = 0; i < part->wanted_count; i++) {
        double low = later ? later[i].lower * part->scale : least;
        double high = later ? later[i].upper * part->scale : u->greatest;
        double sum = sum_of(part, stop, i);
        u->values[i] = bound_sum(part, i, (lw_bounds){sum + rest * low, sum + rest * high},
                                 rounding, duration);
    }
}

static bool rest_is_negligible(const uniformiser *u, series *stop, double rest)
{
    const lw_subproblem *part = &u->part;
    double needed =
        rest * u->greatest / (lw_query_precision(part->phase->query) * TRUNCATION_SHARE);
    for (; stop->covered < part->wanted_count; stop->covered++)
        if (part->wanted_row[stop->covered] >= LW_FIRST_ROW &&
            fabs(sum_of(part, stop, stop->covered)) < needed)
            return false;
    return true;
}

LW_SIMD static void add_scaled(double *sums, double weight, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += weight * values[i];
}

static bool add_term(uniformiser *u, series *stop, double weight, lw_error *err)
{
    const lw_subproblem *part = &u->part;
    if (weight == 0)
        return true;
    bool all = !part->phase->query->wanted;
    size_t count = all ? part->row_count : part->wanted_count;
    if (!stop->sums && !LW_RESERVE(part->context, stop->sums, count, err))
        return false;
    if (all)
        add_scaled(stop->sums, weight, u->stepper.values, count);
    for (size_t i = 0; !all && i < count; i++)
        stop->sums[i] += weight * u->stepper.values[part->wanted_row[i]];
    return true;
}

static void clear_series(series *stop)
{
    lw_poisson_clear(&stop->poisson);
    lw_free(stop->sums);
    *stop = (series){.done = true};
}

/* Adds the present step to a stop, and reports the stop if that is enough. */
static bool advance_series(uniformiser *u, size_t index, const lw_bounds *later, lw_error *err)
{
    series *stop = &u->series[index];
    lw_poisson_term term;
    if (!lw_poisson_at(u->part.context, &stop->poisson, (double)u->stepper.steps, &term, err) ||
        !add_term(u, stop, term.weight, err))
        return false;
    if (rest_is_negligible(u, stop, term.rest)) {
        conclude(u, stop, term.rest, NULL);
    } else {
        if (!later)
            return true;
        conclude(u, stop, term.rest, later);
        if (!lw_pass_is_precise(u->phase, u->values, u->part.wanted_count))
            return true;
    }
    clear_series(stop);
    return lw_pass_report_horizon(u->phase, 0, index, u->values, u->part.wanted_count, err);
}

/* Reports a stop, unless squaring cannot give it the default precision. */
static bool square_stop(uniformiser *u, size_t index, lw_error *err)
{
    const lw_subproblem *part = &u->part;
    size_t count = part->wanted_count;
    LW_AUTO double *sums = LW_NEW(part->context, double, count, err);
    lw_squaring task = {part, &u->slab, u->series[index].poisson.mean, u->greatest, false};
    double duration = u->cumulative ? u->phase->stops[index].amount : 1;
    for (;; task.thorough = true) {
        lw_rounding rounding;
        if (!sums || !lw_solve_by_squaring(&task, sums, &rounding, err))
            return false;
        for (size_t i = 0; i < count; i++)
            u->values[i] = bound_sum(part, i, (lw_bounds){sums[i], sums[i]}, rounding, duration);
        if (task.thorough || lw_pass_is_precise(u->phase, u->values, count))
            break;
    }
    if (!lw_pass_is_acceptable(u->phase, u->values, count))
        return true;
    clear_series(&u->series[index]);
    return lw_pass_report_horizon(u->phase, 0, index, u->values, count, err);
}

/* Squaring waits until the steps have cost a part of its price, since the chain may settle. */
static bool consider_squaring(uniformiser *u, double mean, bool hopeless, lw_error *err)
{
    if (!u->slab.chance)
        return true;
    double steps = (double)u->stepper.steps, price = squaring_cost(u) / step_cost(u);
    if (!isfinite(price) || (!hopeless && (8 * steps < price || mean - steps < price)))
        return true;
    for (size_t i = u->first_open; i < u->phase->stop_count; i++)
        if (!u->series[i].done && !square_stop(u, i, err))
            return false;
    lw_submatrix_clear(&u->slab);
    return true;
}

static bool iterate(uniformiser *u, lw_error *err)
{
    lw_stepper *stepper = &u->stepper;
    size_t count = u->phase->stop_count;
    double mean = u->series[count - 1].poisson.mean;
    for (uint64_t checkpoint = 128; u->first_open < count;) {
        double steps = (double)stepper->steps;
        bool foreseen = false;
        if (stepper->steps == checkpoint) {
            bool hopeless = lw_stepper_should_give_up(stepper, mean);
            if (!consider_squaring(u, mean, hopeless, err))
                return false;
            if (hopeless && !u->series[count - 1].done)
                return lw_pass_refuse_bound(u->phase, err);
            foreseen = steps < mean && lw_stepper_extrapolate(stepper, mean - steps, u->later);
            lw_progress(u->part.context, "iterating", (uint64_t)fmin(steps, mean), (uint64_t)mean);
            checkpoint += 128 + checkpoint / 16;
        }
        for (size_t i = u->first_open; i < count; i++) {
            if (u->series[i].done)
                continue;
            if (!foreseen && !u->cumulative && steps < u->series[i].poisson.first && steps > 0)
                break;
            if (!advance_series(u, i, foreseen ? u->later : NULL, err))
                return false;
        }
        while (u->first_open < count && u->series[u->first_open].done)
            u->first_open++;
        if (u->first_open < count && !lw_stepper_step(stepper, err))
            return false;
    }
    return true;
}

static bool run_uniformised(const lw_bounded_pass *phase, lw_error *err)
{
    uniformiser u = {.phase = phase, .cumulative = phase->query->measure == LW_BOUNDED_CUMULATIVE};
    bool ok = prepare(&u, err) && iterate(&u, err);
    for (size_t i = 0; u.series && i < phase->stop_count; i++)
        clear_series(&u.series[i]);
    lw_free(u.series);
    lw_free(u.later);
    lw_free(u.values);
    lw_submatrix_clear(&u.slab);
    lw_stepper_clear(&u.stepper);
    lw_subproblem_clear(&u.part);
    return ok;
}

/* Reports the stops at time 0, and drops them from the phase. */
static bool report_time_zero(lw_bounded_pass *phase, lw_error *err)
{
    lw_bounded_pass start = *phase;
    for (start.stop_count = 0; phase->stop_count > 0 && phase->stops->amount == 0; phase->stops++) {
        start.stop_count++;
        phase->stop_count--;
    }
    if (phase->query->measure == LW_BOUNDED_CUMULATIVE)
        start.terminal = NULL;
    return start.stop_count == 0 || lw_solve_step_bounds(&start, err);
}

bool lw_solve_time_bounds(lw_bounded_pass *phase, lw_error *err)
{
    double full = lw_measure_is_reward(phase->query->measure) ? INFINITY : 1;
    return report_time_zero(phase, err) &&
           (phase->stop_count == 0 ||
            (settle_level(phase, 0, err) && settle_level(phase, full, err) &&
             run_uniformised(phase, err)));
}

static lw_bounds jump_chance(const lw_bounded_pass *phase, uint32_t state)
{
    const lw_mdp *mdp = lw_graph_rows(phase->query->graph);
    const lw_lane *lane = &phase->lanes[0];
    if (!lw_set_has(lane->live, state) || (lane->allowed && !lw_set_has(lane->allowed, state)))
        return (lw_bounds){phase->terminal[state], phase->terminal[state]};
    const double *rates = lw_weights_values(phase->query->weights);
    uint32_t first = mdp->first_entry[state], end = mdp->first_entry[state + 1];
    long double hit = 0, miss = 0;
    for (uint32_t e = first; e < end; e++)
        *(phase->terminal[mdp->target[e]] > 0 ? &hit : &miss) += rates[lw_entry_weight(mdp, e)];
    if (hit == 0 || miss == 0)
        return (lw_bounds){hit > 0, hit > 0};
    double chance = (double)(hit / (hit + miss));
    double error = chance * 2 * (end - first + 4.0) * LW_ROUNDOFF + DBL_MIN;
    if (lw_weights_underflow(phase->query->weights))
        error += (double)(2.0L * (end - first) * DBL_TRUE_MIN / (hit + miss));
    return (lw_bounds){fmax(chance - error, 0), fmin(chance + error, 1)};
}

bool lw_solve_next_jump(const lw_bounded_pass *phase, lw_error *err)
{
    const lw_bounded_query *query = phase->query;
    size_t count = lw_query_wanted_count(query);
    LW_AUTO lw_bounds *values = LW_NEW(lw_graph_context(query->graph), lw_bounds, count, err);
    if (!values)
        return false;
    uint32_t s = lw_query_next_wanted(query, 0);
    for (size_t i = 0; i < count; i++, s = lw_query_next_wanted(query, s + 1))
        values[i] = jump_chance(phase, s);
    bool ok = true;
    for (size_t stop = 0; ok && stop < phase->stop_count; stop++)
        ok = lw_pass_report_horizon(phase, 0, stop, values, count, err);
    return ok;
}

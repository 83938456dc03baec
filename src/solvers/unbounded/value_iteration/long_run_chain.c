/* The long-run value of a BSCC, by a Gauss-Seidel form of the power method.
 *
 * A sweep is itself one step of a Markov chain, whose steps are runs of the original one. The first
 * sweep finds the reward r and the time t of such a step. Each later one replaces them by P r and
 * P t, which changes neither's long-run mean. So
 *
 *   min of r[s] / t[s]  <=  mean  <=  max of r[s] / t[s].
 *
 * Nothing is subtracted, which keeps tiny values precise. If that is slow, sweeps add up reward and
 * time instead. These sums can be extrapolated, and give a bias for Odoni's bounds (relative.c).
 * That takes differences, so it yields where rounding is in the way. */
#include <glib.h>

#include "solvers/unbounded/value_iteration/value_iteration.h"

/* The probability that a step stays where it is. It makes a periodic chain converge. */
#define SELF_LOOP 0.0625

/* Sweeps that have narrowed the bounds this far will soon be done. */
#define NEARLY_DONE 1e-3

enum {
    SWEEPS_PER_LOOK = 4,
    BIAS_SWEEPS_PER_LOOK = 16,
    PLAIN_SWEEPS = 32, /* before it tries extrapolation */
    SWEEPS_PER_STEP = 4,
    PARALLEL_VERTICES = 1 << 16,
};

typedef struct lw_sweep_totals {
    lw_pair reward, time;
} step_totals;

static void sweep(const lw_equations *eq, step_totals *totals, bool first)
{
    const lw_pair outward = {1 - 2 * eq->rounding, 1 + 2 * eq->rounding};
    const lw_pair underflow = {-DBL_MIN, DBL_MIN}, zero = {0, 0};
    for (uint32_t vertex = 0; vertex < eq->vertex_count; vertex++) {
        step_totals sum = {zero, zero};
        LW_FOREACH_ENTRY (entry, eq, vertex) {
            sum.reward += eq->probability[entry] * totals[eq->target[entry]].reward;
            sum.time += eq->probability[entry] * totals[eq->target[entry]].time;
        }
        if (first) {
            sum.reward += eq->reward[vertex];
            sum.time += eq->duration[vertex];
        }
        sum.reward = (1 - SELF_LOOP) * sum.reward + SELF_LOOP * totals[vertex].reward;
        sum.time = (1 - SELF_LOOP) * sum.time + SELF_LOOP * totals[vertex].time;
        totals[vertex].reward = lw_pair_max(sum.reward * outward + underflow, zero);
        totals[vertex].time = lw_pair_max(sum.time * outward + underflow, zero);
    }
}

static void bound_by_quotients(lw_value_iteration *iteration)
{
    const lw_equations *eq = iteration->eq;
    lw_bounds value = {INFINITY, 0};
    double rounding_error = 0; /* what rounding has added up to */
    for (uint32_t vertex = 0; vertex < eq->vertex_count; vertex++) {
        step_totals at = iteration->totals[vertex];
        if (!isfinite(at.reward[1]) || !isfinite(at.time[1]) || at.time[0] == 0)
            return;
        value.lower = MIN(value.lower, at.reward[0] / at.time[1]);
        value.upper = MAX(value.upper, at.reward[1] / at.time[0]);
        rounding_error = MAX(rounding_error, at.time[1] / at.time[0] - 1);
    }
    value.lower = MAX(value.lower * (1 - 2 * DBL_EPSILON) - DBL_MIN, 0);
    value.upper = value.upper * (1 + 2 * DBL_EPSILON) + DBL_MIN;
    lw_iteration_offer_mean(iteration, value, rounding_error * value.lower);
}

/* Returns what a few sweeps have added to the last vertex, and takes that from all. */
static lw_pair earn(lw_equations eq, lw_pair *earned, double unit)
{
    const lw_pair scale = {1 / unit, 1};
    for (int i = 0; i < SWEEPS_PER_STEP; i++) {
        for (uint32_t vertex = 0; vertex < eq.vertex_count; vertex++) {
            lw_pair sum = (lw_pair){eq.reward[vertex], eq.duration[vertex]} * scale;
            LW_FOREACH_ENTRY (entry, &eq, vertex)
                sum += eq.probability[entry] * earned[eq.target[entry]];
            earned[vertex] = (1 - SELF_LOOP) * sum + SELF_LOOP * earned[vertex];
        }
    }
    lw_pair drift = earned[eq.vertex_count - 1];
    for (uint32_t vertex = 0; vertex < eq.vertex_count; vertex++)
        earned[vertex] -= drift;
    return drift;
}

/* Whatever the bias, the long-run value lies between the least and the greatest residual per unit
 * of time. Returns false if rounding is in the way. */
static bool bound_by_residuals(lw_value_iteration *iteration, lw_pair drift)
{
    const lw_equations *eq = iteration->eq;
    const lw_pair *earned = iteration->earned;
    double unit = iteration->unit, mean = unit * drift[0] / drift[1], rounding_error = 0;
    lw_bounds value = {INFINITY, -INFINITY};
    for (uint32_t vertex = 0; vertex < eq->vertex_count; vertex++) {
        double bias = unit * earned[vertex][0] - mean * earned[vertex][1],
               residual = eq->reward[vertex];
        double terms = residual + fabs(unit * earned[vertex][0]) + fabs(mean * earned[vertex][1]);
        LW_FOREACH_ENTRY (entry, eq, vertex) {
            lw_pair there = earned[eq->target[entry]];
            double term = eq->probability[entry] * (unit * there[0] - mean * there[1] - bias);
            residual += term;
            terms += fabs(term);
        }
        double error = (2 * eq->rounding * terms + DBL_MIN) / eq->duration[vertex];
        if (!isfinite(error))
            return false;
        value.lower = MIN(value.lower, residual / eq->duration[vertex] - error);
        value.upper = MAX(value.upper, residual / eq->duration[vertex] + error);
        rounding_error = MAX(rounding_error, error);
    }
    if (8 * rounding_error > iteration->precision * fabs(mean))
        return false;
    lw_iteration_offer_mean(iteration, (lw_bounds){MAX(value.lower, 0), value.upper}, 0);
    return true;
}

static bool step_earning(lw_value_iteration *iteration, lw_error *err)
{
    const lw_equations *eq = iteration->eq;
    lw_pair drift = earn(*eq, iteration->earned, iteration->unit);
    iteration->sweeps += SWEEPS_PER_STEP;
    if (iteration->sweeps % BIAS_SWEEPS_PER_LOOK == 0 && !bound_by_residuals(iteration, drift)) {
        g_clear_pointer(&iteration->earned, lw_free);
        g_clear_pointer(&iteration->anderson.history, lw_free);
        return true;
    }
    return lw_anderson_step(&iteration->anderson, eq->context, iteration->earned, eq->vertex_count,
                            eq->vertex_count < PARALLEL_VERTICES ? 1 : iteration->threads, err);
}

bool lw_long_run_chain_step(lw_value_iteration *iteration, lw_error *err)
{
    const lw_equations *eq = iteration->eq;
    if (!iteration->totals && !LW_RESERVE(eq->context, iteration->totals, eq->vertex_count, err))
        return false;
    if (iteration->earned)
        return step_earning(iteration, err);
    sweep(eq, iteration->totals, iteration->sweeps == 0);
    if (iteration->sweeps++ % SWEEPS_PER_LOOK == 0)
        bound_by_quotients(iteration);
    if (iteration->sweeps != PLAIN_SWEEPS || iteration->error_estimate < NEARLY_DONE)
        return true;
    step_totals last = iteration->totals[eq->vertex_count - 1];
    iteration->unit = last.reward[1] / last.time[1];
    iteration->anderson.absolute = true;
    return LW_RESERVE(eq->context, iteration->earned, eq->vertex_count, err);
}

/* Iteration for a closed block.
 *
 * A Gauss-Seidel sweep is itself one step of a Markov chain, whose steps are runs of the original
 * one. The first sweep finds the reward and the time of such a step. Each later sweep averages
 * both, which changes neither's long-run mean. So the long-run value, the quotient of the means,
 * lies between the least and the greatest quotient of a node. Nothing is subtracted, which keeps
 * tiny values precise.
 *
 * If that is slow, sweeps add up reward and time instead. These sums may be extrapolated, and give
 * a bias from which bounds follow. That takes differences, so it yields where rounding is in the
 * way.
 */
#include <glib.h>

#include "solvers/unbounded/iterate.h"

/* The chance that a step stays where it is. It makes a periodic chain converge. */
#define LAZINESS 0.0625
#define BIAS_LAZINESS 0.25

enum {
    SWEEPS_PER_LOOK = 4,
    BIAS_SWEEPS_PER_LOOK = 16,
    PLAIN_SWEEPS = 32, /* of a chain, before it tries extrapolation */
    SWEEPS_PER_STEP = 4,
    PARALLEL_NODES = 1 << 16,
};

/* Sweeps that have narrowed the bounds this far will soon be done. */
#define NEARLY_DONE 1e-3

typedef struct lw_stride {
    lw_pair reward, time;
} stride;

static void sweep(const lw_block *block, stride *strides, bool first)
{
    const lw_pair outward = {1 - 2 * block->rounding, 1 + 2 * block->rounding};
    const lw_pair underflow = {-DBL_MIN, DBL_MIN}, zero = {0, 0};
    for (uint32_t node = 0; node < block->node_count; node++) {
        stride sum = {zero, zero};
        LW_FOREACH_ENTRY (entry, block, node) {
            sum.reward += block->chance[entry] * strides[block->target[entry]].reward;
            sum.time += block->chance[entry] * strides[block->target[entry]].time;
        }
        if (first) {
            sum.reward += block->gain[node];
            sum.time += block->duration[node];
        }
        sum.reward = (1 - LAZINESS) * sum.reward + LAZINESS * strides[node].reward;
        sum.time = (1 - LAZINESS) * sum.time + LAZINESS * strides[node].time;
        strides[node].reward = lw_pair_max(sum.reward * outward + underflow, zero);
        strides[node].time = lw_pair_max(sum.time * outward + underflow, zero);
    }
}

/* Ends the iteration if `value` has the precision, or is no wider than rounding's `blur` makes it.
 */
static void judge(lw_iteration *iteration, lw_bounds value, double blur)
{
    /* A lower bound that grows fast from next to nothing is no sign of an early end. */
    iteration->unrest = (value.upper - value.lower) / value.upper;
    if (lw_bounds_within(value, iteration->precision) ||
        value.upper - value.lower <= LW_NEGLIGIBLE_GAP)
        iteration->state = LW_ITERATION_DONE;
    else if (value.upper - value.lower <= 3 * blur)
        iteration->state = LW_ITERATION_STUCK;
    else
        return;
    for (uint32_t node = 0; node < iteration->block->node_count; node++)
        iteration->block->x[node] = value;
}

static void judge_chain(lw_iteration *iteration)
{
    const lw_block *block = iteration->block;
    lw_bounds value = {INFINITY, 0};
    double blur = 0; /* what rounding has added up to */
    for (uint32_t node = 0; node < block->node_count; node++) {
        stride at = iteration->strides[node];
        if (!isfinite(at.reward[1]) || !isfinite(at.time[1]) || at.time[0] == 0)
            return;
        value.lower = MIN(value.lower, at.reward[0] / at.time[1]);
        value.upper = MAX(value.upper, at.reward[1] / at.time[0]);
        blur = MAX(blur, at.time[1] / at.time[0] - 1);
    }
    value.lower = MAX(value.lower * (1 - 2 * DBL_EPSILON) - DBL_MIN, 0);
    value.upper = value.upper * (1 + 2 * DBL_EPSILON) + DBL_MIN;
    judge(iteration, value, blur * value.lower);
}

/* Returns what a few sweeps have added to the last node, and takes that from all. */
static lw_pair earn(lw_block block, lw_pair *earned, double unit)
{
    const lw_pair scale = {1 / unit, 1};
    for (int i = 0; i < SWEEPS_PER_STEP; i++) {
        for (uint32_t node = 0; node < block.node_count; node++) {
            lw_pair sum = (lw_pair){block.gain[node], block.duration[node]} * scale;
            LW_FOREACH_ENTRY (entry, &block, node)
                sum += block.chance[entry] * earned[block.target[entry]];
            earned[node] = (1 - LAZINESS) * sum + LAZINESS * earned[node];
        }
    }
    lw_pair drift = earned[block.node_count - 1];
    for (uint32_t node = 0; node < block.node_count; node++)
        earned[node] -= drift;
    return drift;
}

/* Whatever the bias, the long-run value lies between the least and the greatest rise per unit of
 * time. Returns false if rounding is in the way. */
static bool judge_earned(lw_iteration *iteration, lw_pair drift)
{
    const lw_block *block = iteration->block;
    const lw_pair *earned = iteration->earned;
    double unit = iteration->unit, mean = unit * drift[0] / drift[1], blur = 0;
    lw_bounds value = {INFINITY, -INFINITY};
    for (uint32_t node = 0; node < block->node_count; node++) {
        double bias = unit * earned[node][0] - mean * earned[node][1], rise = block->gain[node];
        double terms = rise + fabs(unit * earned[node][0]) + fabs(mean * earned[node][1]);
        LW_FOREACH_ENTRY (entry, block, node) {
            lw_pair there = earned[block->target[entry]];
            double term = block->chance[entry] * (unit * there[0] - mean * there[1] - bias);
            rise += term;
            terms += fabs(term);
        }
        double error = (2 * block->rounding * terms + DBL_MIN) / block->duration[node];
        if (!isfinite(error))
            return false;
        value.lower = MIN(value.lower, rise / block->duration[node] - error);
        value.upper = MAX(value.upper, rise / block->duration[node] + error);
        blur = MAX(blur, error);
    }
    if (8 * blur > iteration->precision * fabs(mean))
        return false;
    judge(iteration, (lw_bounds){MAX(value.lower, 0), value.upper}, 0);
    return true;
}

static bool step_earning(lw_iteration *iteration, lw_error *err)
{
    const lw_block *block = iteration->block;
    lw_pair drift = earn(*block, iteration->earned, iteration->unit);
    iteration->sweeps += SWEEPS_PER_STEP;
    if (iteration->sweeps % BIAS_SWEEPS_PER_LOOK == 0 && !judge_earned(iteration, drift)) {
        g_clear_pointer(&iteration->earned, lw_free);
        g_clear_pointer(&iteration->anderson.history, lw_free);
        return true;
    }
    return lw_anderson_step(&iteration->anderson, block->context, iteration->earned,
                            block->node_count,
                            block->node_count < PARALLEL_NODES ? 1 : iteration->threads, err);
}

static bool step_chain(lw_iteration *iteration, lw_error *err)
{
    const lw_block *block = iteration->block;
    if (iteration->earned)
        return step_earning(iteration, err);
    sweep(block, iteration->strides, iteration->sweeps == 0);
    if (iteration->sweeps++ % SWEEPS_PER_LOOK == 0)
        judge_chain(iteration);
    if (iteration->sweeps != PLAIN_SWEEPS || iteration->unrest < NEARLY_DONE)
        return true;
    stride last = iteration->strides[block->node_count - 1];
    iteration->unit = last.reward[1] / last.time[1];
    iteration->anderson.absolute = true;
    return LW_RESERVE(block->context, iteration->earned, block->node_count, err);
}

static double choose_step(lw_block *block, uint32_t node, double *rises)
{
    double best = block->maximize ? -INFINITY : INFINITY;
    LW_FOREACH_CHOICE (choice, block, node) {
        double rise = rises[choice] = (double)lw_block_rise(block, node, choice);
        if (block->maximize ? rise > best : rise < best) {
            best = rise;
            block->policy[node] = choice;
        }
    }
    return best;
}

/* The greatest difference in bias over one step. */
static double steepest_step(const lw_block *block)
{
    long double steepest = 0;
    for (uint32_t node = 0; node < block->node_count; node++)
        LW_FOREACH_CHOICE (choice, block, node)
            LW_FOREACH_ENTRY (entry, block, choice)
                steepest =
                    MAX(steepest, fabsl(block->bias[block->target[entry]] - block->bias[node]));
    return (double)steepest;
}

/* A sweep of the changes to the bias, which are small enough for doubles. */
static void change_bias(lw_block block, const double *rises, const double *before, double *after)
{
    double sign = block.maximize ? 1 : -1, drift = 0;
    for (uint32_t node = 0; node < block.node_count; node++) {
        double best = -INFINITY;
        LW_FOREACH_CHOICE (choice, &block, node) {
            double sum = rises[choice];
            LW_FOREACH_ENTRY (entry, &block, choice)
                sum += block.chance[entry] * before[block.target[entry]];
            best = MAX(best, sign * sum);
        }
        double rise = sign * best - before[node];
        drift = node ? drift : rise;
        after[node] = before[node] + (1 - BIAS_LAZINESS) * (rise - drift);
    }
}

/* With choices it is relative value iteration. Whatever the bias, the long-run value lies between
 * the least and the greatest rise (Odoni, 1969). */
static void step_with_choices(lw_iteration *iteration)
{
    lw_block *block = iteration->block;
    lw_bounds value = {INFINITY, -INFINITY};
    for (uint32_t node = 0; node < block->node_count; node++) {
        double rise = choose_step(block, node, iteration->rises);
        value.lower = MIN(value.lower, rise);
        value.upper = MAX(value.upper, rise);
    }
    iteration->sweeps += BIAS_SWEEPS_PER_LOOK;
    if (!isfinite(value.upper - value.lower))
        return;
    /* A gain that matters is at most its rise plus the steepest step. */
    double blur = 2 * block->rounding * (fabs(value.upper) + 2 * steepest_step(block)) + DBL_MIN;
    judge(iteration, (lw_bounds){MAX(value.lower - blur, 0), value.upper + blur}, blur);
    if (iteration->state != LW_ITERATION_RUNNING)
        return;
    double *change = iteration->rises + block->choice_count, *next = change + block->node_count;
    memset(change, 0, block->node_count * sizeof *change);
    for (int i = 0; i < BIAS_SWEEPS_PER_LOOK; i += 2) {
        change_bias(*block, iteration->rises, change, next);
        change_bias(*block, iteration->rises, next, change);
    }
    for (uint32_t node = 0; node < block->node_count; node++)
        block->bias[node] += change[node];
}

bool lw_iterate_long_run(lw_iteration *iteration, uint64_t sweep_limit, lw_error *err)
{
    lw_block *block = iteration->block;
    bool chain = lw_block_is_chain(block);
    if (chain ? !LW_RESERVE(block->context, iteration->strides, block->node_count, err)
              : !LW_RESERVE(block->context, iteration->rises,
                            block->choice_count + 2 * (size_t)block->node_count, err))
        return false;
    while (iteration->state == LW_ITERATION_RUNNING && iteration->sweeps < sweep_limit) {
        if (!lw_keep_going(block->context, err))
            return false;
        if (!chain)
            step_with_choices(iteration);
        else if (!step_chain(iteration, err))
            return false;
    }
    return true;
}

/* The mean is the reward of a round trip, divided by its time. A node's bias is its reward on the
 * way to the hub, less the mean times its time. In a closed block the mean is the long-run value.
 * In an open one the time is the chance of leaving, so the mean is the hub's value, and the bias is
 * what another node's value exceeds that by.
 *
 * A policy's value bounds the best from one side. The other side follows from any bias on which no
 * choice gains, rounding included. Where rounding hides that, each node is nudged by a share of its
 * own reward and time. That hardly moves the mean, since runs are seldom where these are large. */
#include "solve/unbounded/trips.h"

#include <glib.h>

enum {
    HUB_TRIES = 4,
    MOST_ROUNDS = 64, /* beyond these, rounding is likely to be what changes the policy */
};

/* A bias is a difference, and is of no use once the runs to the hub are longer than this. */
#define LONGEST_RUN 1e12

/* If runs linger in several places, no hub is near to all. Then each step gets this chance of going
 * straight there. */
#define SHORTCUT (10 / LONGEST_RUN)

static void nudge(const lw_appraiser *s)
{
    lw_wide *favoured = s->block->maximize ? s->elimination->value : s->elimination->time;
    for (uint32_t node = 0; node < s->block->node_count; node++)
        favoured[node] =
            lw_wide_add(favoured[node], lw_wide_of(LW_NUDGE * s->noise * s->nodes[node].kept));
}

/* Each node's `value` gets its reward, and the elimination keeps its time. */
static lw_attempt find_mean(lw_appraiser *s, double shortcut, long double *mean, lw_error *err)
{
    lw_attempt attempt = lw_appraiser_pose(s, err);
    if (attempt != LW_ATTEMPT_SOLVED)
        return attempt;
    if (s->nudged)
        nudge(s);
    attempt = lw_appraiser_collect(s, shortcut, err);
    if (attempt != LW_ATTEMPT_SOLVED)
        return attempt;
    const lw_elimination *e = s->elimination;
    if (e->time[s->hub].digits == 0)
        return LW_ATTEMPT_IMPRECISE;
    *mean = lw_wide_value(lw_wide_divide(e->value[s->hub], e->time[s->hub]));
    return LW_ATTEMPT_SOLVED;
}

/* If the hub is too far from some node, it moves there, since runs must be lingering nearby. */
static bool move_distant_hub(lw_appraiser *s)
{
    const lw_wide *times = s->elimination->time;
    uint32_t farthest = 0;
    for (uint32_t node = 1; node < s->block->node_count; node++)
        if (lw_wide_value(lw_wide_divide(times[node], times[farthest])) > 1)
            farthest = node;
    if (lw_wide_value(times[farthest]) <= LONGEST_RUN)
        return false;
    s->hub = farthest;
    return true;
}

static void find_bias(const lw_appraiser *s, long double mean)
{
    const lw_wide *times = s->elimination->time;
    for (uint32_t node = 0; node < s->block->node_count; node++)
        s->block->bias[node] = s->nodes[node].value - mean * lw_wide_value(times[node]);
    s->job->guessed = s->block->closed;
}

/* Of the two numbers whose difference is a node's bias. */
static long double size_of(const lw_appraiser *s, uint32_t node, long double mean)
{
    return s->nodes[node].value + mean * lw_wide_value(s->elimination->time[node]);
}

static long double rise_of(const lw_block *block, uint32_t node, uint32_t choice, long double mean)
{
    return lw_block_rise(block, node, choice) - block->leak[choice] * (mean + block->bias[node]);
}

static bool improve(lw_appraiser *s, long double mean)
{
    lw_block *block = s->block;
    long double grain = 2 * block->rounding * (s->frontal ? 1 : LDBL_EPSILON / DBL_EPSILON);
    long double negligible = block->closed ? mean * s->job->tolerable / 16 : 0;
    bool changed = false;
    for (uint32_t node = 0; node < block->node_count; node++) {
        long double best = rise_of(block, node, block->policy[node], mean);
        long double tolerance = negligible + grain * size_of(s, node, mean);
        LW_FOREACH_CHOICE (choice, block, node) {
            long double rise = rise_of(block, node, choice, mean);
            if ((block->maximize ? rise - best : best - rise) > tolerance) {
                best = rise;
                block->policy[node] = choice;
                changed = true;
            }
        }
    }
    s->effort -= 2 * (int64_t)lw_block_sweep_cost(block);
    return changed;
}

static lw_attempt optimize(lw_appraiser *s, long double *mean, lw_error *err)
{
    lw_block *block = s->block;
    long double before = s->nudged ? *mean : 0;
    bool exploring = block->closed && !s->nudged; /* times are steps, and any bias is of use */
    int rounds = exploring ? INT_MAX : MOST_ROUNDS;
    for (int misses = 0; misses < HUB_TRIES && rounds-- > 0;) {
        if (block->closed && !lw_block_make_policy_recur(block, &s->hub, err))
            return LW_ATTEMPT_FAILED;
        s->hub = lw_block_wander(block, s->hub);
        double shortcut = misses > 1 ? SHORTCUT : 0;
        lw_attempt attempt = find_mean(s, shortcut, mean, err);
        if (attempt != LW_ATTEMPT_SOLVED)
            return attempt;
        /* A policy that lingers to collect nudges has spoilt the bound. */
        if (s->nudged &&
            (block->maximize ? *mean - before : before - *mean) > before * s->job->tolerable)
            return LW_ATTEMPT_IMPRECISE;
        if (exploring && move_distant_hub(s)) {
            misses++;
            continue;
        }
        find_bias(s, *mean);
        if (!improve(s, *mean))
            return shortcut > 0 ? LW_ATTEMPT_IMPRECISE : LW_ATTEMPT_SOLVED;
    }
    return LW_ATTEMPT_IMPRECISE;
}

static lw_attempt optimize_nudged(lw_appraiser *s, long double *mean, lw_error *err)
{
    for (uint32_t node = 0; node < s->block->node_count; node++) {
        long double size = size_of(s, node, *mean) + size_of(s, s->hub, *mean);
        s->nodes[node].kept = s->block->maximize ? size : size / *mean;
        if (!isfinite(s->nodes[node].kept))
            return LW_ATTEMPT_IMPRECISE;
    }
    s->nudged = true;
    return optimize(s, mean, err);
}

/* Bounds the best rise of any choice, whatever rounding has done. */
static long double best_rise(const lw_block *block, long double mean)
{
    const long double *bias = block->bias;
    long double sign = block->maximize ? 1 : -1, best = -INFINITY;
    for (uint32_t node = 0; node < block->node_count; node++) {
        LW_FOREACH_CHOICE (choice, block, node) {
            long double terms =
                block->gain[choice] + block->leak[choice] * fabsl(mean + bias[node]);
            LW_FOREACH_ENTRY (entry, block, choice)
                terms += block->chance[entry] * fabsl(bias[block->target[entry]] - bias[node]);
            if (!isfinite(terms))
                return sign * INFINITY;
            long double blur = 2 * block->rounding * terms + LDBL_MIN;
            best = fmaxl(best, sign * rise_of(block, node, choice, mean) + blur);
        }
    }
    return sign * best;
}

/* No policy does better in the long run than the best rise (Odoni, 1969). */
lw_attempt lw_trips_solve_closed(lw_appraiser *appraiser, lw_error *err)
{
    lw_block *block = appraiser->block;
    bool chain = lw_block_is_chain(block);
    long double attained, mean;
    appraiser->hub = block->node_count - 1;
    lw_attempt attempt =
        chain ? find_mean(appraiser, 0, &attained, err) : optimize(appraiser, &attained, err);
    if (attempt != LW_ATTEMPT_SOLVED)
        return attempt;
    double error = appraiser->elimination->error * (2 + appraiser->elimination->error);
    if (isinf(error))
        return LW_ATTEMPT_IMPRECISE;
    lw_appraiser_keep(appraiser);
    mean = attained;
    lw_bounds value = lw_enclose(attained, chain ? attained : best_rise(block, mean), error);
    if (!chain && !lw_appraiser_accepts(appraiser, value)) {
        attempt = optimize_nudged(appraiser, &mean, err);
        if (attempt != LW_ATTEMPT_SOLVED)
            return attempt;
        value = lw_enclose(attained, best_rise(block, mean), error);
    }
    if (!lw_appraiser_accepts(appraiser, value))
        return LW_ATTEMPT_IMPRECISE;
    for (uint32_t node = 0; node < block->node_count; node++)
        block->x[node] = value;
    lw_appraiser_restore_policy(appraiser);
    return LW_ATTEMPT_SOLVED;
}

lw_attempt lw_trips_bound_open(lw_appraiser *appraiser, lw_error *err)
{
    lw_block *block = appraiser->block;
    if (!LW_RESERVE(block->context, block->bias, block->node_count, err))
        return LW_ATTEMPT_FAILED;
    long double mean;
    appraiser->hub = block->node_count - 1;
    lw_attempt attempt = optimize(appraiser, &mean, err);
    if (attempt == LW_ATTEMPT_SOLVED)
        attempt = optimize_nudged(appraiser, &mean, err);
    if (attempt != LW_ATTEMPT_SOLVED)
        return attempt;
    long double rise = best_rise(block, mean);
    if (block->maximize ? rise > 0 : rise < 0)
        return LW_ATTEMPT_IMPRECISE;
    for (uint32_t node = 0; node < block->node_count; node++)
        appraiser->nodes[node].value = mean + block->bias[node];
    return LW_ATTEMPT_SOLVED;
}

#include "solve/unbounded/appraiser.h"

#include <glib.h>

enum {
    NODE_COST = 30,
    STEP_COST = 2,
    LEAST_DISSECTED = 256, /* nodes */
    THIN_COST = 200,       /* per node, of a pattern that is cheaper than any dissection */
    /* The cost of fronts is known beforehand, so no effort is lost on them, and they count less. */
    FRONT_DISCOUNT = 8,
    FRONT_PATIENCE = 16, /* no pattern is sought if so many times the effort would pay for fronts */
    FRONT_NOISE = 8,     /* roundings, by which their values may miss the equations */
};

static lw_attempt find_pattern(lw_appraiser *s, int64_t most, lw_error *err)
{
    lw_pattern *pattern = &s->elimination->pattern;
    int64_t granted = MIN(most, s->effort), left = granted;
    lw_attempt found = lw_pattern_find(pattern, s->block, s->hub, &left, err);
    s->effort -= granted - left;
    if (found == LW_ATTEMPT_SOLVED)
        s->effort -= (int64_t)pattern->steps * STEP_COST;
    return found;
}

static bool dissect(lw_appraiser *s, lw_error *err)
{
    lw_direct_job *job = s->job;
    lw_pattern_clear(&s->elimination->pattern);
    /* The largest cut takes about a tenth of all multiplications, which cost a tenth each. */
    double most = 2.0 * FRONT_DISCOUNT * (double)s->effort;
    lw_attempt attempt = lw_dissect(&job->dissection, s->block, most, err);
    job->dissected = attempt != LW_ATTEMPT_TOO_COSTLY;
    s->cut = true;
    if (attempt == LW_ATTEMPT_SOLVED &&
        4 * lw_frontal_error(&job->dissection, s->block) >= job->precision)
        lw_dissection_clear(&job->dissection);
    return attempt != LW_ATTEMPT_FAILED;
}

/* Decides between a pattern and fronts, and pays for the elimination. */
static lw_attempt prepare(lw_appraiser *s, lw_error *err)
{
    const lw_block *block = s->block;
    const lw_dissection *dissection = &s->job->dissection;
    if (!s->job->dissected && !s->cut && block->node_count >= LEAST_DISSECTED) {
        lw_attempt thin = find_pattern(s, (int64_t)block->node_count * THIN_COST, err);
        if (thin != LW_ATTEMPT_TOO_COSTLY)
            return thin;
        if (!dissect(s, err))
            return LW_ATTEMPT_FAILED;
    }
    int64_t cost = lw_frontal_cost(dissection) / FRONT_DISCOUNT;
    if (!dissection->fronts || (!s->frontal && cost / FRONT_PATIENCE > s->effort))
        return find_pattern(s, s->effort, err);
    if (cost > s->effort)
        return LW_ATTEMPT_TOO_COSTLY;
    s->effort -= cost;
    s->frontal = true;
    s->noise = FRONT_NOISE * block->rounding;
    /* Runs to the first hub may be too long for doubles. */
    if (block->closed && lw_block_is_chain(block))
        s->hub = lw_block_wander(block, s->hub);
    return LW_ATTEMPT_SOLVED;
}

lw_attempt lw_appraiser_pose(lw_appraiser *appraiser, lw_error *err)
{
    const lw_block *block = appraiser->block;
    lw_elimination *e = appraiser->elimination;
    lw_attempt attempt = prepare(appraiser, err);
    if (attempt != LW_ATTEMPT_SOLVED)
        return attempt;
    if (!lw_elimination_reserve(e, block, appraiser->hub != LW_NONE, err) ||
        !LW_RESERVE(block->context, appraiser->memory->nodes, block->node_count, err))
        return LW_ATTEMPT_FAILED;
    appraiser->nodes = appraiser->memory->nodes;
    for (uint32_t node = 0; node < block->node_count; node++) {
        uint32_t choice = block->policy[node];
        e->value[node] = lw_wide_of(block->gain[choice]);
        if (e->time)
            e->time[node] = lw_wide_of(block->closed ? block->duration[node] : block->leak[choice]);
    }
    appraiser->effort -= (int64_t)block->node_count * NODE_COST;
    return LW_ATTEMPT_SOLVED;
}

lw_attempt lw_appraiser_collect(lw_appraiser *appraiser, double extra_leak, lw_error *err)
{
    const lw_block *block = appraiser->block;
    lw_elimination *e = appraiser->elimination;
    uint32_t hub = appraiser->hub;
    lw_attempt attempt = appraiser->frontal ? lw_eliminate_fronts(e, &appraiser->job->dissection,
                                                                  block, hub, extra_leak, err)
                                            : lw_eliminate(e, block, hub, extra_leak, err);
    for (uint32_t node = 0; attempt == LW_ATTEMPT_SOLVED && node < block->node_count; node++)
        appraiser->nodes[node].value = lw_wide_value(e->value[node]);
    return attempt;
}

void lw_appraiser_keep(const lw_appraiser *appraiser)
{
    for (uint32_t node = 0; node < appraiser->block->node_count; node++) {
        appraiser->nodes[node].kept = appraiser->nodes[node].value;
        appraiser->nodes[node].policy = appraiser->block->policy[node];
    }
}

void lw_appraiser_restore_policy(const lw_appraiser *appraiser)
{
    for (uint32_t node = 0; node < appraiser->block->node_count; node++)
        appraiser->block->policy[node] = appraiser->nodes[node].policy;
}

lw_bounds lw_enclose(long double a, long double b, double error)
{
    double outward = 1 + error + 2 * DBL_EPSILON;
    double lower = (double)MIN(MIN(a, b), DBL_MAX) / outward - DBL_MIN;
    return (lw_bounds){MAX(lower, 0), (double)MAX(a, b) * outward + DBL_MIN};
}

/* At both ends of the range of doubles, no method would do better. */
bool lw_appraiser_accepts(const lw_appraiser *appraiser, lw_bounds bounds)
{
    return lw_bounds_within(bounds, appraiser->job->tolerable) ||
           (bounds.lower > DBL_MAX / 2 && isinf(bounds.upper)) ||
           bounds.upper - bounds.lower <= LW_NEGLIGIBLE_GAP;
}

#include "solve/unbounded/direct.h"

#include <glib.h>

enum {
    NUDGE = 8,      /* in roundings */
    LOOK_AHEAD = 4, /* sweeps that carry an improvement on, before the next elimination */
    HUB_TRIES = 4,
    NODE_COST = 30,
    STEP_COST = 2,
    LEAST_DISSECTED = 256, /* nodes */
    THIN_COST = 200,       /* per node, of a pattern that is cheaper than any dissection */
    /* The cost of fronts is known beforehand, so no effort is lost on them, and they count less. */
    FRONT_DISCOUNT = 8,
    FRONT_PATIENCE = 16, /* no pattern is sought if so many times the effort would pay for fronts */
    FRONT_NOISE = 8,     /* roundings, by which their values may miss the equations */
};

/* A chance times a value that is at least this does not underflow. */
#define LEAST_VALUE (LDBL_MIN / DBL_MIN)

/* A bias is a difference, and is of no use once the runs to the hub are longer than this. */
#define LONGEST_RUN 1e12

/* If runs linger in several places, no hub is near to all. Then each step gets this chance of going
 * straight there. */
#define SHORTCUT (10 / LONGEST_RUN)

typedef struct lw_direct_node {
    long double value;
    long double attained; /* the value of the block's own equations, before they are nudged */
    uint32_t policy;      /* that attains it */
} node_numbers;

typedef struct {
    lw_direct *memory;
    lw_direct_job *job;
    lw_elimination *elimination;
    lw_block *block;
    node_numbers *nodes;
    uint32_t hub;
    double nudge;    /* a relative change to each equation, in the controller's favour */
    double noise;    /* values that differ by less than this, relatively, may be equal */
    double shortcut; /* 0 or SHORTCUT */
    bool cut;        /* this attempt has tried to dissect the block */
    bool frontal;    /* it has turned from patterns to fronts */
    int64_t effort;
} solver;

void lw_direct_clear(lw_direct *direct)
{
    lw_elimination_clear(&direct->elimination);
    lw_free(direct->nodes);
    direct->nodes = NULL;
}

static lw_attempt find_pattern(solver *s, int64_t most, lw_error *err)
{
    lw_pattern *pattern = &s->elimination->pattern;
    int64_t granted = MIN(most, s->effort), left = granted;
    lw_attempt found = lw_pattern_find(pattern, s->block, s->hub, &left, err);
    s->effort -= granted - left;
    if (found == LW_ATTEMPT_SOLVED)
        s->effort -= (int64_t)pattern->steps * STEP_COST;
    return found;
}

static bool dissect(solver *s, lw_error *err)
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
static lw_attempt prepare(solver *s, lw_error *err)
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

/* What the policy collects of its gains, and of time, until it leaves or comes to the hub. */
static lw_attempt collect(solver *s, lw_error *err)
{
    const lw_block *block = s->block;
    if (!lw_elimination_reserve(s->elimination, block, err) ||
        !LW_RESERVE(block->context, s->memory->nodes, block->node_count, err))
        return LW_ATTEMPT_FAILED;
    s->nodes = s->memory->nodes;
    bool swollen = s->nudge > 0 && block->maximize;
    for (uint32_t node = 0; node < block->node_count; node++) {
        long double gain = block->gain[block->policy[node]];
        s->elimination->value[node] =
            lw_wide_of(gain + (swollen ? s->nudge * s->nodes[node].attained : 0));
    }
    s->effort -= (int64_t)block->node_count * NODE_COST;
    double leak = swollen ? 0 : s->nudge + s->shortcut;
    return s->frontal
               ? lw_eliminate_fronts(s->elimination, &s->job->dissection, block, s->hub, leak, err)
               : lw_eliminate(s->elimination, block, s->hub, leak, err);
}

/* Finds each node's `value` under the policy. To compare choices by, it must be in range. */
static lw_attempt evaluate(solver *s, lw_error *err)
{
    lw_attempt attempt = prepare(s, err);
    if (attempt == LW_ATTEMPT_SOLVED)
        attempt = collect(s, err);
    for (uint32_t node = 0; attempt == LW_ATTEMPT_SOLVED && node < s->block->node_count; node++) {
        long double value = s->nodes[node].value = lw_wide_value(s->elimination->value[node]);
        if (s->elimination->value[node].digits > 0 && (value < LEAST_VALUE || value > DBL_MAX) &&
            !lw_block_is_chain(s->block) && !s->block->closed)
            return LW_ATTEMPT_IMPRECISE;
    }
    return attempt;
}

static long double worth(const solver *s, uint32_t choice)
{
    const lw_block *block = s->block;
    long double sum = block->gain[choice];
    LW_FOREACH_ENTRY (entry, block, choice)
        sum += block->chance[entry] * s->nodes[block->target[entry]].value;
    return sum;
}

/* Whether `a` is better than `b` by more than a relative `margin`. */
static bool beats(const solver *s, long double a, long double b, double margin)
{
    return s->block->maximize ? a > b + b * margin : a + a * margin < b;
}

/* With `ahead`, each node's value becomes what its best choice is worth. */
static bool improve(solver *s, bool ahead)
{
    lw_block *block = s->block;
    bool changed = false;
    for (uint32_t node = 0; node < block->node_count; node++) {
        uint32_t present = block->policy[node];
        long double best = worth(s, present);
        LW_FOREACH_CHOICE (choice, block, node) {
            long double value = choice == present ? best : worth(s, choice);
            if (beats(s, value, best, 2 * s->noise)) {
                best = value;
                block->policy[node] = choice;
                changed = true;
            }
        }
        if (ahead && beats(s, best, s->nodes[node].value, 2 * s->noise))
            s->nodes[node].value = best;
    }
    s->effort -= 2 * (int64_t)lw_block_sweep_cost(block);
    return changed;
}

/* Moves the block's guess to the values, and keeps its relative gap. */
static void pass_guess_on(solver *s)
{
    for (uint32_t node = 0; node < s->block->node_count; node++) {
        lw_bounds *x = &s->block->x[node];
        double value = (double)s->nodes[node].value;
        double half = x->lower > x->upper / 2 ? (x->upper - x->lower) / x->upper / 2 : 0;
        *x = (lw_bounds){value * (1 - half), MIN(value * (1 + half), DBL_MAX)};
    }
    s->job->guessed = true;
}

static lw_attempt optimize(solver *s, lw_error *err)
{
    lw_attempt attempt = evaluate(s, err);
    while (attempt == LW_ATTEMPT_SOLVED && !lw_block_is_chain(s->block) && improve(s, false)) {
        for (int i = 0; i < LOOK_AHEAD; i++)
            improve(s, true);
        attempt = evaluate(s, err);
    }
    if (attempt == LW_ATTEMPT_TOO_COSTLY && s->nodes)
        pass_guess_on(s);
    return attempt;
}

/* Whether each node's `value` is ahead of what its choices are worth, by a relative `margin`. */
static bool is_ahead(const solver *s, bool of_policy_too, double margin)
{
    const lw_block *block = s->block;
    for (uint32_t node = 0; node < block->node_count; node++) {
        long double value = s->nodes[node].value;
        LW_FOREACH_CHOICE (choice, block, node) {
            if (choice == block->policy[node] && !of_policy_too)
                continue;
            long double other = worth(s, choice);
            if (!beats(s, value, other, margin) && (value > 0 || other > 0))
                return false;
        }
    }
    return true;
}

static lw_bounds enclose(long double a, long double b, double error)
{
    double outward = 1 + error + 2 * DBL_EPSILON;
    double lower = (double)MIN(MIN(a, b), DBL_MAX) / outward - DBL_MIN;
    return (lw_bounds){MAX(lower, 0), (double)MAX(a, b) * outward + DBL_MIN};
}

/* At both ends of the range of doubles, no method would do better. */
static bool is_narrow(lw_bounds bounds, double precision)
{
    return lw_bounds_within(bounds, precision) ||
           (bounds.lower > DBL_MAX / 2 && isinf(bounds.upper)) ||
           bounds.upper - bounds.lower <= LW_NEGLIGIBLE_GAP;
}

/* A policy's value bounds the best from one side. If other choices come close, the other side is
 * from the nudged equations: no choice improves on their solution, rounding included. */
static lw_attempt solve_open(solver *s, double precision, lw_error *err)
{
    lw_block *block = s->block;
    lw_attempt attempt = optimize(s, err);
    if (attempt != LW_ATTEMPT_SOLVED)
        return attempt;
    double error = s->elimination->error;
    if (isinf(error))
        return LW_ATTEMPT_IMPRECISE;
    for (uint32_t node = 0; node < block->node_count; node++) {
        s->nodes[node].attained = s->nodes[node].value;
        s->nodes[node].policy = block->policy[node];
    }
    if (!is_ahead(s, false, 3 * (error + block->rounding))) {
        s->nudge = NUDGE * s->noise;
        attempt = optimize(s, err);
        if (attempt != LW_ATTEMPT_SOLVED)
            return attempt;
        if (!is_ahead(s, true, 2 * block->rounding))
            return LW_ATTEMPT_IMPRECISE;
    }
    for (uint32_t node = 0; node < block->node_count; node++)
        if (!is_narrow(enclose(s->nodes[node].attained, s->nodes[node].value, error), precision))
            return LW_ATTEMPT_IMPRECISE;
    for (uint32_t node = 0; node < block->node_count; node++) {
        block->x[node] = enclose(s->nodes[node].attained, s->nodes[node].value, error);
        block->policy[node] = s->nodes[node].policy;
    }
    return LW_ATTEMPT_SOLVED;
}

/* The long-run value of a policy is the reward of a round trip from the hub, divided by its time.
 * Each node's `value` gets its reward, and the elimination keeps its time. */
static lw_attempt find_mean(solver *s, long double *mean, lw_error *err)
{
    lw_attempt attempt = evaluate(s, err);
    const lw_elimination *e = s->elimination;
    if (attempt == LW_ATTEMPT_SOLVED)
        *mean = lw_wide_value(lw_wide_divide(e->value[s->hub], e->time[s->hub]));
    return attempt;
}

static lw_attempt solve_closed_chain(solver *s, double precision, lw_error *err)
{
    long double mean;
    lw_attempt attempt = find_mean(s, &mean, err);
    if (attempt != LW_ATTEMPT_SOLVED)
        return attempt;
    double error = s->elimination->error;
    lw_bounds value = enclose(mean, mean, error * (2 + error));
    if (isinf(error) || !is_narrow(value, precision))
        return LW_ATTEMPT_IMPRECISE;
    for (uint32_t node = 0; node < s->block->node_count; node++)
        s->block->x[node] = value;
    return LW_ATTEMPT_SOLVED;
}

/* Turns each node's `value` into its bias. If the hub is too far from some node for that, it moves
 * there instead, since runs must be lingering nearby. */
static bool find_bias(solver *s, long double mean)
{
    const lw_wide *times = s->elimination->time;
    uint32_t farthest = 0;
    for (uint32_t node = 1; node < s->block->node_count; node++)
        if (lw_wide_value(lw_wide_divide(times[node], times[farthest])) > 1)
            farthest = node;
    if (lw_wide_value(times[farthest]) > LONGEST_RUN) {
        s->hub = farthest;
        return false;
    }
    for (uint32_t node = 0; node < s->block->node_count; node++)
        s->block->bias[node] = s->nodes[node].value - mean * lw_wide_value(times[node]);
    s->job->guessed = true;
    return true;
}

static bool improve_bias(solver *s, long double tolerance)
{
    lw_block *block = s->block;
    bool changed = false;
    for (uint32_t node = 0; node < block->node_count; node++) {
        long double best = lw_block_rise(block, node, block->policy[node]);
        LW_FOREACH_CHOICE (choice, block, node) {
            long double rise = lw_block_rise(block, node, choice);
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

/* With choices it only finds a good bias, from which iteration gets bounds. */
static lw_attempt guess_bias(solver *s, double precision, lw_error *err)
{
    for (int misses = 0; misses < HUB_TRIES;) {
        if (!lw_block_make_policy_recur(s->block, &s->hub, err))
            return LW_ATTEMPT_FAILED;
        s->hub = lw_block_wander(s->block, s->hub);
        long double mean;
        lw_attempt attempt = find_mean(s, &mean, err);
        if (attempt != LW_ATTEMPT_SOLVED)
            return attempt;
        if (!find_bias(s, mean))
            s->shortcut = ++misses > 1 ? SHORTCUT : 0;
        else if (!improve_bias(s, mean * precision / 16))
            break;
    }
    return LW_ATTEMPT_IMPRECISE;
}

lw_attempt lw_direct_solve(lw_direct *direct, lw_block *block, lw_direct_job *job, int64_t effort,
                           lw_error *err)
{
    solver s = {.memory = direct,
                .job = job,
                .elimination = &direct->elimination,
                .block = block,
                .hub = block->closed ? block->node_count - 1 : LW_NONE,
                .noise = block->rounding,
                .effort = effort};
    job->guessed = false;
    lw_attempt attempt = !block->closed             ? solve_open(&s, job->tolerable, err)
                         : lw_block_is_chain(block) ? solve_closed_chain(&s, job->tolerable, err)
                                                    : guess_bias(&s, job->tolerable, err);
    if (attempt != LW_ATTEMPT_IMPRECISE || !s.frontal)
        return attempt;
    /* A pattern may yet do better. */
    lw_dissection_clear(&job->dissection);
    return LW_ATTEMPT_TOO_COSTLY;
}

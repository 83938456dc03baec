/* Elimination never subtracts: it divides each equation by the sum of what is left of it
 * (Grassmann, Taksar and Heyman, 1985). By the matrix-tree theorem each value is a quotient of sums
 * of products that take one number from each equation. So changing one equation by a relative e
 * changes no value by more than about 2e, however long the runs are (O'Cinneide, 1993). Adding that
 * up over all roundings bounds the error. */
#include "solve/unbounded/direct.h"

#include <glib.h>

enum {
    NUDGE = 8,      /* in roundings */
    LOOK_AHEAD = 4, /* sweeps that carry an improvement on, before the next elimination */
    NODE_COST = 30,
    STEP_COST = 2,
};

/* A chance times a value that is at least this does not underflow. */
#define LEAST_VALUE (LDBL_MIN / DBL_MIN)

typedef struct lw_direct_node {
    lw_wide gain, leak; /* of the reduced equation; in the end `gain` is the value */
    long double value;
    long double attained; /* the value of the block's own equations, before they are nudged */
    uint32_t policy;      /* that attains it */
} node_numbers;

typedef struct {
    lw_direct *memory;
    lw_block *block;
    node_numbers *nodes;
    const double *gain;
    uint32_t hub;
    double nudge;      /* a relative change to each equation, in the controller's favour */
    double error;      /* bounds the relative error of each `value` */
    bool evaluated;    /* some policy is */
    bool out_of_range; /* some `value` is, so choices cannot be compared */
    int64_t effort;
} solver;

void lw_direct_clear(lw_direct *direct)
{
    lw_pattern_clear(&direct->pattern);
    lw_free(direct->nodes);
    lw_free(direct->chance);
    lw_free(direct->row);
    *direct = (lw_direct){0};
}

static void start_equation(const solver *s, uint32_t node)
{
    const lw_block *block = s->block;
    uint32_t choice = block->policy[node];
    node_numbers *at = &s->nodes[node];
    bool swollen = s->nudge > 0 && block->maximize;
    at->gain = lw_wide_of(s->gain[choice] + (swollen ? s->nudge * at->attained : 0));
    at->leak = lw_wide_of((long double)block->leak[choice] + (swollen ? 0 : s->nudge));
    LW_FOREACH_ENTRY (entry, block, choice) {
        uint32_t target = block->target[entry];
        lw_wide *sum = target == s->hub ? &at->leak : &s->memory->row[target];
        *sum = lw_wide_add(*sum, lw_wide_of(block->chance[entry]));
    }
}

/* Leaves only later targets in the equation of `node`, and counts the roundings. Returns false if
 * the node is never left. */
static bool reduce(const solver *s, uint32_t node, uint64_t *roundings)
{
    const lw_pattern *pattern = &s->memory->pattern;
    lw_wide *row = s->memory->row, *chance = s->memory->chance;
    node_numbers *at = &s->nodes[node];
    start_equation(s, node);
    lw_targets earlier = lw_pattern_earlier(pattern, node);
    for (uint32_t i = 0; i < earlier.count; i++) {
        uint32_t pivot = earlier.nodes[i];
        lw_wide share = row[pivot];
        row[pivot] = (lw_wide){0};
        at->gain = lw_wide_add_product(at->gain, share, s->nodes[pivot].gain);
        at->leak = lw_wide_add_product(at->leak, share, s->nodes[pivot].leak);
        lw_targets next = lw_pattern_later(pattern, pivot);
        for (uint32_t k = 0; k < next.count; k++)
            row[next.nodes[k]] =
                lw_wide_add_product(row[next.nodes[k]], share, chance[next.first + k]);
        *roundings += next.count + 4;
    }
    row[node] = (lw_wide){0};
    lw_targets later = lw_pattern_later(pattern, node);
    lw_wide total = at->leak;
    for (uint32_t k = 0; k < later.count; k++)
        total = lw_wide_add(total, row[later.nodes[k]]);
    if (total.digits == 0)
        return false;
    for (uint32_t k = 0; k < later.count; k++) {
        chance[later.first + k] = lw_wide_divide(row[later.nodes[k]], total);
        row[later.nodes[k]] = (lw_wide){0};
    }
    at->gain = lw_wide_divide(at->gain, total);
    at->leak = lw_wide_divide(at->leak, total);
    *roundings += 2 * (uint64_t)later.count + 4;
    return true;
}

static void substitute(solver *s, uint32_t node)
{
    lw_targets later = lw_pattern_later(&s->memory->pattern, node);
    node_numbers *at = &s->nodes[node];
    for (uint32_t k = 0; k < later.count; k++)
        at->gain = lw_wide_add_product(at->gain, s->memory->chance[later.first + k],
                                       s->nodes[later.nodes[k]].gain);
    at->value = lw_wide_value(at->gain);
    s->out_of_range |= at->gain.digits > 0 && (at->value < LEAST_VALUE || at->value > DBL_MAX);
}

/* Finds each node's `value` under the policy, whose pattern is known. */
static lw_attempt eliminate(solver *s, lw_error *err)
{
    const lw_block *block = s->block;
    const lw_pattern *pattern = &s->memory->pattern;
    if (!LW_RESERVE(block->context, s->memory->chance, pattern->later_count, err) ||
        !LW_RESERVE(block->context, s->memory->nodes, block->node_count, err) ||
        !LW_RESERVE(block->context, s->memory->row, block->node_count, err))
        return LW_ATTEMPT_FAILED;
    s->nodes = s->memory->nodes;
    memset(s->memory->row, 0, block->node_count * sizeof *s->memory->row);
    uint64_t roundings = block->entry_count;
    for (uint32_t i = 0; i < block->node_count; i++) {
        if (!lw_keep_going(block->context, err))
            return LW_ATTEMPT_FAILED;
        if (!reduce(s, pattern->order[i], &roundings))
            return LW_ATTEMPT_IMPRECISE;
    }
    for (uint32_t i = block->node_count; i-- > 0;)
        substitute(s, pattern->order[i]);
    s->evaluated = true;
    s->effort -= (int64_t)pattern->steps * STEP_COST + (int64_t)block->node_count * NODE_COST;
    double changes = block->node_count * block->rounding + (double)roundings * (double)LDBL_EPSILON;
    s->error = expm1(2.01 * changes);
    return s->out_of_range && !lw_block_is_chain(block) ? LW_ATTEMPT_IMPRECISE : LW_ATTEMPT_SOLVED;
}

static lw_attempt evaluate(solver *s, lw_error *err)
{
    lw_attempt found = lw_pattern_find(&s->memory->pattern, s->block, s->hub, &s->effort, err);
    return found == LW_ATTEMPT_SOLVED ? eliminate(s, err) : found;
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
            if (beats(s, value, best, 2 * block->rounding)) {
                best = value;
                block->policy[node] = choice;
                changed = true;
            }
        }
        if (ahead && beats(s, best, s->nodes[node].value, 2 * block->rounding))
            s->nodes[node].value = best;
    }
    s->effort -= 2 * (int64_t)lw_block_sweep_cost(block);
    return changed;
}

static lw_attempt optimize(solver *s, lw_error *err)
{
    lw_attempt attempt = evaluate(s, err);
    while (attempt == LW_ATTEMPT_SOLVED && !lw_block_is_chain(s->block) && improve(s, false)) {
        for (int i = 0; i < LOOK_AHEAD; i++)
            improve(s, true);
        attempt = evaluate(s, err);
    }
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

static bool is_narrow(lw_bounds bounds, double precision)
{
    return lw_bounds_within(bounds, precision) || bounds.upper - bounds.lower <= LW_NEGLIGIBLE_GAP;
}

/* A policy's value bounds the best from one side. If other choices come close, the other side is
 * from the nudged equations: no choice improves on their solution, rounding included. */
static lw_attempt solve_open(solver *s, double precision, lw_error *err)
{
    lw_block *block = s->block;
    lw_attempt attempt = optimize(s, err);
    if (attempt != LW_ATTEMPT_SOLVED)
        return attempt;
    double error = s->error;
    for (uint32_t node = 0; node < block->node_count; node++) {
        s->nodes[node].attained = s->nodes[node].value;
        s->nodes[node].policy = block->policy[node];
    }
    if (!is_ahead(s, false, 3 * (error + block->rounding))) {
        s->nudge = NUDGE * block->rounding;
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

/* The long-run value of a chain is the reward of a round trip from the hub, divided by its time. */
static lw_attempt solve_closed(solver *s, double precision, lw_error *err)
{
    lw_block *block = s->block;
    if (!lw_block_is_chain(block))
        return LW_ATTEMPT_IMPRECISE;
    s->hub = block->node_count - 1;
    lw_attempt attempt = evaluate(s, err);
    if (attempt != LW_ATTEMPT_SOLVED)
        return attempt;
    lw_wide reward = s->nodes[s->hub].gain;
    s->gain = block->duration;
    attempt = eliminate(s, err);
    if (attempt != LW_ATTEMPT_SOLVED)
        return attempt;
    long double mean = lw_wide_value(lw_wide_divide(reward, s->nodes[s->hub].gain));
    lw_bounds value = enclose(mean, mean, s->error * (2 + s->error));
    if (!is_narrow(value, precision))
        return LW_ATTEMPT_IMPRECISE;
    for (uint32_t node = 0; node < block->node_count; node++)
        block->x[node] = value;
    return LW_ATTEMPT_SOLVED;
}

/* Moves the block's guess to the values, and keeps its relative gap. */
static void pass_guess_on(const solver *s)
{
    for (uint32_t node = 0; node < s->block->node_count; node++) {
        lw_bounds *x = &s->block->x[node];
        double value = (double)s->nodes[node].value;
        double half = x->lower > x->upper / 2 ? (x->upper - x->lower) / x->upper / 2 : 0;
        *x = (lw_bounds){value * (1 - half), MIN(value * (1 + half), DBL_MAX)};
    }
}

lw_attempt lw_direct_solve(lw_direct *direct, lw_block *block, double precision, int64_t effort,
                           bool *guessed, lw_error *err)
{
    solver s = {
        .memory = direct, .block = block, .gain = block->gain, .hub = LW_NONE, .effort = effort};
    lw_attempt attempt =
        block->closed ? solve_closed(&s, precision, err) : solve_open(&s, precision, err);
    *guessed = attempt == LW_ATTEMPT_TOO_COSTLY && s.evaluated;
    if (*guessed)
        pass_guess_on(&s);
    return attempt;
}

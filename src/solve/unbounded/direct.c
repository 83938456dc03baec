#include "solve/unbounded/direct.h"

#include <glib.h>

#include "solve/unbounded/trips.h"

enum {
    LOOK_AHEAD = 4,         /* sweeps that carry an improvement on, before the next elimination */
    MOST_BLIND_ROUNDS = 16, /* on values without a bound on their error, which may go in circles */
};

/* A chance times a value that is at least this does not underflow. */
#define LEAST_VALUE (LDBL_MIN / DBL_MIN)

void lw_direct_clear(lw_direct *direct)
{
    lw_elimination_clear(&direct->elimination);
    lw_free(direct->nodes);
    direct->nodes = NULL;
}

/* Finds each node's `value` under the policy. To compare choices by, it must be in range. */
static lw_attempt evaluate(lw_appraiser *s, lw_error *err)
{
    const lw_block *block = s->block;
    lw_attempt attempt = lw_appraiser_pose(s, err);
    if (attempt != LW_ATTEMPT_SOLVED)
        return attempt;
    lw_wide *values = s->elimination->value;
    double nudge = s->nudged ? LW_NUDGE * s->noise : 0;
    for (uint32_t node = 0; s->nudged && block->maximize && node < block->node_count; node++)
        values[node] = lw_wide_add(values[node], lw_wide_of(nudge * s->nodes[node].kept));
    attempt = lw_appraiser_collect(s, block->maximize ? 0 : nudge, err);
    if (attempt != LW_ATTEMPT_SOLVED || lw_block_is_chain(block))
        return attempt;
    for (uint32_t node = 0; node < block->node_count; node++) {
        long double value = s->nodes[node].value;
        if (values[node].digits > 0 && (value < LEAST_VALUE || value > DBL_MAX))
            return LW_ATTEMPT_IMPRECISE;
    }
    return LW_ATTEMPT_SOLVED;
}

static long double worth(const lw_appraiser *s, uint32_t choice)
{
    const lw_block *block = s->block;
    long double sum = block->gain[choice];
    LW_FOREACH_ENTRY (entry, block, choice)
        sum += block->chance[entry] * s->nodes[block->target[entry]].value;
    return sum;
}

/* Whether `a` is better than `b` by more than a relative `margin`. */
static bool beats(const lw_appraiser *s, long double a, long double b, double margin)
{
    return s->block->maximize ? a > b + b * margin : a + a * margin < b;
}

/* With `ahead`, each node's value becomes what its best choice is worth. */
static bool improve(lw_appraiser *s, bool ahead)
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
static void pass_guess_on(lw_appraiser *s)
{
    for (uint32_t node = 0; node < s->block->node_count; node++) {
        lw_bounds *x = &s->block->x[node];
        double value = (double)(s->nudged ? s->nodes[node].kept : s->nodes[node].value);
        double half = x->lower > x->upper / 2 ? (x->upper - x->lower) / x->upper / 2 : 0;
        *x = (lw_bounds){value * (1 - half), MIN(value * (1 + half), DBL_MAX)};
    }
    s->job->guessed = true;
}

static lw_attempt optimize(lw_appraiser *s, lw_error *err)
{
    lw_attempt attempt = evaluate(s, err);
    int blind = 0;
    while (attempt == LW_ATTEMPT_SOLVED && !lw_block_is_chain(s->block) && improve(s, false)) {
        if (isinf(s->elimination->error) && ++blind > MOST_BLIND_ROUNDS)
            return LW_ATTEMPT_IMPRECISE;
        for (int i = 0; i < LOOK_AHEAD; i++)
            improve(s, true);
        attempt = evaluate(s, err);
    }
    if (attempt == LW_ATTEMPT_TOO_COSTLY && s->nodes)
        pass_guess_on(s);
    return attempt;
}

/* Whether each node's `value` is ahead of what its choices are worth, by a relative `margin`. */
static bool is_ahead(const lw_appraiser *s, bool of_policy_too, double margin)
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

/* Each node's solution lies between its `kept` and its `value`, apart from the `error`. */
static lw_attempt conclude(const lw_appraiser *s, double error)
{
    lw_block *block = s->block;
    const lw_direct_node *nodes = s->nodes;
    for (uint32_t node = 0; node < block->node_count; node++)
        if (isinf(error) ||
            !lw_appraiser_accepts(s, lw_enclose(nodes[node].kept, nodes[node].value, error)))
            return LW_ATTEMPT_IMPRECISE;
    for (uint32_t node = 0; node < block->node_count; node++)
        block->x[node] = lw_enclose(nodes[node].kept, nodes[node].value, error);
    lw_appraiser_restore_policy(s);
    return LW_ATTEMPT_SOLVED;
}

/* A policy's value bounds the best from one side. If other choices come close, the other side is
 * from the nudged equations: no choice improves on their solution, rounding included. */
static lw_attempt solve_by_values(lw_appraiser *s, lw_error *err)
{
    lw_block *block = s->block;
    lw_attempt attempt = optimize(s, err);
    if (attempt != LW_ATTEMPT_SOLVED)
        return attempt;
    double error = s->elimination->error;
    if (isinf(error))
        return LW_ATTEMPT_IMPRECISE;
    lw_appraiser_keep(s);
    if (!is_ahead(s, false, 3 * (error + block->rounding))) {
        s->nudged = true;
        attempt = optimize(s, err);
        if (attempt != LW_ATTEMPT_SOLVED)
            return attempt;
        if (!is_ahead(s, true, 2 * block->rounding))
            return LW_ATTEMPT_IMPRECISE;
    }
    return conclude(s, error);
}

/* The nudges of a very long run add up to too much. Then round trips give the other side. */
static lw_attempt solve_by_trips(lw_appraiser *s, lw_error *err)
{
    lw_appraiser_restore_policy(s);
    s->nudged = false;
    lw_attempt attempt = lw_trips_bound_open(s, err);
    if (attempt != LW_ATTEMPT_SOLVED) {
        lw_appraiser_restore_policy(s);
        return attempt;
    }
    lw_appraiser_keep(s);
    s->nudged = false;
    s->hub = LW_NONE;
    attempt = evaluate(s, err);
    return attempt == LW_ATTEMPT_SOLVED ? conclude(s, s->elimination->error) : attempt;
}

static lw_attempt solve_open(lw_appraiser *s, lw_error *err)
{
    lw_attempt attempt = solve_by_values(s, err);
    return attempt == LW_ATTEMPT_IMPRECISE && s->nudged ? solve_by_trips(s, err) : attempt;
}

lw_attempt lw_direct_solve(lw_direct *direct, lw_block *block, lw_direct_job *job, int64_t effort,
                           lw_error *err)
{
    lw_appraiser s = {.memory = direct,
                      .job = job,
                      .elimination = &direct->elimination,
                      .block = block,
                      .hub = LW_NONE,
                      .noise = block->rounding,
                      .effort = effort};
    job->guessed = false;
    lw_attempt attempt = block->closed ? lw_trips_solve_closed(&s, err) : solve_open(&s, err);
    if (attempt != LW_ATTEMPT_IMPRECISE || !s.frontal)
        return attempt;
    /* A pattern may yet do better. */
    lw_dissection_clear(&job->dissection);
    return LW_ATTEMPT_TOO_COSTLY;
}

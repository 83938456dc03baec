/* Policy iteration on a block in rationals. It may subtract, so it needs no exit probabilities.
 *
 * Numbers below the range of doubles would make exact fractions huge. Unless exact values are asked
 * for, such a block is first solved by GTH elimination (see elimination.c) with each result rounded
 * to PRECISION bits. The values are then far more precise than MARGIN, so the policy is optimal if
 * every other choice is worse by that margin. */
#include "solvers/unbounded/rational.h"

#include <glib.h>
#include <mpfr.h>

#include "solvers/unbounded/pattern.h"

enum {
    FRACTION_COST = 100,
    ROUNDED_COST = 500,
    PRECISION = 256,
    MARGIN = 128 /* bits, relative */
};

typedef struct {
    lw_rationals *rationals;
    lw_block *block;
    uint32_t hub;
    lw_pattern pattern;
    lw_fractions chance, gain, duration;     /* as in the block, by choice */
    lw_fractions later_chance, reduced_gain; /* after elimination */
    lw_fractions row, time;                  /* by node */
    lw_fractions leak;                       /* by node, after elimination; only if it rounds */
    bool rounds, undecided;                  /* the latter if two choices are within the margin */
    mpq_t *x;
    mpq_t mean; /* the long-run value of a closed block */
    mpq_t total, best, scratch;
    size_t fixed_bytes, limb_bytes; /* the latter of the present elimination */
    size_t charged;
} solver;

/* Its denominator is then a power of two, so operations on it take linear time. */
static void round_off(solver *s, mpq_ptr value)
{
    MPFR_DECL_INIT(rounded, PRECISION);
    mpfr_set_q(rounded, value, MPFR_RNDN);
    mpfr_get_q(value, rounded);
    mpq_canonicalize(value);
    s->rationals->effort -= ROUNDED_COST + (int64_t)lw_fraction_limb_bytes(value);
}

static void add_product(solver *s, mpq_ptr sum, mpq_srcptr a, mpq_srcptr b)
{
    if (!s->rounds) {
        lw_rationals_add_product(s->rationals, sum, a, b, s->scratch);
    } else if (s->rationals->effort >= 0) {
        mpq_mul(s->scratch, a, b);
        mpq_add(sum, sum, s->scratch);
        round_off(s, sum);
    }
}

static void divide(solver *s, mpq_ptr quotient, mpq_srcptr dividend)
{
    mpq_div(quotient, dividend, s->total);
    if (s->rounds)
        round_off(s, quotient);
    else
        lw_rationals_charge(s->rationals, quotient);
    s->limb_bytes += lw_fraction_limb_bytes(quotient);
}

/* GMP allocates on its own, so the budget is charged as the numbers grow. */
static lw_attempt progress(solver *s, lw_error *err)
{
    if (s->rationals->effort < 0)
        return LW_ATTEMPT_TOO_COSTLY;
    size_t held = MAX(s->charged, s->fixed_bytes + s->limb_bytes);
    if (!lw_keep_going(s->block->context, err) ||
        (held > s->charged && !lw_memory_charge(s->block->context, held - s->charged, err)))
        return LW_ATTEMPT_FAILED;
    s->charged = held;
    return LW_ATTEMPT_SOLVED;
}

static lw_attempt reserve(solver *s, lw_fractions *fractions, size_t count, lw_error *err)
{
    size_t more = count - MIN(count, fractions->count);
    s->rationals->effort -= (int64_t)more * FRACTION_COST;
    s->fixed_bytes += more * LW_FRACTION_BYTES;
    lw_attempt attempt = progress(s, err);
    if (attempt == LW_ATTEMPT_SOLVED &&
        !lw_fractions_reserve(s->block->context, fractions, count, err))
        return LW_ATTEMPT_FAILED;
    return attempt;
}

static lw_attempt load(solver *s, lw_fractions *x, lw_error *err)
{
    const lw_block *block = s->block;
    const struct {
        lw_fractions *array;
        size_t count;
    } needs[] = {
        {&s->chance, block->entry_count},
        {&s->gain, block->choice_count},

        {&s->duration, block->choice_count},
        {&s->reduced_gain, block->node_count},

        {&s->row, block->node_count},
        {&s->time, block->closed ? block->node_count : 0},
        {&s->leak, s->rounds ? block->node_count : 0},
        {x, block->node_count},
    };
    lw_attempt attempt = LW_ATTEMPT_SOLVED;
    for (size_t i = 0; i < G_N_ELEMENTS(needs) && attempt == LW_ATTEMPT_SOLVED; i++)
        attempt = reserve(s, needs[i].array, needs[i].count, err);
    s->x = x->at;
    const lw_mdp *rows = s->rationals->instance->plan->rows;
    for (uint32_t i = 0; i < block->choice_count && attempt == LW_ATTEMPT_SOLVED; i++) {
        lw_rational_row row = {s->gain.at[i], s->duration.at[i],
                               s->chance.at + block->first_entry[i]};
        uint32_t choice = block->origin[i];
        lw_rationals_load_row(s->rationals, block, lw_choice_owner(rows, choice), choice, row);
        attempt = progress(s, err);
    }
    return attempt;
}

static void reduce(solver *s, uint32_t node, const lw_fractions *gains)
{
    const lw_block *block = s->block;
    mpq_t *row = s->row.at;
    mpq_ptr gain = s->reduced_gain.at[node];
    mpq_set(gain, gains->at[block->policy[node]]);
    mpq_ptr leak = s->rounds ? s->leak.at[node] : NULL;
    if (leak)
        mpq_set_ui(leak, 1, 1);
    LW_FOREACH_ENTRY (entry, block, block->policy[node]) {
        if (block->target[entry] == s->hub)
            continue;
        mpq_ptr sum = row[block->target[entry]];
        mpq_add(sum, sum, s->chance.at[entry]);
        if (leak)
            mpq_sub(leak, leak, s->chance.at[entry]); /* still exact */
    }
    lw_targets earlier = lw_pattern_earlier(&s->pattern, node);
    for (uint32_t i = 0; i < earlier.count; i++) {
        uint32_t pivot = earlier.nodes[i];
        add_product(s, gain, row[pivot], s->reduced_gain.at[pivot]);
        if (leak)
            add_product(s, leak, row[pivot], s->leak.at[pivot]);
        lw_targets next = lw_pattern_later(&s->pattern, pivot);
        for (uint32_t k = 0; k < next.count; k++)
            add_product(s, row[next.nodes[k]], row[pivot], s->later_chance.at[next.first + k]);
        mpq_set_ui(row[pivot], 0, 1);
    }
    if (s->rationals->effort < 0)
        return;
    lw_targets later = lw_pattern_later(&s->pattern, node);
    if (leak) {
        mpq_set(s->total, leak);
        for (uint32_t k = 0; k < later.count; k++)
            mpq_add(s->total, s->total, row[later.nodes[k]]);
        round_off(s, s->total);
        divide(s, leak, leak);
    } else {
        mpq_set_ui(s->total, 1, 1);
        mpq_sub(s->total, s->total, row[node]);
    }
    mpq_set_ui(row[node], 0, 1);
    for (uint32_t k = 0; k < later.count; k++) {
        divide(s, s->later_chance.at[later.first + k], row[later.nodes[k]]);
        mpq_set_ui(row[later.nodes[k]], 0, 1);
    }
    divide(s, gain, gain);
}

/* What the policy collects of `gains` until it leaves, or comes to the hub. */
static lw_attempt eliminate(solver *s, const lw_fractions *gains, mpq_t *values, lw_error *err)
{
    s->limb_bytes = 0;
    lw_attempt attempt = reserve(s, &s->later_chance, s->pattern.later_count, err);
    for (uint32_t i = 0; i < s->block->node_count && attempt == LW_ATTEMPT_SOLVED; i++) {
        reduce(s, s->pattern.order[i], gains);
        attempt = progress(s, err);
    }
    for (uint32_t i = s->block->node_count; attempt == LW_ATTEMPT_SOLVED && i-- > 0;) {
        uint32_t node = s->pattern.order[i];
        lw_targets later = lw_pattern_later(&s->pattern, node);
        mpq_set(values[node], s->reduced_gain.at[node]);
        for (uint32_t k = 0; k < later.count; k++)
            add_product(s, values[node], s->later_chance.at[later.first + k],
                        values[later.nodes[k]]);
        s->limb_bytes += lw_fraction_limb_bytes(values[node]);
        attempt = progress(s, err);
    }
    return attempt;
}

/* Finds the mean of a round trip, and turns `x` into the bias: the reward beyond that mean. */
static lw_attempt subtract_mean(solver *s, lw_error *err)
{
    lw_attempt attempt = eliminate(s, &s->duration, s->time.at, err);
    if (attempt != LW_ATTEMPT_SOLVED)
        return attempt;
    mpq_div(s->mean, s->x[s->hub], s->time.at[s->hub]);
    mpq_neg(s->total, s->mean);
    for (uint32_t node = 0; node < s->block->node_count; node++)
        add_product(s, s->x[node], s->total, s->time.at[node]);
    return progress(s, err);
}

static lw_attempt evaluate(solver *s, lw_error *err)
{
    lw_block *block = s->block;
    if (block->closed && !lw_block_make_policy_recur(block, &s->hub, err))
        return LW_ATTEMPT_FAILED;
    lw_attempt attempt = lw_pattern_find(&s->pattern, block, s->hub, &s->rationals->effort, err);
    if (attempt == LW_ATTEMPT_SOLVED)
        attempt = eliminate(s, &s->gain, s->x, err);
    return attempt == LW_ATTEMPT_SOLVED && block->closed ? subtract_mean(s, err) : attempt;
}

/* As mpq_cmp, but 0 where rounding may have decided. */
static int compare_with_best(solver *s)
{
    if (s->rounds) {
        mpq_sub(s->scratch, s->total, s->best);
        mpq_abs(s->scratch, s->scratch);
        mpq_mul_2exp(s->scratch, s->scratch, MARGIN);
        if (mpq_cmp(s->scratch, s->best) < 0) {
            s->undecided = true;
            return 0;
        }
    }
    return mpq_cmp(s->total, s->best);
}

/* Only a strictly better choice replaces one, so the policy never comes to idle. */
static bool improve(solver *s, uint32_t node)
{
    lw_block *block = s->block;
    uint32_t present = block->policy[node];
    mpq_add(s->best, s->x[node], s->mean);
    LW_FOREACH_CHOICE (choice, block, node) {
        if (choice == present)
            continue;
        mpq_set(s->total, s->gain.at[choice]);
        LW_FOREACH_ENTRY (entry, block, choice)
            add_product(s, s->total, s->chance.at[entry], s->x[block->target[entry]]);
        int order = compare_with_best(s);
        if (s->rationals->effort >= 0 && (block->maximize ? order > 0 : order < 0)) {
            mpq_swap(s->total, s->best);
            block->policy[node] = choice;
        }
    }
    return block->policy[node] != present;
}

static lw_attempt optimize(solver *s, lw_error *err)
{
    lw_attempt attempt = LW_ATTEMPT_SOLVED;
    for (bool changed = true; changed && attempt == LW_ATTEMPT_SOLVED;) {
        attempt = evaluate(s, err);
        changed = s->undecided = false;
        for (uint32_t node = 0; node < s->block->node_count && attempt == LW_ATTEMPT_SOLVED;
             node++) {
            changed |= improve(s, node);
            attempt = progress(s, err);
        }
    }
    if (attempt == LW_ATTEMPT_SOLVED && s->block->closed)
        for (uint32_t node = 0; node < s->block->node_count; node++)
            mpq_set(s->x[node], s->mean);
    return attempt;
}

lw_attempt lw_rationals_solve(lw_rationals *rationals, lw_block *block, lw_fractions *x,
                              lw_error *err)
{
    solver s = {.rationals = rationals,
                .block = block,
                .hub = block->closed ? block->node_count - 1 : LW_NONE};
    s.rounds =
        rationals->rounded && !block->in_range && (!block->closed || lw_block_is_chain(block));
    mpq_inits(s.mean, s.total, s.best, s.scratch, NULL);
    lw_attempt attempt = load(&s, x, err);
    if (attempt == LW_ATTEMPT_SOLVED)
        attempt = optimize(&s, err);
    if (attempt == LW_ATTEMPT_SOLVED && s.undecided) {
        s.rounds = false;
        attempt = optimize(&s, err);
    }
    for (uint32_t node = 0; attempt == LW_ATTEMPT_SOLVED && s.rounds && node < block->node_count;
         node++) {
        mpq_div_2exp(s.scratch, s.x[node], MARGIN);
        mpq_sub(s.x[node], s.x[node], s.scratch);
    }
    lw_fractions *arrays[] = {&s.chance,       &s.gain, &s.duration, &s.later_chance,
                              &s.reduced_gain, &s.row,  &s.time,     &s.leak};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        lw_fractions_clear(arrays[i]);
    mpq_clears(s.mean, s.total, s.best, s.scratch, NULL);
    lw_pattern_clear(&s.pattern);
    lw_memory_refund(block->context, s.charged);
    return attempt;
}

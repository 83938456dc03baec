/* Policy iteration on a block in rationals. Unlike direct.c it may subtract, so it needs no leaks.
 */
#include "solve/unbounded/rational.h"

#include <glib.h>

#include "solve/unbounded/pattern.h"

enum { FRACTION_COST = 100 };

typedef struct {
    lw_rationals *rationals;
    lw_block *block;
    uint32_t hub;
    lw_pattern pattern;
    lw_fractions chance, gain, duration;     /* as in the block, by choice */
    lw_fractions later_chance, reduced_gain; /* after elimination */
    lw_fractions row, time;                  /* by node */
    mpq_t *x;
    mpq_t mean; /* the long-run value of a closed block */
    mpq_t total, best, scratch;
    size_t fixed_bytes, limb_bytes; /* the latter of the present elimination */
    size_t charged;
} solver;

static void add_product(solver *s, mpq_ptr sum, mpq_srcptr a, mpq_srcptr b)
{
    lw_rationals_add_product(s->rationals, sum, a, b, s->scratch);
}

static void divide(solver *s, mpq_ptr quotient, mpq_srcptr dividend)
{
    mpq_div(quotient, dividend, s->total);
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
    LW_FOREACH_ENTRY (entry, block, block->policy[node]) {
        mpq_ptr sum = row[block->target[entry]];
        if (block->target[entry] != s->hub)
            mpq_add(sum, sum, s->chance.at[entry]);
    }
    lw_targets earlier = lw_pattern_earlier(&s->pattern, node);
    for (uint32_t i = 0; i < earlier.count; i++) {
        uint32_t pivot = earlier.nodes[i];
        add_product(s, gain, row[pivot], s->reduced_gain.at[pivot]);
        lw_targets next = lw_pattern_later(&s->pattern, pivot);
        for (uint32_t k = 0; k < next.count; k++)
            add_product(s, row[next.nodes[k]], row[pivot], s->later_chance.at[next.first + k]);
        mpq_set_ui(row[pivot], 0, 1);
    }
    if (s->rationals->effort < 0)
        return;
    mpq_set_ui(s->total, 1, 1);
    mpq_sub(s->total, s->total, row[node]);
    mpq_set_ui(row[node], 0, 1);
    lw_targets later = lw_pattern_later(&s->pattern, node);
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
        int order = mpq_cmp(s->total, s->best);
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
        changed = false;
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
    mpq_inits(s.mean, s.total, s.best, s.scratch, NULL);
    lw_attempt attempt = load(&s, x, err);
    if (attempt == LW_ATTEMPT_SOLVED)
        attempt = optimize(&s, err);
    lw_fractions *arrays[] = {&s.chance,       &s.gain, &s.duration, &s.later_chance,
                              &s.reduced_gain, &s.row,  &s.time};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        lw_fractions_clear(arrays[i]);
    mpq_clears(s.mean, s.total, s.best, s.scratch, NULL);
    lw_pattern_clear(&s.pattern);
    lw_memory_refund(block->context, s.charged);
    return attempt;
}

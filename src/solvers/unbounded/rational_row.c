/* Arithmetic in rationals that counts its effort, and one row of a plan in those terms. */
#include <glib.h>

#include "solvers/unbounded/rational.h"

bool lw_fractions_reserve(lw_context *context, lw_fractions *fractions, size_t count, lw_error *err)
{
    if (!LW_RESERVE(context, fractions->at, count, err))
        return false;
    for (; fractions->count < count; fractions->count++)
        mpq_init(fractions->at[fractions->count]);
    return true;
}

void lw_fractions_clear(lw_fractions *fractions)
{
    for (size_t i = 0; i < fractions->count; i++)
        mpq_clear(fractions->at[i]);
    lw_free(fractions->at);
    *fractions = (lw_fractions){0};
}

/* Most of it is a greatest common divisor, which takes quadratic time up to some hundred limbs. */
void lw_rationals_charge(lw_rationals *rationals, mpq_srcptr result)
{
    int64_t limbs = (int64_t)MAX(mpz_size(mpq_numref(result)), mpz_size(mpq_denref(result)));
    rationals->effort -= 50 + limbs * (100 + 10 * MIN(limbs, 1000));
}

void lw_rationals_add_product(lw_rationals *rationals, mpq_ptr sum, mpq_srcptr a, mpq_srcptr b,
                              mpq_ptr scratch)
{
    if (!mpq_sgn(a) || !mpq_sgn(b) || rationals->effort < 0)
        return;
    mpq_mul(scratch, a, b);
    mpq_add(sum, sum, scratch);
    lw_rationals_charge(rationals, sum);
}

static mpq_srcptr read_number(lw_rationals *rationals, const lw_weights *table, uint32_t index)
{
    const lw_number *number = lw_weights_exact(table, index);
    rationals->irrational |= number->irrational;
    return number->value;
}

static mpq_srcptr read_weight(lw_rationals *rationals, uint32_t entry)
{
    const lw_instance *instance = rationals->instance;
    return read_number(rationals, instance->table, lw_entry_weight(instance->plan->rows, entry));
}

/* As lw_instance_reward. */
static void load_reward(lw_rationals *rationals, bool settled, uint32_t state, uint32_t choice,
                        mpq_ptr reward, mpq_ptr scratch)
{
    const lw_plan *plan = rationals->instance->plan;
    const lw_rewards *rewards = rationals->instance->rewards;
    bool share = settled && plan->measure == LW_MEASURE_LONG_RUN_SHARE;
    mpq_set_ui(reward, share && lw_set_has(plan->goal, state), 1);
    if (!rewards || !lw_plan_counts_rewards(plan, settled))
        return;
    if (rewards->state)
        mpq_set(reward, read_number(rationals, rewards->values, rewards->state[state]));
    if (rewards->choice)
        mpq_add(reward, reward, read_number(rationals, rewards->values, rewards->choice[choice]));
    if (rewards->entry)
        LW_FOREACH_ENTRY (entry, plan->rows, choice)
            lw_rationals_add_product(rationals, reward, read_weight(rationals, entry),
                                     read_number(rationals, rewards->values, rewards->entry[entry]),
                                     scratch);
}

static mpq_srcptr solved_value(const lw_rationals *rationals, uint32_t state, mpq_ptr scratch)
{
    if (!rationals->rounded)
        return rationals->value_of(rationals->owner, state);
    mpq_set_d(scratch, rationals->rounded[state].lower);
    return scratch;
}

bool lw_rationals_load_row(lw_rationals *rationals, const lw_block *block, uint32_t state,
                           uint32_t choice, lw_rational_row row)
{
    const lw_plan *plan = rationals->instance->plan;
    if (block && lw_block_settles(block, plan, choice)) {
        mpq_set(row.gain, solved_value(rationals, state, row.duration));
        return true;
    }
    mpq_t total;
    mpq_init(total);
    mpq_ptr scratch = row.duration;
    load_reward(rationals, block && block->closed, state, choice, row.gain, scratch);
    uint32_t own = block ? lw_block_node(block, plan, state) : LW_NONE, kept = 0;
    LW_FOREACH_ENTRY (entry, plan->rows, choice) {
        uint32_t target = plan->rows->target[entry];
        uint32_t node = block ? lw_block_node(block, plan, target) : LW_NONE;
        if (block ? node == own && !block->keeps_loops : target == state)
            continue;
        mpq_srcptr weight = read_weight(rationals, entry);
        mpq_add(total, total, weight);
        lw_rationals_charge(rationals, total);
        if (node != LW_NONE) {
            mpq_set(row.chances[kept++], weight);
            continue;
        }
        lw_rationals_add_product(rationals, row.gain, weight,
                                 solved_value(rationals, target, scratch), scratch);
    }
    bool leaves = mpq_sgn(total);
    if (leaves) {
        mpq_inv(row.duration, total);
        mpq_mul(row.gain, row.gain, row.duration);
        while (kept--)
            mpq_mul(row.chances[kept], row.chances[kept], row.duration);
    }
    mpq_clear(total);
    return leaves;
}

/* Rows with numbers below the range of doubles, in MPFR's floats, whose exponents have no such
 * limit. */
#include "solvers/unbounded/weighted_plan.h"

#include <math.h>
#include <mpfr.h>

/* The roundings of any row then stay far below one unit in the last place of a double. */
enum { PRECISION = 128 };

static bool is_subnormal(const double *values, const uint32_t *indices, uint32_t at)
{
    return indices && fpclassify(values[indices[at]]) == FP_SUBNORMAL;
}

bool lw_weighted_plan_underflows(const lw_weighted_plan *instance, uint32_t state, uint32_t choice)
{
    const lw_mdp *rows = instance->plan->rows;
    const lw_rewards *rewards = instance->rewards ? instance->rewards : &(lw_rewards){0};
    const double *values = instance->reward_values;
    LW_FOREACH_ENTRY (entry, rows, choice)
        if (instance->weights[lw_entry_weight(rows, entry)] < DBL_MIN ||
            is_subnormal(values, rewards->entry, entry))
            return true;
    return is_subnormal(values, rewards->state, state) ||
           is_subnormal(values, rewards->choice, choice);
}

/* sum += factor * the reward at `at` */
static void add_reward(mpfr_ptr sum, mpfr_srcptr factor, const lw_weights *table,
                       const uint32_t *indices, uint32_t at)
{
    if (!indices)
        return;
    MPFR_DECL_INIT(reward, PRECISION);
    mpfr_set_q(reward, lw_weights_exact(table, indices[at])->value, MPFR_RNDN);
    mpfr_fma(sum, factor, reward, sum, MPFR_RNDN);
}

/* The side of lw_choice_value that `direction` rounds to; NaN if the choice never leaves. */
static double bound_row(const lw_weighted_plan *instance, uint32_t state, uint32_t choice,
                        const lw_bounds *values, mpfr_rnd_t direction)
{
    const lw_mdp *rows = instance->plan->rows;
    bool earns = instance->rewards && lw_plan_counts_rewards(instance->plan, false);
    const lw_rewards *rewards = earns ? instance->rewards : &(lw_rewards){0};
    MPFR_DECL_INIT(sum, PRECISION);
    MPFR_DECL_INIT(total, PRECISION);
    MPFR_DECL_INIT(weight, PRECISION);
    mpfr_set_zero(sum, 1);
    mpfr_set_zero(total, 1);
    mpfr_set_ui(weight, 1, MPFR_RNDN);
    add_reward(sum, weight, rewards->values, rewards->state, state);
    add_reward(sum, weight, rewards->values, rewards->choice, choice);
    LW_FOREACH_ENTRY (entry, rows, choice) {
        mpfr_set_q(weight, lw_weights_exact(instance->table, lw_entry_weight(rows, entry))->value,
                   MPFR_RNDN);
        add_reward(sum, weight, rewards->values, rewards->entry, entry);
        if (rows->target[entry] == state)
            continue;
        lw_bounds value = values[rows->target[entry]];
        mpfr_add(total, total, weight, MPFR_RNDN);
        mpfr_mul_d(weight, weight, direction == MPFR_RNDD ? value.lower : value.upper, MPFR_RNDN);
        mpfr_add(sum, sum, weight, MPFR_RNDN);
    }
    if (mpfr_zero_p(total))
        return NAN;
    mpfr_div(sum, sum, total, MPFR_RNDN);
    return mpfr_get_d(sum, direction);
}

bool lw_choice_value_wide(const lw_weighted_plan *instance, uint32_t state, uint32_t choice,
                          const lw_bounds *values, lw_bounds *result)
{
    double lower = bound_row(instance, state, choice, values, MPFR_RNDD);
    if (isnan(lower))
        return false;
    double upper = bound_row(instance, state, choice, values, MPFR_RNDU);
    double ceiling = instance->plan->ceiling;
    *result =
        (lw_bounds){fmin(nextafter(lower, 0), ceiling), fmin(nextafter(upper, INFINITY), ceiling)};
    return true;
}

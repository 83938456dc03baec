#include "checker/reduce.h"

#include <float.h>

void lw_reduction_clear(lw_reduction *reduction)
{
    lw_free(reduction->states);
    lw_column_clear(&reduction->column);
    lw_value_clear(&reduction->result);
}

static void drop_beaten_states(lw_reduction *reduction)
{
    unsigned beaten = reduction->how == LW_FILTER_MIN ? LW_MAY_BE_GREATER : LW_MAY_BE_LESS;
    lw_value *items = reduction->column.items;
    size_t at = 0, kept = 0;
    LW_SET_FOREACH (state, reduction->states, reduction->eval->size) {
        lw_value value = items[at++];
        if (lw_value_order(&value, &reduction->result) == beaten) {
            lw_set_remove(reduction->states, state);
            lw_value_clear(&value);
        } else {
            items[kept++] = value;
        }
    }
    reduction->column.count = kept;
}

bool lw_reduce_column(lw_reduction *reduction, lw_error *err)
{
    if (!lw_column_fold(&reduction->column, reduction->how, reduction->expr->where,
                        &reduction->result, err))
        return false;
    if (reduction->how == LW_FILTER_MIN || reduction->how == LW_FILTER_MAX)
        drop_beaten_states(reduction);
    return true;
}

lw_summary lw_summarise(const lw_bounds *values, const uint32_t *places, size_t count)
{
    lw_bounds least = values[places[0]], greatest = least;
    long double lower = 0, upper = 0;
    for (size_t i = 0; i < count; i++) {
        lw_bounds value = values[places[i]];
        least = (lw_bounds){MIN(least.lower, value.lower), MIN(least.upper, value.upper)};
        greatest = (lw_bounds){MAX(greatest.lower, value.lower), MAX(greatest.upper, value.upper)};
        lower += value.lower;
        upper += value.upper;
    }
    if (least.upper == -INFINITY)
        return (lw_summary){least, greatest, greatest.upper == INFINITY ? LW_ANY_NUMBER : least};
    if (greatest.lower == INFINITY)
        return (lw_summary){least, greatest, greatest};
    /* Without negative terms, the rounding of a sum is relative to the sum itself. */
    long double rounding = (long double)count * LDBL_EPSILON + DBL_EPSILON;
    long double negative = 2 * fmax(0, -least.lower);
    lower /= count;
    upper /= count;
    lower -= rounding * (fabsl(lower) + negative);
    upper += rounding * (fabsl(upper) + negative);
    lw_bounds mean = {fmax(nextafter((double)lower, -INFINITY), least.lower),
                      fmin(nextafter((double)upper, INFINITY), greatest.upper)};
    return (lw_summary){least, greatest, mean};
}

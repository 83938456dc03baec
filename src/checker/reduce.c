#include "checker/reduce.h"

#include <float.h>

void lw_reduction_clear(lw_reduction *reduction)
{
    lw_free(reduction->states);
    lw_column_clear(&reduction->column);
    lw_value_clear(&reduction->result);
}

static void drop_outsiders(lw_reduction *reduction)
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

static bool divide_by_count(lw_reduction *reduction, lw_error *err)
{
    const lw_column *column = &reduction->column;
    lw_value *mean = &reduction->result;
    LW_AUTO_VALUE lw_value count = {.bounds = {(double)column->count, (double)column->count}};
    lw_value_make_exact(&count);
    if (!lw_value_apply(LW_OP_DIVIDE, false, reduction->expr->where, mean, &count, err))
        return false;
    mean->exact_at_ends = true;
    for (size_t i = 0; i < column->count; i++)
        mean->exact_at_ends &= column->items[i].exact_at_ends;
    return true;
}

bool lw_reduce(lw_reduction *reduction, lw_effort_level effort, lw_error *err)
{
    lw_column_clear(&reduction->column);
    return lw_values_of(reduction->eval, reduction->expr, reduction->states, effort,
                        &reduction->column, err) &&
           lw_reduce_column(reduction, err);
}

bool lw_reduce_column(lw_reduction *reduction, lw_error *err)
{
    const lw_column *column = &reduction->column;
    const lw_expr *expr = reduction->expr;
    lw_filter how = reduction->how;
    lw_op op = how == LW_FILTER_MIN ? LW_OP_MIN : how == LW_FILTER_MAX ? LW_OP_MAX : LW_OP_ADD;
    lw_value_copy(&reduction->result, column->items);
    for (size_t i = 1; i < column->count; i++)
        if (!lw_value_apply(op, false, expr->where, &reduction->result, &column->items[i], err))
            return false;
    if (op != LW_OP_ADD)
        drop_outsiders(reduction);
    return how != LW_FILTER_AVERAGE || divide_by_count(reduction, err);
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

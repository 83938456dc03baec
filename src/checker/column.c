#include "checker/column.h"

#include <assert.h>

#include "solvers/rows.h"

bool lw_column_init(lw_column *column, lw_context *context, size_t count, lw_error *err)
{
    column->items = LW_NEW(context, lw_value, count, err);
    column->count = column->items ? count : 0;
    return column->items != NULL;
}

bool lw_column_copy(lw_column *column, lw_context *context, const lw_column *from, lw_error *err)
{
    if (!lw_column_init(column, context, from->count, err))
        return false;
    for (size_t i = 0; i < from->count; i++)
        lw_value_copy(&column->items[i], &from->items[i]);
    return true;
}

void lw_column_clear(lw_column *column)
{
    for (size_t i = 0; i < column->count; i++)
        lw_value_clear(&column->items[i]);
    lw_free(column->items);
    *column = (lw_column){0};
}

void lw_column_free(void *column)
{
    lw_column_clear(column);
    g_free(column);
}

/* A double means the rational of its literals, unless it has none, as 1/0 does not. */
static bool evaluate_plain(const lw_expr *expr, const lw_valuation *at, lw_effort_level effort,
                           lw_value *value, lw_error *err)
{
    double plain;
    if (!lw_eval(expr, at, &plain, err))
        return false;
    value->bounds = (lw_bounds){plain, plain};
    if (expr->type == LW_TYPE_DOUBLE) {
        lw_number number;
        lw_error ignored;
        lw_number_init(&number);
        if (lw_eval_exact(expr, at, &number, &ignored))
            lw_value_set_exact(value, number.value, number.irrational);
        lw_number_clear(&number);
    }
    if (effort == LW_EFFORT_EXACT)
        lw_value_make_exact(value);
    else
        lw_value_clear(value);
    return true;
}

bool lw_column_of_plain(lw_column *column, const lw_eval_context *eval, const lw_expr *expr,
                        const lw_set *among, lw_effort_level effort, lw_error *err)
{
    g_autofree int32_t *variables = g_new(int32_t, eval->space->model->variable_count + 1);
    if (!lw_column_init(column, eval->context, lw_set_count(among, eval->size), err))
        return false;
    lw_value *value = column->items;
    LW_SET_FOREACH (state, among, eval->size) {
        if (value != column->items && !(expr->reads & LW_READS_STATE)) {
            lw_value_copy(value++, column->items);
            continue;
        }
        lw_valuation at = lw_space_valuation(eval->space, eval->constants, state, variables);
        if (!lw_keep_going(eval->context, err))
            return false;
        if (!evaluate_plain(expr, &at, effort, value++, err)) {
            g_autofree char *example = lw_space_describe(eval->space, state);
            return lw_error_append(err, ", in the state %s", example);
        }
    }
    return true;
}

bool lw_column_select(lw_column *column, const lw_eval_context *eval, const lw_set *among,
                      const lw_truth *condition, const lw_column *then, const lw_column *otherwise,
                      lw_error *err)
{
    if (!lw_column_init(column, eval->context, lw_set_count(among, eval->size), err))
        return false;
    lw_value *value = column->items;
    const lw_value *a = then->items, *b = otherwise->items;
    LW_SET_FOREACH (state, among, eval->size) {
        lw_verdict verdict = lw_truth_at(condition, state);
        if (verdict == LW_UNDECIDED)
            value->bounds = (lw_bounds){fmin(a->bounds.lower, b->bounds.lower),
                                        fmax(a->bounds.upper, b->bounds.upper)};
        else
            lw_value_copy(value, verdict == LW_HOLDS ? a : b);
        a += verdict != LW_FAILS;
        b += verdict != LW_HOLDS;
        value++;
    }
    return true;
}

bool lw_column_apply(lw_column *left, const lw_expr *expr, const lw_column *right, lw_error *err)
{
    assert(!right || right->count == left->count);
    for (size_t i = 0; i < left->count; i++)
        if (!lw_value_apply(expr->op, expr->type == LW_TYPE_INT, expr->where, &left->items[i],
                            right ? &right->items[i] : NULL, err))
            return false;
    return true;
}

bool lw_column_fold(const lw_column *column, lw_filter how, lw_where where, lw_value *result,
                    lw_error *err)
{
    assert(column->count > 0);
    lw_op op = how == LW_FILTER_MIN ? LW_OP_MIN : how == LW_FILTER_MAX ? LW_OP_MAX : LW_OP_ADD;
    lw_value_copy(result, column->items);
    for (size_t i = 1; i < column->count; i++)
        if (!lw_value_apply(op, false, where, result, &column->items[i], err))
            return false;
    if (how != LW_FILTER_AVERAGE || column->count == 1)
        return true;
    LW_AUTO_VALUE lw_value count = {.bounds = {(double)column->count, (double)column->count}};
    lw_value_make_exact(&count);
    if (!lw_value_apply(LW_OP_DIVIDE, false, where, result, &count, err))
        return false;
    result->exact_at_ends = true;
    for (size_t i = 0; i < column->count; i++)
        result->exact_at_ends &= column->items[i].exact_at_ends;
    return true;
}

void lw_column_refine(lw_column *column, size_t index, mpq_srcptr exact, bool irrational)
{
    lw_value *value = &column->items[index];
    /* Equal bounds are exact already, and better than an irrational solution. */
    if (value->bounds.lower == value->bounds.upper)
        return;
    if (exact)
        lw_value_set_exact(value, exact, irrational);
    else
        lw_value_set_bounds(value, (lw_bounds){INFINITY, INFINITY});
}

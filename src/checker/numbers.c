/* Numeric expressions. */
#include "checker/dispatch.h"
#include "checker/filter.h"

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

static bool values_of_plain(const lw_eval_context *eval, const lw_expr *expr, const lw_set *among,
                            lw_effort_level effort, lw_column *column, lw_error *err)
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

static bool values_of_choice(const lw_eval_context *eval, const lw_expr *expr, const lw_set *among,
                             lw_effort_level effort, lw_column *column, lw_error *err)
{
    LW_AUTO_TRUTH lw_truth condition = {0};
    LW_AUTO_COLUMN lw_column then = {0}, otherwise = {0};
    LW_AUTO lw_set *rest = lw_set_copy(eval->context, among, eval->size, err);
    if (!rest || !lw_truth_of(eval, expr->args[0], among, &condition, err))
        return false;
    lw_set_subtract(rest, condition.sure, eval->size);
    if (!lw_values_of(eval, expr->args[1], condition.possible, effort, &then, err) ||
        !lw_values_of(eval, expr->args[2], rest, effort, &otherwise, err) ||
        !lw_column_init(column, eval->context, lw_set_count(among, eval->size), err))
        return false;
    lw_value *value = column->items;
    const lw_value *a = then.items, *b = otherwise.items;
    LW_SET_FOREACH (state, among, eval->size) {
        lw_verdict verdict = lw_truth_at(&condition, state);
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

static bool values_of_arithmetic(const lw_eval_context *eval, const lw_expr *expr,
                                 const lw_set *among, lw_effort_level effort, lw_column *column,
                                 lw_error *err)
{
    bool whole = expr->type == LW_TYPE_INT;
    if (!lw_values_of(eval, expr->args[0], among, effort, column, err))
        return false;
    for (size_t at = 0; expr->count == 1 && at < column->count; at++)
        if (!lw_value_apply(expr->op, whole, expr->where, &column->items[at], NULL, err))
            return false;
    for (uint32_t i = 1; i < expr->count; i++) {
        LW_AUTO_COLUMN lw_column right = {0};
        if (!lw_values_of(eval, expr->args[i], among, effort, &right, err))
            return false;
        for (size_t at = 0; at < column->count; at++)
            if (!lw_value_apply(expr->op, whole, expr->where, &column->items[at], &right.items[at],
                                err))
                return false;
    }
    return true;
}

static bool values_of_operation(const lw_eval_context *eval, const lw_expr *expr,
                                const lw_set *among, lw_effort_level effort, lw_column *column,
                                lw_error *err)
{
    if (expr->op == LW_OP_IF)
        return values_of_choice(eval, expr, among, effort, column, err);
    if (expr->op == LW_OP_FILTER)
        return lw_filter_values(eval, expr, among, effort, column, err);
    if (expr->details)
        return lw_solve_operator(eval, expr, NULL, among, &(lw_dispatch_options){.effort = effort},
                                 column, err);
    return values_of_arithmetic(eval, expr, among, effort, column, err);
}

static void free_column(void *column)
{
    lw_column_clear(column);
    g_free(column);
}

static bool copy_column(const lw_eval_context *eval, const lw_column *from, lw_column *to,
                        lw_error *err)
{
    if (!lw_column_init(to, eval->context, from->count, err))
        return false;
    for (size_t i = 0; i < from->count; i++)
        lw_value_copy(&to->items[i], &from->items[i]);
    return true;
}

static bool remembered_values(const lw_eval_context *eval, const lw_key *key, const lw_expr *expr,
                              const lw_set *among, lw_effort_level effort, lw_column *column,
                              lw_error *err)
{
    const lw_column *known = lw_lookup_result(eval, key);
    if (known)
        return copy_column(eval, known, column, err);
    if (!values_of_operation(eval, expr, among, effort, column, err))
        return false;
    size_t bytes = column->count * sizeof(lw_value);
    lw_column kept = {0};
    if (!lw_cache_has_room(eval->checker->own, bytes))
        return true;
    if (!copy_column(eval, column, &kept, err))
        return false;
    lw_store_result(eval, key, g_memdup2(&kept, sizeof kept), free_column, bytes);
    return true;
}

static bool values_of_named(const lw_eval_context *eval, const lw_expr *expr, const lw_set *among,
                            lw_effort_level effort, lw_column *column, lw_error *err)
{
    g_auto(lw_key) key = lw_expr_key_among(eval, 'N', expr, among);
    lw_key_add(&key, effort);
    return remembered_values(eval, &key, expr, among, effort, column, err);
}

bool lw_values_for_any_threshold(const lw_eval_context *eval, const lw_expr *expr,
                                 const lw_set *among, lw_column *column, lw_error *err)
{
    g_auto(lw_key) key = lw_expr_key_among(eval, 'T', NULL, among);
    lw_key_add_measure(&key, eval->space->model, eval->constants, expr);
    return remembered_values(eval, &key, expr, among, LW_EFFORT_NORMAL, column, err);
}

bool lw_values_of(const lw_eval_context *eval, const lw_expr *expr, const lw_set *among,
                  lw_effort_level effort, lw_column *column, lw_error *err)
{
    if (lw_set_is_empty(among, eval->size))
        return true;
    if (!(expr->reads & LW_READS_OPERATOR))
        return values_of_plain(eval, expr, among, effort, column, err);
    return (expr->named ? values_of_named : values_of_operation)(eval, expr, among, effort, column,
                                                                 err);
}

#include "checker/filter.h"

#include "base/compare.h"
#include "solvers/rows.h"

bool lw_filter_check_states(const lw_eval_context *eval, const lw_expr *filter,
                            const lw_truth *states, lw_error *err)
{
    lw_where where = filter->args[1]->where;
    size_t count = lw_set_count(states->sure, eval->size);
    if (lw_set_is_empty(states->possible, eval->size))
        return lw_fail(err, where, "this filter is over no states: none that is reachable fits");
    return filter->details->filter != LW_FILTER_STATE || count <= 1 ||
           lw_fail(err, where,
                   "this filter needs exactly one state, but %zu fit; use min, max or first",
                   count);
}

/* Orders states by the values of their variables. */
typedef struct {
    const lw_eval_context *eval;
    int32_t *a, *b;
} state_order;

static state_order state_order_new(const lw_eval_context *eval)
{
    size_t count = eval->space->model->variable_count + 1;
    return (state_order){eval, g_new(int32_t, count), g_new(int32_t, count)};
}

static void state_order_clear(state_order *order)
{
    g_free(order->a);
    g_free(order->b);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(state_order, state_order_clear)

static int compare_states(const void *a, const void *b, void *user)
{
    const state_order *order = user;
    const lw_space *space = order->eval->space;
    lw_space_valuation(space, order->eval->constants, *(const uint32_t *)a, order->a);
    lw_space_valuation(space, order->eval->constants, *(const uint32_t *)b, order->b);
    for (uint32_t i = 0; i < space->model->variable_count; i++)
        if (order->a[i] != order->b[i])
            return LW_COMPARE(order->a[i], order->b[i]);
    return 0;
}

void lw_sort_by_state(const lw_eval_context *eval, void *rows, size_t count, size_t row_size)
{
    g_auto(state_order) order = state_order_new(eval);
    qsort_r(rows, count, row_size, compare_states, &order);
}

lw_set *lw_filter_states_to_read(const lw_eval_context *eval, lw_filter how, const lw_set *states,
                                 lw_error *err)
{
    if (how != LW_FILTER_FIRST)
        return lw_set_copy(eval->context, states, eval->size, err);
    g_auto(state_order) order = state_order_new(eval);
    uint32_t first = lw_set_next(states, eval->size, 0);
    LW_SET_FOREACH (state, states, eval->size)
        if (compare_states(&(uint32_t){state}, &first, &order) < 0)
            first = state;
    lw_set *only = lw_set_new(eval->context, eval->size, err);
    if (only)
        lw_set_add(only, first);
    return only;
}

lw_bounds lw_filter_fold_truth(lw_filter how, const lw_truth *truth, const lw_set *read,
                               size_t size)
{
    size_t sure = lw_set_count(truth->sure, size), possible = lw_set_count(truth->possible, size);
    if (how == LW_FILTER_COUNT)
        return (lw_bounds){(double)sure, (double)possible};
    size_t needed = how == LW_FILTER_FORALL ? lw_set_count(read, size) : 1;
    return (lw_bounds){sure >= needed, possible >= needed};
}

bool lw_filter_record_extremes(const lw_reduction *reduction, lw_truth *truth)
{
    bool decided = true;
    const lw_value *value = reduction->column.items;
    LW_SET_FOREACH (state, reduction->states, reduction->eval->size) {
        bool attains = reduction->column.count == 1 ||
                       lw_value_order(value++, &reduction->result) == LW_MAY_BE_EQUAL;
        decided &= attains;
        if (truth)
            lw_truth_record(truth, state, attains ? LW_HOLDS : LW_UNDECIDED);
    }
    return decided;
}

#include "checker/filter.h"

#include "base/compare.h"
#include "base/verdict.h"
#include "checker/reduce.h"

static bool is_print(lw_filter filter)
{
    return filter == LW_FILTER_PRINT || filter == LW_FILTER_PRINT_ALL;
}

const lw_truth *lw_filter_states(const lw_eval_context *eval, const lw_expr *filter, lw_error *err)
{
    const lw_expr *condition = filter->args[1];
    const lw_truth *states = lw_truth_everywhere(eval, condition, err);
    if (!states)
        return NULL;
    size_t count = lw_set_count(states->sure, eval->size);
    if (lw_set_is_empty(states->possible, eval->size))
        lw_fail(err, condition->where,
                "this filter is over no states: none that is reachable fits");
    else if (filter->details->filter == LW_FILTER_STATE && count > 1)
        lw_fail(err, condition->where,
                "this filter needs exactly one state, but %zu fit; use min, max or first", count);
    else
        return states;
    return NULL;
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

/* The states whose values make the filter's. Release with lw_free. */
static lw_set *states_to_read(const lw_eval_context *eval, lw_filter filter, const lw_set *states,
                              lw_error *err)
{
    if (filter != LW_FILTER_FIRST)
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

/* A count, or a verdict as 0 or 1. */
static bool fold_truths(const lw_eval_context *eval, const lw_expr *filter, const lw_set *states,
                        lw_value *value, lw_error *err)
{
    LW_AUTO_TRUTH lw_truth truth = {0};
    LW_AUTO lw_set *read = states_to_read(eval, filter->details->filter, states, err);
    if (!read || !lw_truth_of(eval, filter->args[0], read, &truth, err))
        return false;
    size_t sure = lw_set_count(truth.sure, eval->size);
    size_t possible = lw_set_count(truth.possible, eval->size);
    size_t needed =
        filter->details->filter == LW_FILTER_FORALL ? lw_set_count(read, eval->size) : 1;
    value->bounds = filter->details->filter == LW_FILTER_COUNT
                        ? (lw_bounds){(double)sure, (double)possible}
                        : (lw_bounds){sure >= needed, possible >= needed};
    return true;
}

static bool fold_numbers(const lw_eval_context *eval, const lw_expr *filter, const lw_set *states,
                         lw_effort_level effort, lw_value *value, lw_error *err)
{
    lw_filter how = filter->details->filter;
    bool extreme = how == LW_FILTER_MIN || how == LW_FILTER_MAX;
    g_auto(lw_reduction)
        reduction = {.eval = eval,
                     .expr = filter->args[0],
                     .how = extreme || how == LW_FILTER_AVERAGE ? how : LW_FILTER_SUM,
                     .states = states_to_read(eval, how, states, err)};
    if (!reduction.states)
        return false;
    for (lw_effort_level step = extreme ? LW_EFFORT_NORMAL : effort; step <= effort; step++)
        if (!lw_reduce(&reduction, step, err))
            return false;
    lw_value_copy(value, &reduction.result);
    return true;
}

static bool fold(const lw_eval_context *eval, const lw_expr *filter, lw_effort_level effort,
                 lw_value *value, lw_error *err)
{
    const lw_truth *states = lw_filter_states(eval, filter, err);
    if (!states)
        return false;
    if (states->sure != states->possible) {
        value->bounds = filter->type == LW_TYPE_BOOL ? (lw_bounds){0, 1} : LW_ANY_NUMBER;
        return true;
    }
    return filter->args[0]->type == LW_TYPE_BOOL
               ? fold_truths(eval, filter, states->sure, value, err)
               : fold_numbers(eval, filter, states->sure, effort, value, err);
}

static void free_value(void *value)
{
    lw_value_clear(value);
    g_free(value);
}

/* The value of a filter that is the same in all states. The checker owns it. */
static const lw_value *folded(const lw_eval_context *eval, const lw_expr *filter,
                              lw_effort_level effort, lw_error *err)
{
    g_auto(lw_key) key = lw_key_new('f');
    lw_expr_key(eval, &key, filter);
    lw_key_add(&key, filter->args[0]->type == LW_TYPE_BOOL ? LW_EFFORT_NORMAL : effort);
    const lw_value *known = lw_lookup_result(eval, &key);
    if (known)
        return known;
    lw_value *value = g_new0(lw_value, 1);
    if (fold(eval, filter, effort, value, err))
        return lw_store_result(eval, &key, value, free_value, sizeof *value);
    free_value(value);
    return NULL;
}

/* Records which of the remaining states attain the extreme, and says whether all are decided. */
static bool record_attainers(const lw_reduction *reduction, lw_truth *truth)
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

static bool find_attainers(const lw_eval_context *eval, const lw_expr *filter, lw_truth *truth,
                           lw_error *err)
{
    const lw_truth *states = lw_filter_states(eval, filter, err);
    if (!states)
        return false;
    if (states->sure != states->possible) {
        lw_set_unite(truth->possible, states->possible, eval->size);
        return true;
    }
    g_auto(lw_reduction) reduction = {
        .eval = eval,
        .expr = filter->args[0],
        .how = filter->details->filter == LW_FILTER_ARGMIN ? LW_FILTER_MIN : LW_FILTER_MAX,
        .states = lw_set_copy(eval->context, states->sure, eval->size, err)};
    for (lw_effort_level effort = LW_EFFORT_NORMAL; effort <= LW_EFFORT_EXACT; effort++) {
        if (!reduction.states || !lw_reduce(&reduction, effort, err))
            return false;
        if (record_attainers(&reduction, NULL))
            break;
    }
    record_attainers(&reduction, truth);
    return true;
}

bool lw_filter_truth(const lw_eval_context *eval, const lw_expr *filter, const lw_set *among,
                     lw_truth *truth, lw_error *err)
{
    lw_filter how = filter->details->filter;
    if (is_print(how))
        return lw_truth_of(eval, filter->args[0], among, truth, err);
    if (!lw_truth_init(truth, eval, err))
        return false;
    if (how == LW_FILTER_ARGMIN || how == LW_FILTER_ARGMAX) {
        if (!find_attainers(eval, filter, truth, err))
            return false;
        lw_set_intersect(truth->sure, among, eval->size);
        lw_set_intersect(truth->possible, among, eval->size);
        return true;
    }
    const lw_value *value = folded(eval, filter, LW_EFFORT_NORMAL, err);
    if (value && value->bounds.lower != 0)
        lw_set_unite(truth->sure, among, eval->size);
    if (value && value->bounds.upper != 0)
        lw_set_unite(truth->possible, among, eval->size);
    return value != NULL;
}

bool lw_filter_values(const lw_eval_context *eval, const lw_expr *filter, const lw_set *among,
                      lw_effort_level effort, lw_column *column, lw_error *err)
{
    if (is_print(filter->details->filter))
        return lw_values_of(eval, filter->args[0], among, effort, column, err);
    if (filter->details->filter == LW_FILTER_RANGE)
        return lw_fail(err, filter->where, "a range is two numbers, so it must be outermost");
    const lw_value *value = folded(eval, filter, effort, err);
    if (!value || !lw_column_init(column, eval->context, lw_set_count(among, eval->size), err))
        return false;
    for (size_t i = 0; i < column->count; i++) {
        lw_value_copy(&column->items[i], value);
        if (effort == LW_EFFORT_EXACT)
            lw_value_make_exact(&column->items[i]);
    }
    return true;
}

/* The state comes first, for compare_states. */
typedef struct {
    uint32_t state;
    lw_verdict verdict;
    double number;
} printed_state;

static bool evaluate_printed(const lw_eval_context *eval, const lw_expr *operand,
                             const lw_set *states, printed_state *rows, lw_error *err)
{
    LW_AUTO_TRUTH lw_truth truth = {0};
    LW_AUTO_COLUMN lw_column column = {0};
    bool numeric = operand->type != LW_TYPE_BOOL;
    if (!(numeric ? lw_values_of(eval, operand, states, LW_EFFORT_NORMAL, &column, err)
                  : lw_truth_of(eval, operand, states, &truth, err)))
        return false;
    size_t at = 0;
    LW_SET_FOREACH (state, states, eval->size) {
        double number = numeric ? lw_value_estimate(&column.items[at]) : 0;
        lw_verdict nonzero = number != 0 ? LW_HOLDS : LW_FAILS;
        rows[at++] = (printed_state){state, numeric ? nonzero : lw_truth_at(&truth, state), number};
    }
    return true;
}

static bool print_filter(const lw_eval_context *eval, const lw_expr *filter, GString *lines,
                         lw_error *err)
{
    const lw_truth *states = lw_filter_states(eval, filter, err);
    size_t count = states ? lw_set_count(states->possible, eval->size) : 0;
    LW_AUTO printed_state *rows = states ? LW_NEW(eval->context, printed_state, count, err) : NULL;
    if (!rows || !evaluate_printed(eval, filter->args[0], states->possible, rows, err))
        return false;
    g_auto(state_order) order = state_order_new(eval);
    qsort_r(rows, count, sizeof *rows, compare_states, &order);
    for (size_t i = 0; i < count; i++) {
        if (rows[i].verdict == LW_FAILS && filter->details->filter == LW_FILTER_PRINT)
            continue;
        g_autofree char *state = lw_space_describe(eval->space, rows[i].state);
        g_string_append_printf(lines, "%s: %s\n", state,
                               filter->args[0]->type == LW_TYPE_BOOL
                                   ? lw_truth_word(rows[i].verdict)
                                   : lw_format(rows[i].number).text);
    }
    return true;
}

bool lw_filter_print(const lw_eval_context *eval, const lw_expr *expr, GString *lines,
                     lw_error *err)
{
    if (!(expr->reads & LW_READS_OPERATOR))
        return true;
    for (uint32_t i = 0; i < expr->count; i++)
        if (!lw_filter_print(eval, expr->args[i], lines, err))
            return false;
    return expr->op != LW_OP_FILTER || !is_print(expr->details->filter) ||
           print_filter(eval, expr, lines, err);
}

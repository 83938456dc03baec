#include "checker/check_property.h"

#include "checker/evaluate.h"
#include "checker/multi/check.h"
#include "checker/print.h"
#include "space/timed/timed.h"

static bool find_truth(const lw_eval_context *eval, const lw_expr *property, const lw_set *states,
                       lw_property_result *result, lw_error *err)
{
    LW_AUTO_TRUTH lw_truth truth = {0};
    if (!lw_truth_of(eval, property, states, &truth, err))
        return false;
    result->kind = LW_RESULT_TRUTH;
    result->truth = lw_truth_in_all(&truth, states, eval->size);
    return true;
}

/* Fills the numbers of the result, and says whether they are precise. */
static bool describe(const lw_value *least, const lw_value *greatest, bool as_range,
                     lw_property_result *result)
{
    lw_value hull = {.bounds = {least->bounds.lower, greatest->bounds.upper}};
    unsigned order = lw_value_order(least, greatest);
    result->lower = hull.bounds.lower;
    result->upper = hull.bounds.upper;
    result->least = lw_value_estimate(least);
    result->greatest = lw_value_estimate(greatest);
    result->value = order == LW_MAY_BE_EQUAL ? result->least : lw_value_estimate(&hull);
    if (as_range || order == LW_MAY_BE_LESS) {
        result->kind = LW_RESULT_RANGE;
        return lw_bounds_precise(least->bounds) && lw_bounds_precise(greatest->bounds);
    }
    result->kind = LW_RESULT_NUMBER;
    return lw_bounds_precise(hull.bounds);
}

static bool find_ends(const lw_column *column, lw_where where, lw_value *least, lw_value *greatest,
                      lw_error *err)
{
    return lw_column_fold(column, LW_FILTER_MIN, where, least, err) &&
           lw_column_fold(column, LW_FILTER_MAX, where, greatest, err) &&
           (!isnan(least->bounds.lower) ||
            lw_fail(err, where,
                    "this is not a number, as 0/0 and infinity minus infinity are not"));
}

static void widen_to_range(const lw_eval_context *eval, const lw_expr *expr,
                           lw_property_result *result)
{
    result->kind = LW_RESULT_RANGE;
    result->least = result->lower;
    result->greatest = result->upper;
    lw_warn(eval->context, expr->where,
            "this value is only known to lie in a range: it rests on a tie or a difference that "
            "can't be settled exactly");
}

static bool find_number(const lw_eval_context *eval, const lw_expr *expr, const lw_set *states,
                        bool as_range, lw_property_result *result, lw_error *err)
{
    for (lw_effort_level effort = LW_EFFORT_NORMAL; effort <= LW_EFFORT_EXACT; effort++) {
        LW_AUTO_COLUMN lw_column column = {0};
        LW_AUTO_VALUE lw_value least = {0}, greatest = {0};
        if (!lw_values_of(eval, expr, states, effort, &column, err) ||
            !find_ends(&column, expr->where, &least, &greatest, err))
            return false;
        if (describe(&least, &greatest, as_range, result))
            return true;
    }
    widen_to_range(eval, expr, result);
    return true;
}

static bool find_multi(const lw_eval_context *eval, const lw_expr *multi, const lw_set *states,
                       lw_property_result *result, lw_error *err)
{
    g_auto(lw_multi_answer) answer = {0};
    if (!lw_check_multi(eval, multi, states, &answer, err))
        return false;
    if (answer.verdict != LW_HOLDS || answer.query_count == 0) {
        result->kind = LW_RESULT_TRUTH;
        result->truth = answer.verdict;
    } else if (answer.query_count > 1) {
        *result = (lw_property_result){LW_RESULT_PARETO,
                                       LW_HOLDS,
                                       NAN,
                                       NAN,
                                       NAN,
                                       NAN,
                                       NAN,
                                       .points = g_steal_pointer(&answer.pareto.values),
                                       .point_count = answer.pareto.count};
    } else if (!describe(&answer.least, &answer.greatest, false, result)) {
        widen_to_range(eval, multi, result);
    }
    return true;
}

static bool find(const lw_eval_context *eval, const lw_expr *property, lw_property_result *result,
                 lw_error *err)
{
    if (property->op == LW_OP_FILTER && property->details->filter == LW_FILTER_RANGE) {
        const lw_set *states = lw_filter_states(eval, property, err)
                                   ? lw_states_where(eval, property->args[1], err)
                                   : NULL;
        return states && find_number(eval, property->args[0], states, true, result, err);
    }
    const lw_set *initial = lw_initial_state_set(eval, err);
    if (!initial)
        return false;
    if (property->op == LW_OP_MULTI)
        return find_multi(eval, property, initial, result, err);
    return property->type == LW_TYPE_BOOL
               ? find_truth(eval, property, initial, result, err)
               : find_number(eval, property, initial, false, result, err);
}

bool lw_check_property(lw_checker *checker, const lw_constants *constants, const lw_expr *property,
                       lw_property_result *result, lw_error *err)
{
    lw_eval_context eval = lw_eval_context_of(checker, constants);
    g_autoptr(GString) printed = g_string_new(NULL);
    *result = (lw_property_result){0};
    lw_checker_trim(checker);
    if (!lw_timed_check_property(eval.space, property, err) ||
        !find(&eval, property, result, err) || !lw_print_filters(&eval, property, printed, err) ||
        !lw_print_traces(&eval, property, printed, err)) {
        g_clear_pointer(&result->points, lw_free);
        return false;
    }
    if (printed->len)
        result->printed = g_string_free(g_steal_pointer(&printed), false);
    return true;
}

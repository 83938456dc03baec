/* The types and details of property operators. */
#include "lang/operators.h"
#include "lang/typing.h"

static bool find_named_reward(const lw_checker *checker, const lw_expr *selector, uint32_t *index)
{
    const lw_model *model = checker->model;
    for (*index = 0; *index < model->reward_count; ++*index)
        if (g_strcmp0(model->rewards[*index].name, selector->text) == 0)
            return true;
    g_autofree const char **names = g_new(const char *, model->reward_count);
    for (uint32_t i = 0; i < model->reward_count; i++)
        names[i] = model->rewards[i].name;
    lw_fail(checker->err, selector->where, "the model has no reward structure \"%s\"",
            selector->text);
    return lw_suggest(checker->err, selector->text, names, model->reward_count);
}

static bool find_reward(lw_checker *checker, const lw_expr *selector, lw_where where,
                        uint32_t *index)
{
    uint32_t count = checker->model->reward_count;
    if (selector && selector->op == LW_OP_LABEL)
        return find_named_reward(checker, selector, index);
    *index = 0;
    if (count == 0)
        return lw_fail(checker->err, where, "the model has no reward structure");
    if (!selector)
        return true;
    if (selector->op == LW_OP_NAME && !lw_scope_find(checker->model, selector->text))
        return lw_fail(checker->err, selector->where,
                       "the name of a reward structure needs quotes: \"%s\"", selector->text);
    const lw_expr *number;
    if (!lw_check_optional(checker, selector, LW_WANT_INT, "the number of a reward structure",
                           &number))
        return false;
    if (number->reads)
        return lw_unsupported(checker->err, selector->where,
                              "choosing a reward structure by a constant is not supported; give "
                              "its name or its number");
    double value;
    if (!lw_eval(number, &(lw_valuation){0}, &value, checker->err))
        return false;
    if (value < 1 || value > count)
        return lw_fail(checker->err, selector->where,
                       "there is no reward structure %d: they are numbered from 1 to %u",
                       (int)value, count);
    *index = (uint32_t)value - 1;
    return true;
}

static bool check_interval(lw_checker *checker, lw_interval *interval, unsigned wanted,
                           const char *what)
{
    if (!lw_check_optional(checker, interval->low, wanted, what, &interval->low))
        return false;
    if (!interval->point)
        return lw_check_optional(checker, interval->high, wanted, what, &interval->high);
    interval->high = interval->low;
    return true;
}

static bool check_bounds(lw_checker *checker, lw_details *details)
{
    lw_model_kind kind = checker->model->kind;
    if (!check_interval(
            checker, &details->interval, kind == LW_MODEL_CTMC ? LW_WANT_NUMBER : LW_WANT_INT,
            kind == LW_MODEL_CTMC || kind == LW_MODEL_PTA ? "a time bound" : "a step bound"))
        return false;
    lw_reward_bound *bounds = lw_arena_copy(lw_model_arena(checker->model), details->reward_bounds,
                                            details->reward_bound_count, sizeof *bounds);
    details->reward_bounds = bounds;
    for (uint32_t i = 0; i < details->reward_bound_count; i++)
        if (!find_reward(checker, bounds[i].selector, bounds[i].where, &bounds[i].reward) ||
            !check_interval(checker, &bounds[i].interval, LW_WANT_NUMBER, "a reward bound"))
            return false;
    return true;
}

static bool check_question(lw_checker *checker, const lw_expr *syntax, lw_details *details,
                           lw_type *type)
{
    lw_model_kind kind = checker->model->kind;
    const char *letter = lw_operators[syntax->op].spelling;
    bool query = details->comparison == LW_COMPARE_QUERY;
    *type = query ? LW_TYPE_DOUBLE : LW_TYPE_BOOL;
    if (syntax->op == LW_OP_REWARD &&
        !find_reward(checker, details->selector, syntax->where, &details->reward))
        return false;
    if (query && !details->extremum && (kind == LW_MODEL_MDP || kind == LW_MODEL_PTA))
        return lw_fail(checker->err, syntax->where,
                       "%s=? has no single value, since the model is %s and so has choices; ask "
                       "for %smin=? or %smax=?",
                       letter, kind == LW_MODEL_MDP ? "an mdp" : "a pta", letter, letter);
    return lw_check_optional(checker, details->threshold, LW_WANT_NUMBER, "a threshold",
                             &details->threshold);
}

static unsigned filter_operand(lw_filter filter)
{
    switch (filter) {
    case LW_FILTER_COUNT:
    case LW_FILTER_FORALL:
    case LW_FILTER_EXISTS:
        return LW_WANT_BOOL;
    case LW_FILTER_FIRST:
    case LW_FILTER_STATE:
    case LW_FILTER_PRINT:
    case LW_FILTER_PRINT_ALL:
        return LW_WANT_ANY;
    default:
        return LW_WANT_NUMBER;
    }
}

static lw_type filter_result(lw_filter filter, lw_type operand)
{
    switch (filter) {
    case LW_FILTER_ARGMIN:
    case LW_FILTER_ARGMAX:
        return LW_TYPE_BOOL;
    case LW_FILTER_COUNT:
        return LW_TYPE_INT;
    case LW_FILTER_AVERAGE:
        return LW_TYPE_DOUBLE;
    default:
        return operand;
    }
}

static bool check_filter(const lw_checker *checker, const lw_expr *syntax,
                         const lw_expr *const *args, lw_type *type)
{
    lw_filter filter = syntax->details->filter;
    g_autofree char *what = g_strdup_printf("what the filter %s takes", lw_filter_names[filter]);
    *type = filter_result(filter, args[0]->type);
    return lw_check_type(checker, syntax->args[0], args[0], filter_operand(filter), what) &&
           lw_check_type(checker, syntax->args[1], args[1], LW_WANT_BOOL, "the states of a filter");
}

bool lw_check_operator(lw_checker *checker, const lw_expr *syntax, const lw_expr *const *args,
                       lw_details *details, lw_type *type)
{
    if (syntax->op == LW_OP_FILTER)
        return check_filter(checker, syntax, args, type);
    g_autofree char *what = g_strdup_printf("the operand of %s", lw_operators[syntax->op].spelling);
    for (uint32_t i = 0; i < syntax->count; i++)
        if (!lw_check_type(checker, syntax->args[i], args[i], LW_WANT_BOOL | LW_WANT_PATH, what))
            return false;
    if (syntax->op <= LW_OP_STEADY)
        return check_question(checker, syntax, details, type);
    *type = syntax->op <= LW_OP_FORALL ? LW_TYPE_BOOL : LW_TYPE_PATH;
    return check_bounds(checker, details);
}

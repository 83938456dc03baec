/* The properties on which digital clocks agree with real time. */
#include "lang/property.h"
#include "space/timed.h"

static bool refuse(const lw_expr *expr, const char *what, const char *advice, lw_error *err)
{
    return lw_unsupported(err, expr->where, "%s not supported on a pta%s%s", what,
                          advice ? "; " : "", advice ? advice : "");
}

static bool admit_rewards(const lw_reward_structure *structure, lw_error *err)
{
    for (uint32_t i = 0; i < structure->item_count; i++) {
        const lw_reward_item *item = &structure->items[i];
        if ((item->guard->reads | item->value->reads) & LW_READS_CLOCK)
            return lw_unsupported(err, item->where, "a reward that reads a clock is not supported");
    }
    return true;
}

/* A budget could run out between ticks, unless it only counts actions or only measures time. */
static bool admit_reward_bound(const lw_model *model, const lw_reward_bound *bound, lw_error *err)
{
    const lw_reward_structure *structure = &model->rewards[bound->reward];
    bool counts = true, measures_time = !bound->interval.low;
    for (uint32_t i = 0; i < structure->item_count; i++) {
        const lw_reward_item *item = &structure->items[i];
        counts &= item->on_transition;
        measures_time &=
            !item->on_transition && !((item->guard->reads | item->value->reads) & LW_READS_STATE);
    }
    if (counts || measures_time)
        return admit_rewards(structure, err);
    return lw_unsupported(err, bound->where,
                          "on a pta, a reward bound is supported only on rewards for actions, or "
                          "as an upper bound on one that grows at a constant rate");
}

static bool admit_bounds(const lw_model *model, const lw_expr *expr, bool outermost, lw_error *err)
{
    const lw_details *details = expr->details;
    if (details->interval.low)
        return refuse(expr, "a lower time bound is", "digital clocks are unsound on it", err);
    if (details->interval.high && !outermost)
        return refuse(expr, "a time bound inside a longer path formula is", NULL, err);
    for (uint32_t i = 0; i < details->reward_bound_count; i++)
        if (!admit_reward_bound(model, &details->reward_bounds[i], err))
            return false;
    return true;
}

static bool admit_operator(const lw_model *model, const lw_expr *expr, const lw_expr *parent,
                           lw_error *err)
{
    const lw_details *details = expr->details;
    switch (expr->op) {
    case LW_OP_STEADY:
    case LW_OP_LONG_RUN:
        return refuse(expr, "the long-run operator S is", NULL, err);
    case LW_OP_NEXT:
        return refuse(expr, "X is", "in real time there is no next state", err);
    case LW_OP_INSTANT:
    case LW_OP_CUMULATIVE:
        return !details->interval.high ||
               refuse(expr, "a reward at or up to a time is",
                      "add a module that sets a variable at that time, and ask for the reward "
                      "until then with F",
                      err);
    case LW_OP_FILTER:
        return (details->filter != LW_FILTER_COUNT && details->filter != LW_FILTER_SUM &&
                details->filter != LW_FILTER_AVERAGE) ||
               refuse(expr, "a filter that counts, sums or averages states is",
                      "real time has infinitely many", err);
    case LW_OP_PROBABILITY:
    case LW_OP_REWARD:
    case LW_OP_EXISTS:
    case LW_OP_FORALL:
        if (parent)
            return refuse(expr, "a nested P, R, E or A is",
                          "its value between two ticks of a digital clock is unknown", err);
        return expr->op != LW_OP_REWARD || admit_rewards(&model->rewards[details->reward], err);
    default:
        return admit_bounds(model, expr, parent->type != LW_TYPE_PATH, err);
    }
}

/* `parent` is the nearest P, R, E, A or path formula around `expr`, negations aside. */
static bool admit(const lw_model *model, const lw_expr *expr, const lw_expr *parent, lw_error *err)
{
    if (!(expr->reads & (LW_READS_CLOCK | LW_READS_OPERATOR)))
        return true;
    if (expr->op == LW_OP_VARIABLE)
        return refuse(expr, "a property that reads a clock is",
                      "use a time bound, as in F<=10, or a command that sets a variable", err);
    if (expr->details && !admit_operator(model, expr, parent, err))
        return false;
    bool encloses =
        expr->details ? expr->op != LW_OP_FILTER : expr->type == LW_TYPE_PATH && expr->count > 1;
    for (uint32_t i = 0; i < expr->count; i++)
        if (!admit(model, expr->args[i], encloses ? expr : parent, err))
            return false;
    return true;
}

bool lw_timed_admit(const lw_model *model, const lw_expr *property, lw_error *err)
{
    return model->kind != LW_MODEL_PTA || admit(model, property, NULL, err);
}

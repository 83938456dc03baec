#include "controllers/policy_evaluation.h"

#include "checker/dispatch.h"

/* So fine that these bounds and those of an equal optimum are together within the usual 1e-6. */
#define PRECISION 1e-9

static bool solve(const lw_synthesis *control, const lw_plan *plan, lw_effort_level effort,
                  lw_column *column, lw_error *err)
{
    const lw_eval_context *eval = &control->question->eval;
    const lw_weights *weights = eval->space->mdp.weights;
    LW_AUTO lw_bounds *values = LW_NEW(eval->context, lw_bounds, control->rows->state_count, err);
    lw_solve_options options = {.accuracy.precision = PRECISION};
    if (!values || !lw_plan_solve(plan, weights, control->rewards, &options, values, err) ||
        !lw_column_init(column, eval->context, control->start_count, err))
        return false;
    for (size_t i = 0; i < column->count; i++)
        column->items[i] =
            (lw_value){.bounds = values[control->starts[i]], .exact_at_ends = !control->rewards};
    if (effort != LW_EFFORT_EXACT)
        return true;
    lw_exact *exact = lw_plan_solve_exactly(plan, weights, control->rewards, NULL, values, err);
    if (!exact)
        return false;
    lw_exact_status status = lw_exact_outcome(exact);
    for (size_t i = 0; status != LW_EXACT_TOO_HARD && i < column->count; i++) {
        mpq_srcptr value = lw_exact_value(exact, control->starts[i]);
        if (value)
            lw_value_set_exact(&column->items[i], value, status == LW_EXACT_IRRATIONAL);
    }
    lw_exact_free(exact);
    return true;
}

bool lw_policy_values(const lw_synthesis *control, lw_effort_level effort, lw_column *column,
                      lw_error *err)
{
    LW_AUTO lw_set *taken = lw_synthesis_policy_choices(control, err);
    LW_AUTO lw_set *starts = taken ? lw_synthesis_starts(control, err) : NULL;
    lw_objective objective = control->objective;
    objective.allowed = taken;
    objective.wanted = starts;
    if (starts && control->rewards && control->rewards->negative) {
        lw_signed_query query = {control->graph, &objective, .rewards = control->rewards};
        return lw_column_init(column, control->question->eval.context, control->start_count, err) &&
               lw_measure_signed_starts(control->question, control->product, query, control->starts,
                                        MAX(effort, LW_EFFORT_FINE), column, err);
    }
    lw_plan *plan = starts ? lw_plan_new(control->graph, &objective, control->rewards, err) : NULL;
    if (!plan)
        return false;
    bool ok = solve(control, plan, effort, column, err);
    lw_plan_free(plan);
    return ok;
}

static bool fold(const lw_column *column, lw_op op, lw_value *result, lw_error *err)
{
    lw_value_copy(result, column->items);
    for (size_t i = 1; i < column->count; i++)
        if (!lw_value_apply(op, false, LW_NOWHERE, result, &column->items[i], err))
            return false;
    if (op != LW_OP_ADD || column->count == 1)
        return true;
    LW_AUTO_VALUE lw_value count = {.bounds = {(double)column->count, (double)column->count}};
    lw_value_make_exact(&count);
    return lw_value_apply(LW_OP_DIVIDE, false, LW_NOWHERE, result, &count, err);
}

static bool judge(const lw_synthesis *control, const lw_task *task, lw_effort_level effort,
                  lw_outcome *outcome, lw_error *err)
{
    const lw_expr *expr = task->question.expr;
    LW_AUTO_COLUMN lw_column column = {0};
    LW_AUTO_VALUE lw_value worst = {0};
    LW_AUTO_VALUE lw_value mean = {0};
    if (!lw_policy_values(control, effort, &column, err) ||
        !fold(&column, lw_is_ceiling(expr) ? LW_OP_MAX : LW_OP_MIN, &worst, err) ||
        !fold(&column, LW_OP_ADD, &mean, err))
        return false;
    const lw_value *value = task->request->mean ? &mean : &worst;
    *outcome =
        (lw_outcome){.verdict = lw_order_verdict(lw_value_order(value, &task->threshold),
                                                 lw_comparator_orders(expr->details->comparison)),
                     .numeric = true,
                     .precise = lw_bounds_precise(value->bounds),
                     .at_most = lw_is_ceiling(expr),
                     .value = lw_value_estimate(value),
                     .lower = value->bounds.lower,
                     .upper = value->bounds.upper,
                     .threshold = task->shown_threshold,
                     .worst = lw_value_estimate(&worst),
                     .mean = lw_value_estimate(&mean)};
    return true;
}

bool lw_policy_outcome(const lw_synthesis *control, const lw_task *task, lw_outcome *outcome,
                       lw_error *err)
{
    return judge(control, task, LW_EFFORT_NORMAL, outcome, err) &&
           (outcome->verdict != LW_UNDECIDED ||
            judge(control, task, LW_EFFORT_EXACT, outcome, err));
}

/* What the syntax of a quantile says. */
#include "language/property.h"

const lw_expr *lw_path_of(const lw_expr *expr, bool *negated)
{
    const lw_expr *path = expr->args[0];
    for (*negated = false; path->op == LW_OP_NOT; path = path->args[0])
        *negated = !*negated;
    return path;
}

const lw_interval *lw_sought_bound(const lw_expr *expr)
{
    bool negated;
    const lw_expr *path = expr->op == LW_OP_PROBABILITY ? lw_path_of(expr, &negated) : NULL;
    if (!path || !path->details)
        return NULL;
    const lw_details *details = path->details;
    const lw_interval *bound =
        details->reward_bound_count == 1 ? &details->reward_bounds->interval : &details->interval;
    return bound->sought ? bound : NULL;
}

bool lw_quantile_eases(const lw_expr *quantile)
{
    const lw_expr *claim = quantile->args[0];
    bool negated;
    lw_op op = lw_path_of(claim, &negated)->op;
    bool probability_grows = (op == LW_OP_EVENTUALLY || op == LW_OP_UNTIL) != negated;
    return probability_grows == (claim->details->comparison >= LW_COMPARE_GREATER);
}

bool lw_quantile_is_least(const lw_expr *quantile)
{
    lw_extremum written = quantile->details->extremum;
    return written ? written == LW_EXTREMUM_MIN : lw_quantile_eases(quantile);
}

#include "checker/operator.h"

#include <glib.h>

bool lw_locate_error(const lw_expr *expr, lw_error *err)
{
    if (err->line || !expr->where.file ||
        (err->status != LW_BAD_INPUT && err->status != LW_UNSUPPORTED))
        return false;
    g_strlcpy(err->file, expr->where.file, sizeof err->file);
    err->line = expr->where.line;
    err->column = expr->where.column;
    return false;
}

static lw_polarity filter_polarity(lw_filter filter, uint32_t operand, lw_polarity outer)
{
    if (operand == 0)
        return filter == LW_FILTER_ARGMIN || filter == LW_FILTER_ARGMAX ? LW_BOTH_WAYS : outer;
    if (filter == LW_FILTER_FORALL || filter == LW_FILTER_MIN)
        return lw_polarity_flip(outer);
    return filter == LW_FILTER_EXISTS || filter == LW_FILTER_MAX || filter == LW_FILTER_COUNT
               ? outer
               : LW_BOTH_WAYS;
}

static bool has_lower_bound(const lw_details *details)
{
    bool found = details->interval.low != NULL;
    for (uint32_t i = 0; i < details->reward_bound_count; i++)
        found |= details->reward_bounds[i].interval.low != NULL;
    return found;
}

lw_polarity lw_operand_polarity(const lw_expr *expr, uint32_t operand, lw_polarity outer)
{
    switch (expr->op) {
    case LW_OP_NOT:
    case LW_OP_NEGATE:
        return lw_polarity_flip(outer);
    case LW_OP_IMPLIES:
    case LW_OP_LESS:
    case LW_OP_AT_MOST:
        return operand == 0 ? lw_polarity_flip(outer) : outer;
    case LW_OP_GREATER:
    case LW_OP_AT_LEAST:
    case LW_OP_SUBTRACT:
        return operand == 0 ? outer : lw_polarity_flip(outer);
    case LW_OP_IF:
        return operand == 0 ? LW_BOTH_WAYS : outer;
    case LW_OP_PROBABILITY:
    case LW_OP_STEADY:
        return lw_is_ceiling(expr) ? lw_polarity_flip(outer) : outer;
    case LW_OP_REWARD: /* a nearer goal earns less */
        return lw_is_ceiling(expr) ? outer : lw_polarity_flip(outer);
    case LW_OP_FILTER:
        return filter_polarity(expr->details->filter, operand, outer);
    case LW_OP_QUANTILE:
        return lw_quantile_is_least(expr) ? lw_polarity_flip(outer) : outer;
    case LW_OP_CONDITIONAL:
        return operand == 0 ? outer : LW_BOTH_WAYS;
    case LW_OP_WEAK_UNTIL: /* `a W[l,h] b` is also true if `a` fails before l */
        return operand == 0 && has_lower_bound(expr->details) ? LW_BOTH_WAYS : outer;
    case LW_OP_IFF:
    case LW_OP_EQUAL:
    case LW_OP_UNEQUAL:
    case LW_OP_MULTIPLY:
    case LW_OP_DIVIDE:
    case LW_OP_POWER:
    case LW_OP_MOD:
    case LW_OP_LOG:
        return LW_BOTH_WAYS;
    default:
        return outer;
    }
}

/* What can be read off the syntax of a P, R, S, E or A, and of the formula around it. */
#pragma once

#include "language/property.h"

/* P, R or S, which have a value. */
static inline bool lw_is_quantitative(const lw_expr *expr)
{
    return expr->op >= LW_OP_PROBABILITY && expr->op <= LW_OP_STEADY;
}

/* E or A. */
static inline bool lw_is_quantifier(const lw_expr *expr)
{
    return expr->op == LW_OP_EXISTS || expr->op == LW_OP_FORALL;
}

/* Any of the five, which speak of runs. */
static inline bool lw_has_runs(const lw_expr *expr)
{
    return lw_is_quantitative(expr) || lw_is_quantifier(expr);
}

/* Whether its threshold is an upper bound. */
static inline bool lw_is_ceiling(const lw_expr *expr)
{
    lw_comparator comparison = expr->details->comparison;
    return comparison == LW_COMPARE_LESS || comparison == LW_COMPARE_AT_MOST;
}

/* Gives the failure of a solver, which knows no source, the operator's place. Returns false. */
bool lw_locate_error(const lw_expr *expr, lw_error *err);

/* How a formula moves as one of its operands grows or becomes true. The bits combine. */
typedef enum { LW_NEITHER_WAY, LW_SAME_WAY, LW_OPPOSITE_WAY, LW_BOTH_WAYS } lw_polarity;

static inline lw_polarity lw_polarity_flip(lw_polarity polarity)
{
    return (lw_polarity)((polarity & LW_SAME_WAY) << 1 | (polarity & LW_OPPOSITE_WAY) >> 1);
}

/* `outer` is how the whole moves with `expr`. */
lw_polarity lw_operand_polarity(const lw_expr *expr, uint32_t operand, lw_polarity outer);

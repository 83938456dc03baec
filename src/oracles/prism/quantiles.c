#include "oracles/prism/quantiles.h"

#include "checker/operator.h"
#include "language/parser/parser.h"
#include "language/scope.h"
#include "oracles/prism/study.h"

typedef struct {
    const lw_binding *binding;
    lw_arena *arena;
    lw_error *err;
} expander;

/* Syntax. `right` is NULL for an operator with one operand. A `left` of NULL is passed on. */
static const lw_expr *apply(const expander *in, lw_op op, const lw_expr *left, const lw_expr *right)
{
    return left ? lw_syntax_new(in->arena, op, left->where, right ? 2 : 1,
                                (const lw_expr *[]){left, right}, in->err)
                : NULL;
}

/* A copy that may be changed, and is then checked again. */
static lw_expr *reopen(const expander *in, const lw_expr *expr)
{
    lw_expr *copy = lw_arena_copy(in->arena, expr, 1, sizeof *expr);
    copy->args = lw_arena_copy(in->arena, expr->args, expr->count, sizeof *expr->args);
    copy->checked = false;
    return copy;
}

/* The P of a quantile, or a part of it down to its path, with `bound` for the variable. */
static const lw_expr *with_bound(const expander *in, const lw_expr *expr, const lw_expr *bound)
{
    lw_expr *copy = reopen(in, expr);
    if (expr->op == LW_OP_PROBABILITY || expr->op == LW_OP_NOT) {
        copy->args[0] = with_bound(in, expr->args[0], bound);
        return copy;
    }
    lw_details *details = lw_arena_copy(in->arena, expr->details, 1, sizeof *details);
    lw_interval *interval = &details->interval;
    if (details->reward_bound_count) {
        lw_reward_bound *budget =
            lw_arena_copy(in->arena, details->reward_bounds, 1, sizeof *budget);
        details->reward_bounds = budget;
        interval = &budget->interval;
    }
    interval->high = bound;
    interval->sought = false;
    copy->details = details;
    return copy;
}

/* Whether floor and ceil, which work in doubles, round it as exact arithmetic would. */
static bool rounds_exactly(const expander *in, const lw_expr *number)
{
    return number->type == LW_TYPE_INT || number->op == LW_OP_LITERAL ||
           (number->op == LW_OP_CONSTANT &&
            !in->binding->model->constants[number->index].definition);
}

/* The side of `quantile <= constant` that has the quantile, or -1. */
static int quantile_side(const expander *in, const lw_expr *expr)
{
    for (int side = 0; expr->op >= LW_OP_LESS && expr->op <= LW_OP_AT_LEAST && side < 2; side++) {
        const lw_expr *quantile = expr->args[side], *number = expr->args[!side];
        if (quantile->op == LW_OP_QUANTILE && !(number->reads & ~LW_READS_CONSTANT) &&
            lw_quantile_is_least(quantile) == lw_quantile_eases(quantile) &&
            rounds_exactly(in, number))
            return side;
    }
    return -1;
}

/* The least bound is at most T just if the P holds at floor(T), and the greatest is at least T just
 * if it holds at ceil(T). A strict comparison looks one further, and the others are negations. */
static const lw_expr *expand_comparison(const expander *in, const lw_expr *expr, int side)
{
    const lw_expr *quantile = expr->args[side], *number = expr->args[!side];
    bool least = lw_quantile_is_least(quantile);
    bool below = (expr->op == LW_OP_LESS || expr->op == LW_OP_AT_MOST) == (side == 0);
    bool negated = below != least;
    bool strict = (expr->op == LW_OP_LESS || expr->op == LW_OP_GREATER) != negated;
    bool down = least != strict;
    int shift = !strict ? 0 : least ? -1 : 1;
    const lw_expr *bound = number;
    if (number->type != LW_TYPE_INT)
        bound = apply(in, down ? LW_OP_FLOOR : LW_OP_CEIL, bound, NULL);
    if (shift)
        bound = apply(in, least ? LW_OP_SUBTRACT : LW_OP_ADD, bound,
                      lw_literal_new(in->arena, LW_TYPE_INT, 1, number->where));
    double lowest = (down ? floor : ceil)(lw_binding_enclose(in->binding, number).low) + shift;
    const lw_expr *claim = quantile->args[0];
    bool open_ended = lw_sought_bound(claim)->high_strict;
    if (open_ended && !(lowest >= 1))
        return expr; /* F<0 can't be written */
    const lw_expr *zero = lw_literal_new(in->arena, LW_TYPE_INT, 0, number->where);
    const lw_expr *clamped = lowest >= 0 ? bound : apply(in, LW_OP_MAX, bound, zero);
    const lw_expr *result = clamped ? with_bound(in, claim, clamped) : NULL;
    if (result && clamped != bound && least)
        result = apply(in, LW_OP_AND, apply(in, LW_OP_AT_LEAST, bound, zero), result);
    return negated ? apply(in, LW_OP_NOT, result, NULL) : result;
}

static const lw_expr *expand(const expander *in, const lw_expr *expr)
{
    if (!(expr->reads & LW_READS_OPERATOR) || lw_has_runs(expr))
        return expr;
    if (expr->op == LW_OP_QUANTILE && lw_has_choices(in->binding->model)) {
        lw_unsupported(in->err, expr->where,
                       "in a study of a model with choices, a quantile is supported only in a "
                       "comparison with a whole number, as in quantile(A, Pmax>=0.9 [ F<=A a ]) <= "
                       "floor(1.5*T)");
        return NULL;
    }
    int side = quantile_side(in, expr);
    const lw_expr *result = side < 0 ? expr : expand_comparison(in, expr, side);
    if (result != expr)
        return result;
    lw_expr *copy = NULL;
    for (uint32_t i = 0; i < expr->count; i++) {
        const lw_expr *operand = expand(in, expr->args[i]);
        if (!operand)
            return NULL;
        if (operand == expr->args[i])
            continue;
        result = copy = copy ? copy : reopen(in, expr);
        copy->args[i] = operand;
    }
    return result;
}

const lw_expr *lw_expand_quantiles(const lw_binding *binding, const lw_expr *requirement,
                                   lw_error *err)
{
    expander in = {binding, lw_model_arena(binding->model), err};
    const lw_expr *expanded = expand(&in, requirement);
    return expanded && expanded != requirement
               ? lw_scope_check(binding->model, expanded, LW_ANY_PROPERTY, "a requirement", err)
               : expanded;
}

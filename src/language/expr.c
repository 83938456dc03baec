/* Making and walking trees. */
#include "language/expr.h"

#include "base/stack.h"
#include "language/parser/grammar.h"

/* The threshold, the number of the reward structure and the two ends of the interval. */
#define FIXED_DETAIL_PARTS 4

const char *lw_type_name(lw_type type)
{
    static const char *const names[] = {"bool", "int", "double", "path formula"};
    return names[type];
}

uint32_t lw_expr_part_count(const lw_expr *expr)
{
    const lw_details *details = expr->details;
    return expr->count + (details ? FIXED_DETAIL_PARTS + 2 * details->reward_bound_count : 0);
}

const lw_expr *lw_expr_part(const lw_expr *expr, uint32_t part)
{
    if (part < expr->count)
        return expr->args[part];
    const lw_details *details = expr->details;
    if (part == expr->count)
        return details->threshold;
    if (part == expr->count + 1)
        return details->reward_number;
    uint32_t end = part - expr->count - 2;
    const lw_interval *interval =
        end < 2 ? &details->interval : &details->reward_bounds[end / 2 - 1].interval;
    return end % 2 ? interval->high : interval->low;
}

void lw_expr_mentions(const lw_expr *expr, bool *variables, bool *constants)
{
    unsigned sought = (variables ? LW_READS_STATE : 0) | (constants ? LW_READS_CONSTANT : 0);
    if (!expr || !(expr->reads & sought))
        return;
    if (expr->op == LW_OP_VARIABLE && variables)
        variables[expr->index] = true;
    if (expr->op == LW_OP_CONSTANT && constants)
        constants[expr->index] = true;
    for (uint32_t i = 0; i < lw_expr_part_count(expr); i++)
        lw_expr_mentions(lw_expr_part(expr, i), variables, constants);
}

static bool measure(lw_expr *expr, lw_error *err)
{
    uint64_t size = 1;
    expr->depth = 1;
    expr->reads = expr->op >= LW_OP_PROBABILITY ? LW_READS_OPERATOR : 0;
    for (uint32_t i = 0; i < lw_expr_part_count(expr); i++) {
        const lw_expr *part = lw_expr_part(expr, i);
        if (!part)
            continue;
        size += part->size;
        expr->depth = MAX(expr->depth, part->depth + 1);
        expr->reads |= part->reads;
    }
    if (expr->depth > LW_MAX_DEPTH)
        return lw_unsupported(err, expr->where,
                              "with its formulas written out, this expression is nested more "
                              "than %d deep, which is the limit",
                              LW_MAX_DEPTH);
    if (size > LW_MAX_EXPANDED)
        return lw_unsupported(err, expr->where,
                              "with its formulas written out, this expression has more than %d "
                              "terms, which is the limit",
                              LW_MAX_EXPANDED);
    expr->size = (uint32_t)size;
    return true;
}

lw_expr *lw_expr_new(lw_arena *arena, lw_op op, lw_where where, uint32_t count,
                     const lw_expr *const *args, const lw_details *details, lw_error *err)
{
    lw_expr *expr = LW_ARENA_NEW(arena, lw_expr, 1);
    *expr = (lw_expr){.op = op, .where = where, .count = count, .details = details};
    if (count)
        expr->args = lw_arena_copy(arena, args, count, sizeof *args);
    if (!measure(expr, err))
        return NULL;
    lw_note_depth(lw_arena_context(arena), expr->depth);
    return lw_arena_keep_going(arena, err) ? expr : NULL;
}

lw_expr *lw_syntax_new(lw_arena *arena, lw_op op, lw_where where, uint32_t count,
                       const lw_expr *const *args, lw_error *err)
{
    return lw_expr_new(arena, op, where, count, args, NULL, err);
}

lw_expr *lw_literal_new(lw_arena *arena, lw_type type, double value, lw_where where)
{
    lw_expr *literal = LW_ARENA_NEW(arena, lw_expr, 1);
    *literal = (lw_expr){.op = LW_OP_LITERAL,
                         .type = type,
                         .where = where,
                         .value = value,
                         .depth = 1,
                         .size = 1,
                         .checked = true};
    return literal;
}

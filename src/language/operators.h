/* How each operator is written, and what it computes. */
#pragma once

#include "language/property.h"

/* From the loosest to the tightest. */
typedef enum {
    LW_BINDS_UNTIL,
    LW_BINDS_EVENTUALLY,
    LW_BINDS_IF,
    LW_BINDS_IMPLIES,
    LW_BINDS_IFF,
    LW_BINDS_OR,
    LW_BINDS_AND,
    LW_BINDS_NOT,
    LW_BINDS_EQUAL,
    LW_BINDS_LESS,
    LW_BINDS_ADD,
    LW_BINDS_MULTIPLY,
    LW_BINDS_POWER,
    LW_BINDS_NEGATE,
    LW_BINDS_ATOM,
} lw_precedence;

typedef enum {
    LW_FORM_OTHER,
    LW_FORM_PREFIX,
    LW_FORM_LEFT,  /* infix, grouped from the left */
    LW_FORM_RIGHT, /* infix, grouped from the right */
    LW_FORM_CHAIN, /* infix, with any number of operands */
    LW_FORM_CALL,
} lw_form;

typedef struct {
    const char *spelling;
    lw_form form;
    lw_precedence binding;
} lw_operator;

#define LW_OP_COUNT (LW_OP_LONG_RUN + 1)

extern const lw_operator lw_operators[LW_OP_COUNT];

/* By lw_comparator and by lw_filter. Both end with NULL. */
extern const char *const lw_comparator_names[];
extern const char *const lw_filter_names[];

/* eval.c: an operator in doubles, without the checks of lw_eval. Not for `&`, `|` and `=>`. */
double lw_apply_unary(lw_op op, double x);
double lw_apply_binary(lw_op op, double a, double b);

/* Whether an operand of a connective stands under a negation: that of `!`, or the left of `=>`. */
static inline bool lw_negates_operand(const lw_expr *expr, uint32_t operand)
{
    return expr->op == LW_OP_NOT || (expr->op == LW_OP_IMPLIES && operand == 0);
}

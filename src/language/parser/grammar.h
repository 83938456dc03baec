/* What the parts of the expression parser share. */
#pragma once

#include "language/operators.h"
#include "language/parser/parser.h"

/* The digits of a literal, and its power of ten. */
#define LW_MAX_LITERAL_LENGTH 5000
#define LW_MAX_LITERAL_EXPONENT 1000

/* parse_expr.c: an expression with no temporal operator outside brackets. */
const lw_expr *lw_parse_conditional(lw_parser *parser);

/* parse_atom.c: a literal, name, label, call, property operator or bracket. */
const lw_expr *lw_parse_atom(lw_parser *parser);

/* parse_property.c: any path formula; and P, R, S, E, A or a filter. */
const lw_expr *lw_parse_path(lw_parser *parser);
bool lw_at_property_operator(const lw_parser *parser);
const lw_expr *lw_parse_property_operator(lw_parser *parser);

/* `multi(...)`, from its first word. */
const lw_expr *lw_parse_multi(lw_parser *parser);

/* expr.c: lw_syntax_new with `details`, which are not copied. */
lw_expr *lw_expr_new(lw_arena *arena, lw_op op, lw_where where, uint32_t count,
                     const lw_expr *const *args, const lw_details *details, lw_error *err);

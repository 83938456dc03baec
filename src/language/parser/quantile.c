/* quantile(A, P>=p [ F<=A a ]), as Storm writes it. */
#include "language/parser/grammar.h"

#define EXAMPLE "quantile(A, Pmax>=0.9 [ F<=A \"goal\" ])"

bool lw_at_sought(const lw_parser *parser)
{
    return parser->sought && lw_parser_at(parser, parser->sought) &&
           !lw_parser_sees(parser, 1, "[");
}

bool lw_refuse_sought(const lw_parser *parser)
{
    return lw_unsupported(parser->err, parser->token.where,
                          "the variable of a quantile is supported only as a whole upper bound, "
                          "as in F<=%s",
                          parser->sought);
}

bool lw_parse_sought_bound(lw_parser *parser, lw_comparator comparison, lw_interval *interval)
{
    lw_parser after = *parser;
    lw_expr *variable = lw_literal_new(parser->arena, LW_TYPE_INT, 1, lw_parser_take(&after).where);
    variable->text = parser->sought;
    lw_op op;
    if ((comparison != LW_COMPARE_LESS && comparison != LW_COMPARE_AT_MOST) ||
        lw_at_infix(&after, &op))
        return lw_refuse_sought(parser);
    *parser = after;
    *interval = (lw_interval){
        .high = variable, .high_strict = comparison == LW_COMPARE_LESS, .sought = true};
    return true;
}

/* The bounds that the quantile around `syntax` seeks. */
static uint32_t count_sought(const lw_expr *syntax)
{
    if (syntax->op == LW_OP_QUANTILE)
        return 0;
    const lw_details *details = syntax->details;
    uint32_t count = details && details->interval.sought;
    for (uint32_t i = 0; details && i < details->reward_bound_count; i++)
        count += details->reward_bounds[i].interval.sought;
    for (uint32_t i = 0; i < syntax->count; i++)
        count += count_sought(syntax->args[i]);
    return count;
}

static bool check_claim(const lw_parser *parser, const lw_expr *claim, const char *variable)
{
    if (claim->op == LW_OP_REWARD)
        return lw_unsupported(parser->err, claim->where, "a quantile of R is not supported");
    if (claim->op != LW_OP_PROBABILITY || !claim->details->threshold)
        return lw_fail(parser->err, claim->where,
                       "a quantile takes one P with a threshold, as in " EXAMPLE);
    uint32_t uses = count_sought(claim);
    if (uses == 0)
        return lw_fail(parser->err, claim->where,
                       "the path must have the variable of the quantile as its bound, as in F<=%s",
                       variable);
    return (uses == 1 && lw_sought_bound(claim)) ||
           lw_unsupported(parser->err, claim->where,
                          "a quantile is supported only on a single F, G, U, W or R that has %s "
                          "as its one bound",
                          variable);
}

static bool at_variable(const lw_parser *parser)
{
    return parser->token.kind == LW_TOKEN_NAME && lw_parser_sees(parser, 1, ",");
}

static lw_extremum parse_extremum(lw_parser *parser)
{
    if (at_variable(parser))
        return LW_EXTREMUM_NONE;
    if (lw_parser_accept(parser, "min"))
        return LW_EXTREMUM_MIN;
    return lw_parser_accept(parser, "max") ? LW_EXTREMUM_MAX : LW_EXTREMUM_NONE;
}

static const char *parse_variable(lw_parser *parser, lw_details *details)
{
    details->extremum = parse_extremum(parser);
    if (!at_variable(parser)) {
        lw_parser_expected(parser, "a variable and a comma, as in " EXAMPLE);
        return NULL;
    }
    const char *variable = lw_parse_name(parser, "a variable");
    lw_parser_take(parser);
    if (parse_extremum(parser) || at_variable(parser)) {
        lw_parser_lacks(parser, "quantiles with several variables");
        return NULL;
    }
    return variable;
}

const lw_expr *lw_parse_quantile(lw_parser *parser)
{
    lw_where where = lw_parser_take(parser).where;
    lw_details *details = LW_ARENA_NEW(parser->arena, lw_details, 1);
    const char *variable = lw_parser_expect(parser, "(") ? parse_variable(parser, details) : NULL;
    if (!variable)
        return NULL;
    const char *outer = parser->sought;
    parser->sought = variable;
    const lw_expr *claim = lw_parse_conditional(parser);
    parser->sought = outer;
    return claim && lw_parser_expect(parser, ")") && check_claim(parser, claim, variable)
               ? lw_expr_new(parser->arena, LW_OP_QUANTILE, where, 1, &claim, details, parser->err)
               : NULL;
}

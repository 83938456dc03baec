/* multi(...): several objectives for one controller. */
#include <string.h>

#include "language/parser/grammar.h"

/* A threshold asks for some controller that meets it, so it decides the direction, as in Storm.
 * The objective keeps its `text`, with labels and formulas by name. */
static const lw_expr *parse_objective(lw_parser *parser)
{
    const lw_expr *syntax = lw_parse_expr(parser);
    if (!syntax)
        return NULL;
    if (syntax->op < LW_OP_PROBABILITY || syntax->op > LW_OP_STEADY) {
        lw_fail(parser->err, syntax->where,
                "an objective of multi(...) must be one P, R or S, such as P>=0.9 [ F \"goal\" ]");
        return NULL;
    }
    lw_details *details = lw_arena_copy(parser->arena, syntax->details, 1, sizeof *details);
    if (details->threshold)
        details->extremum =
            details->comparison <= LW_COMPARE_AT_MOST ? LW_EXTREMUM_MIN : LW_EXTREMUM_MAX;
    lw_expr *objective = lw_arena_copy(parser->arena, syntax, 1, sizeof *syntax);
    g_autofree char *text = lw_expr_text(syntax);
    objective->text = lw_arena_text(parser->arena, text, strlen(text));
    objective->details = details;
    return objective;
}

const lw_expr *lw_parse_multi(lw_parser *parser)
{
    lw_where where = lw_parser_take(parser).where;
    g_autoptr(GPtrArray) objectives = g_ptr_array_new();
    if (!lw_parser_expect(parser, "("))
        return NULL;
    do {
        const lw_expr *objective = parse_objective(parser);
        if (!objective)
            return NULL;
        g_ptr_array_add(objectives, (void *)objective);
    } while (lw_parser_accept(parser, ","));
    return lw_parser_expect(parser, ")")
               ? lw_expr_new(parser->arena, LW_OP_MULTI, where, objectives->len,
                             (const lw_expr *const *)objectives->pdata,
                             LW_ARENA_NEW(parser->arena, lw_details, 1), parser->err)
               : NULL;
}

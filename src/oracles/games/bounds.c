/* The meaning of a formula's bounds. */

#include <inttypes.h>

#include "language/parser/parser.h"
#include "language/scope.h"
#include "oracles/games/solve/coalition.h"

static const lw_expr *check_expression(lw_model *scope, const lw_atl_bound *bound, lw_error *err)
{
    lw_parser parser = lw_parser_start(lw_model_arena(scope), bound->text, bound->where, err);
    const lw_expr *syntax = lw_parse_expr(&parser);
    if (!syntax ||
        (parser.token.kind != LW_TOKEN_END && !lw_parser_expected(&parser, "',' or '>'")))
        return NULL;
    return lw_scope_check(scope, syntax, LW_WANT_NUMBER, "a bound", err);
}

static bool add_unknown(lw_atl *formula, lw_atl_bound *bound, lw_error *err)
{
    const lw_atl_node *node = &formula->nodes[bound->node];
    if (!node->outer || node->negated)
        return lw_unsupported(err, bound->where,
                              "the least value of '%s' is not found %s; set it with --const, or "
                              "make it an attribute of a study",
                              bound->text,
                              node->outer ? "under a negation" : "inside another coalition's goal");
    uint32_t place = 0;
    while (place < formula->unknown_count && strcmp(formula->unknowns[place], bound->text) != 0)
        place++;
    if (place == LW_MAX_RESOURCES)
        return lw_unsupported(err, bound->where, "the limit is %d names in place of bounds",
                              LW_MAX_RESOURCES);
    if (place == formula->unknown_count)
        formula->unknowns[formula->unknown_count++] = bound->text;
    bound->unknown = place;
    return true;
}

bool lw_atl_check_bounds(lw_atl *formula, lw_model *scope, bool allow_unknowns, bool *used,
                         lw_error *err)
{
    for (uint32_t i = 0; i < formula->bound_count; i++) {
        lw_atl_bound *bound = &formula->bounds[i];
        if (allow_unknowns && lw_slice_is_identifier(lw_slice_of(bound->text)) &&
            !lw_scope_find(scope, bound->text)) {
            if (!add_unknown(formula, bound, err))
                return false;
        } else if (!bound->literal && !(bound->expr = check_expression(scope, bound, err))) {
            return false;
        }
        lw_expr_mentions(bound->expr, NULL, used);
    }
    return true;
}

static bool round_down(mpq_ptr value, const lw_atl_bound *bound, uint64_t *amount, lw_error *err)
{
    if (mpq_sgn(value) < 0)
        return lw_fail(err, bound->where, "the bound '%s' is %s, but a budget cannot be negative",
                       bound->text, lw_format(lw_rational_nearest(value)).text);
    mpz_ptr whole = mpq_numref(value);
    mpz_fdiv_q(whole, whole, mpq_denref(value));
    *amount = mpz_get_ui(whole);
    return mpz_cmp_ui(whole, LW_MAX_AMOUNT) <= 0 ||
           lw_unsupported(err, bound->where, "the bound '%s' is larger than the limit of %" PRIu64,
                          bound->text, LW_MAX_AMOUNT);
}

bool lw_atl_set_amounts(lw_atl *formula, const lw_constants *constants, lw_error *err)
{
    lw_valuation at = {.constants = constants};
    lw_number value;
    lw_number_init(&value);
    bool ok = true;
    for (uint32_t i = 0; ok && i < formula->bound_count; i++) {
        const lw_atl_bound *bound = &formula->bounds[i];
        if (bound->expr)
            ok = lw_eval_exact(bound->expr, &at, &value, err) &&
                 round_down(value.value, bound, &formula->amounts[i], err);
        else
            formula->amounts[i] = bound->literal ? bound->value : LW_INFINITE_AMOUNT;
    }
    lw_number_clear(&value);
    return ok;
}

#include "checker/ltl/formula.h"

typedef struct {
    const lw_ltl_query *query;
    lw_ltl_formula *formula;
    bool co_safe; /* so far */
    bool failed;  /* then nothing more is done, and every result is subformula 0 */
    lw_error *err;
} translator;

static uint32_t translate(translator *t, const lw_expr *expr, bool negated);

static uint32_t add(translator *t, lw_ltl_subformula subformula)
{
    GArray *subformulas = t->formula->subformulas;
    if (!t->failed && subformulas->len >> LW_LTL_INDEX_BITS)
        t->failed =
            !lw_unsupported(t->err, t->query->formula->where,
                            "the path formula has more than %d operators", 1 << LW_LTL_INDEX_BITS);
    if (t->failed)
        return 0;
    g_array_append_val(subformulas, subformula);
    return subformulas->len - 1;
}

static uint32_t join(translator *t, bool conjunction, uint32_t left, uint32_t right)
{
    return add(t, (lw_ltl_subformula){
                      .op = conjunction ? LW_LTL_AND : LW_LTL_OR, .left = left, .right = right});
}

static uint32_t translate_atom(translator *t, const lw_expr *expr, bool negated)
{
    lw_set *states = g_hash_table_lookup(t->formula->atoms, expr);
    if (!states) {
        states = t->query->atom(t->query->user, expr, t->err);
        t->failed = !states;
        g_hash_table_insert(t->formula->atoms, (void *)expr, states);
    }
    return add(t, (lw_ltl_subformula){.op = LW_LTL_ATOM, .states = states, .negated = negated});
}

/* As a balanced tree, so that a long chain is not a deep recursion. */
static uint32_t translate_chain(translator *t, const lw_expr *const *args, uint32_t count,
                                bool conjunction, bool negated)
{
    if (count == 1)
        return translate(t, args[0], negated);
    uint32_t left = translate_chain(t, args, count / 2, conjunction, negated);
    uint32_t right = translate_chain(t, args + count / 2, count - count / 2, conjunction, negated);
    return join(t, conjunction, left, right);
}

/* `a` or `b`, each of which may be negated first, and then so may the whole. */
static uint32_t translate_either(translator *t, const lw_expr *expr, bool not_a, bool not_b,
                                 bool negated)
{
    uint32_t left = translate(t, expr->args[0], not_a != negated);
    uint32_t right = translate(t, expr->args[1], not_b != negated);
    return join(t, negated, left, right);
}

static uint32_t translate_temporal(translator *t, const lw_expr *expr, bool negated)
{
    lw_ltl_subformula subformula = {.range = {0, LW_NO_STEP_BOUND}};
    if (!t->query->range(t->query->user, expr, &subformula.range, t->err)) {
        t->failed = true;
        return 0;
    }
    bool until = (expr->op == LW_OP_EVENTUALLY || expr->op == LW_OP_UNTIL) != negated;
    subformula.op = until ? LW_LTL_UNTIL : LW_LTL_RELEASE;
    t->co_safe &= until || subformula.range.to != LW_NO_STEP_BOUND;
    if (expr->op == LW_OP_WEAK_UNTIL) {
        /* As in PRISM, a W b is (!a | b) R (a | b). From step 0, b R (a | b) is the same. */
        uint32_t b = translate(t, expr->args[1], negated);
        subformula.left =
            subformula.range.from ? join(t, negated, translate(t, expr->args[0], !negated), b) : b;
        subformula.right = join(t, negated, translate(t, expr->args[0], negated), b);
    } else {
        subformula.left = expr->count == 1
                              ? add(t, (lw_ltl_subformula){.op = LW_LTL_ATOM, .negated = !until})
                              : translate(t, expr->args[0], negated);
        subformula.right = translate(t, expr->args[expr->count - 1], negated);
    }
    return add(t, subformula);
}

static uint32_t translate(translator *t, const lw_expr *expr, bool negated)
{
    if (t->failed)
        return 0;
    if (expr->type != LW_TYPE_PATH)
        return translate_atom(t, expr, negated);
    switch (expr->op) {
    case LW_OP_NOT:
        return translate(t, expr->args[0], !negated);
    case LW_OP_AND:
    case LW_OP_OR:
        return translate_chain(t, expr->args, expr->count, (expr->op == LW_OP_AND) != negated,
                               negated);
    case LW_OP_IMPLIES:
        return translate_either(t, expr, true, false, negated);
    case LW_OP_IFF: {
        uint32_t forth = translate_either(t, expr, true, false, negated);
        return join(t, !negated, forth, translate_either(t, expr, false, true, negated));
    }
    case LW_OP_NEXT:
        return add(t, (lw_ltl_subformula){.op = LW_LTL_NEXT,
                                          .right = translate(t, expr->args[0], negated)});
    case LW_OP_EVENTUALLY:
    case LW_OP_ALWAYS:
    case LW_OP_UNTIL:
    case LW_OP_WEAK_UNTIL:
    case LW_OP_RELEASE:
        return translate_temporal(t, expr, negated);
    case LW_OP_CONDITIONAL:
        t->failed = !lw_unsupported(t->err, expr->where,
                                    "a condition, with ||, is supported only where a value or a "
                                    "verdict is asked for, and not a controller or a run");
        return 0;
    default:
        t->failed = !lw_unsupported(t->err, expr->where,
                                    "this operator is not supported inside a path formula");
        return 0;
    }
}

/* Sets `*co_safe` to whether the result is. */
static bool translate_root(lw_ltl_formula *formula, const lw_ltl_query *query, bool negated,
                           bool *co_safe, lw_error *err)
{
    translator t = {.query = query, .formula = formula, .co_safe = true, .err = err};
    g_array_set_size(formula->subformulas, 0);
    formula->negated = negated;
    formula->root = translate(&t, query->formula, negated);
    *co_safe = t.co_safe;
    return !t.failed;
}

/* Operands come before their operators, and the first subformula is an atom. */
static bool number_unbounded(lw_ltl_formula *formula, const lw_ltl_query *query, lw_error *err)
{
    lw_ltl_subformula limits[LW_LTL_MAX_UNBOUNDED];
    for (uint32_t i = 0; i < formula->subformulas->len; i++) {
        lw_ltl_subformula *subformula = &g_array_index(formula->subformulas, lw_ltl_subformula, i);
        lw_ltl_operators on_right = lw_ltl_subformula_at(formula, subformula->right)->inside;
        if (subformula->op >= LW_LTL_UNTIL && subformula->range.to == LW_NO_STEP_BOUND) {
            if (formula->unbounded_count == LW_LTL_MAX_UNBOUNDED)
                return lw_unsupported(err, query->formula->where,
                                      "a formula that is neither safe nor co-safe may have at most "
                                      "%d temporal operators without a bound",
                                      LW_LTL_MAX_UNBOUNDED);
            subformula->self = 1U << formula->unbounded_count;
            formula->untils |= subformula->op == LW_LTL_UNTIL ? subformula->self : 0;
            limits[formula->unbounded_count++] =
                (lw_ltl_subformula){subformula->op, .right = subformula->right,
                                    .range = {0, LW_NO_STEP_BOUND}, .inside = on_right};
        }
        subformula->inside =
            subformula->self | on_right | lw_ltl_subformula_at(formula, subformula->left)->inside;
    }
    translator t = {.query = query, .formula = formula, .err = err};
    uint32_t truth = add(&t, (lw_ltl_subformula){.op = LW_LTL_ATOM});
    uint32_t falsity = add(&t, (lw_ltl_subformula){.op = LW_LTL_ATOM, .negated = true});
    formula->first_limit = formula->subformulas->len;
    for (uint32_t i = 0; i < formula->unbounded_count; i++) {
        limits[i].left = limits[i].op == LW_LTL_UNTIL ? truth : falsity;
        add(&t, limits[i]);
    }
    return !t.failed;
}

bool lw_ltl_formula_init(lw_ltl_formula *formula, const lw_ltl_query *query, lw_error *err)
{
    *formula = (lw_ltl_formula){.subformulas = g_array_new(false, false, sizeof(lw_ltl_subformula)),
                                .atoms = g_hash_table_new_full(NULL, NULL, NULL, lw_free)};
    bool co_safe;
    for (int negated = 0; negated < 2; negated++) {
        if (!translate_root(formula, query, negated, &co_safe, err))
            return false;
        if (co_safe)
            return true;
        if (query->for_reward)
            return lw_fail(err, query->formula->where,
                           "a reward needs a co-safe formula, one that is fulfilled after finitely "
                           "many steps, but this one has a G, W or R without a bound");
    }
    if (query->must_settle)
        return lw_unsupported(err, query->formula->where,
                              "LTL that is neither safe nor co-safe is not supported %s: this "
                              "formula mixes an unbounded F or U with an unbounded G, W or R",
                              query->must_settle);
    return translate_root(formula, query, query->direction == LW_MINIMIZE, &co_safe, err) &&
           number_unbounded(formula, query, err);
}

void lw_ltl_formula_clear(lw_ltl_formula *formula)
{
    g_array_unref(formula->subformulas);
    g_hash_table_unref(formula->atoms);
}

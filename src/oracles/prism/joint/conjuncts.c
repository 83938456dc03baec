#include "oracles/prism/joint/conjuncts.h"

#include "language/scope.h"
#include "oracles/prism/study.h"
#include "solvers/multi.h"

typedef struct {
    lw_prism_study *prism;
    lw_arena *arena;
    uint32_t requirement;
    GArray *found;
    lw_error *err;
} splitter;

static const lw_expr *check(const splitter *in, const lw_expr *syntax)
{
    return lw_scope_check(in->prism->model, syntax, LW_ANY_PROPERTY, "a requirement", in->err);
}

static lw_expr *new_expr(const splitter *in, lw_op op, const lw_expr *operand)
{
    lw_expr expr = {.op = op,
                    .where = operand->where,
                    .count = 1,
                    .args = lw_arena_copy(in->arena, &operand, 1, sizeof(const lw_expr *))};
    return lw_arena_copy(in->arena, &expr, 1, sizeof expr);
}

/* Whether each run that gives the path this truth has a finite prefix that shows it. */
static bool is_shown_by_prefix(const lw_expr *path, bool truth)
{
    if (path->type != LW_TYPE_PATH || path->op < LW_OP_NEXT)
        return false;
    for (uint32_t i = 0; i < path->count; i++)
        if (path->args[i]->type == LW_TYPE_PATH)
            return false;
    return path->op == LW_OP_NEXT || path->details->interval.high ||
           truth == (path->op == LW_OP_EVENTUALLY || path->op == LW_OP_UNTIL);
}

/* A finite prefix has a positive probability. So `E [ F a ]` is then `Pmax>0 [ F a ]`, and
 * `!A [ G a ]` is `Pmin<1 [ G a ]`. NULL for anything else. */
static const lw_expr *as_probability(const splitter *in, const lw_expr *expr, bool negated)
{
    if (expr->op != (negated ? LW_OP_FORALL : LW_OP_EXISTS) ||
        in->prism->model->kind != LW_MODEL_MDP || !is_shown_by_prefix(expr->args[0], !negated))
        return NULL;
    lw_expr threshold = {.op = LW_OP_LITERAL,
                         .type = LW_TYPE_INT,
                         .where = expr->where,
                         .text = negated ? "1" : "0",
                         .value = negated,
                         .depth = 1,
                         .size = 1,
                         .checked = true};
    lw_details details = {.comparison = negated ? LW_COMPARE_LESS : LW_COMPARE_GREATER,
                          .extremum = negated ? LW_EXTREMUM_MIN : LW_EXTREMUM_MAX,
                          .threshold = lw_arena_copy(in->arena, &threshold, 1, sizeof threshold)};
    lw_expr *result = new_expr(in, LW_OP_PROBABILITY, expr->args[0]);
    result->where = expr->where;
    result->details = lw_arena_copy(in->arena, &details, 1, sizeof details);
    return result;
}

static bool refuse(const splitter *in, const lw_expr *query)
{
    const lw_requirement_syntax *written = &in->prism->study->syntax->requirements[in->requirement];
    g_autofree char *text = lw_expr_text(query);
    lw_unsupported(in->err, written->property.where,
                   "in '%s', %.150s must share its controller with another operator", written->name,
                   text);
    return lw_error_append(in->err,
                           ". That needs a P, R or S with a threshold, on its own or joined by "
                           "'&'; write it so, or let it hold for every controller");
}

static bool add_conjunct(const splitter *in, const lw_expr *expr, bool negated)
{
    const lw_expr *probability = as_probability(in, expr, negated);
    if (probability || negated)
        expr = check(in, probability ? probability : new_expr(in, LW_OP_NOT, expr));
    const lw_expr *normal = expr ? lw_normalise_threshold(in->arena, expr) : NULL;
    if (!normal || (normal != expr && !(normal = check(in, normal))))
        return false;
    const lw_expr *query = lw_first_existential(in->prism->binding, normal);
    if (query && (query != normal || !lw_is_quantitative(query)))
        return refuse(in, query);
    lw_conjunct conjunct = {in->requirement, normal, query != NULL};
    g_array_append_val(in->found, conjunct);
    in->prism->conjuncts.joint_count += conjunct.joint;
    return in->prism->conjuncts.joint_count <= LW_MOST_OBJECTIVES ||
           lw_unsupported(in->err, normal->where,
                          "one controller can be found for at most %d operators, and this is one "
                          "more",
                          LW_MOST_OBJECTIVES);
}

static bool split(const splitter *in, const lw_expr *expr, bool negated)
{
    bool conjunction =
        expr->op == LW_OP_NOT ||
        (negated ? expr->op == LW_OP_OR || expr->op == LW_OP_IMPLIES : expr->op == LW_OP_AND);
    if (!conjunction || !(expr->reads & LW_READS_OPERATOR))
        return add_conjunct(in, expr, negated);
    for (uint32_t i = 0; i < expr->count; i++) {
        bool flips = expr->op == LW_OP_NOT || (expr->op == LW_OP_IMPLIES && i == 0);
        if (!split(in, expr->args[i], negated != flips))
            return false;
    }
    return true;
}

bool lw_split_requirements(lw_prism_study *prism, lw_error *err)
{
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(lw_conjunct));
    splitter in = {prism, lw_model_arena(prism->model), 0, found, err};
    for (; in.requirement < prism->study->syntax->requirement_count; in.requirement++) {
        lw_conjunct whole = {in.requirement, prism->requirements[in.requirement], false};
        if (!prism->atoms.joint || !lw_first_existential(prism->binding, whole.expr))
            g_array_append_val(found, whole);
        else if (!split(&in, whole.expr, false))
            return false;
    }
    prism->conjuncts.count = found->len;
    prism->conjuncts.items = lw_arena_array(prism->study->arena, found);
    return true;
}

bool lw_requirement_is_joint(const lw_conjuncts *conjuncts, uint32_t requirement)
{
    for (uint32_t i = 0; i < conjuncts->count; i++)
        if (conjuncts->items[i].joint && conjuncts->items[i].requirement == requirement)
            return true;
    return false;
}

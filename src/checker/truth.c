/* Boolean expressions, in three-valued logic. */
#include "checker/dispatch.h"
#include "checker/filter.h"
#include "solvers/rows.h"

bool lw_truth_init(lw_truth *truth, const lw_eval_context *eval, lw_error *err)
{
    truth->sure = lw_set_new(eval->context, eval->size, err);
    truth->possible = truth->sure ? lw_set_new(eval->context, eval->size, err) : NULL;
    return truth->possible != NULL;
}

void lw_truth_clear(lw_truth *truth)
{
    if (truth->possible != truth->sure)
        lw_free(truth->possible);
    lw_free(truth->sure);
    *truth = (lw_truth){0};
}

void lw_truth_record(lw_truth *truth, size_t state, lw_verdict verdict)
{
    if (verdict == LW_HOLDS)
        lw_set_add(truth->sure, state);
    if (verdict == LW_FAILS)
        lw_set_remove(truth->possible, state);
    else
        lw_set_add(truth->possible, state);
}

lw_verdict lw_truth_at(const lw_truth *truth, size_t state)
{
    if (lw_set_has(truth->sure, state))
        return LW_HOLDS;
    return lw_set_has(truth->possible, state) ? LW_UNDECIDED : LW_FAILS;
}

lw_verdict lw_truth_in_all(const lw_truth *truth, const lw_set *states, size_t size)
{
    if (lw_set_is_subset(states, truth->sure, size))
        return LW_HOLDS;
    return lw_set_is_subset(states, truth->possible, size) ? LW_UNDECIDED : LW_FAILS;
}

static void negate(lw_truth *truth, const lw_set *among, size_t size)
{
    for (size_t i = 0; i < lw_set_words(size); i++) {
        lw_set sure = truth->sure[i];
        truth->sure[i] = among[i] & ~truth->possible[i];
        truth->possible[i] = among[i] & ~sure;
    }
}

static bool truth_of_plain(const lw_eval_context *eval, const lw_expr *expr, const lw_set *among,
                           lw_truth *truth, lw_error *err)
{
    truth->sure = lw_space_select(eval->space, eval->constants, expr, among, err);
    truth->possible = truth->sure ? lw_set_copy(eval->context, truth->sure, eval->size, err) : NULL;
    return truth->possible != NULL;
}

/* `&`, `|` and `=>` as a conjunction of operands, some negated. Each is evaluated only where those
 * before it leave the result open. */
static bool truth_of_connective(const lw_eval_context *eval, const lw_expr *expr,
                                const lw_set *among, lw_truth *truth, lw_error *err)
{
    if (!lw_truth_init(truth, eval, err))
        return false;
    lw_set_unite(truth->sure, among, eval->size);
    lw_set_unite(truth->possible, among, eval->size);
    for (uint32_t i = 0; i < expr->count; i++) {
        LW_AUTO_TRUTH lw_truth operand = {0};
        if (!lw_truth_of(eval, expr->args[i], truth->possible, &operand, err))
            return false;
        if (expr->op == LW_OP_OR || (expr->op == LW_OP_IMPLIES && i == 1))
            negate(&operand, truth->possible, eval->size);
        lw_set_intersect(truth->sure, operand.sure, eval->size);
        lw_set_intersect(truth->possible, operand.possible, eval->size);
    }
    if (expr->op != LW_OP_AND)
        negate(truth, among, eval->size);
    return true;
}

static bool truth_of_equivalence(const lw_eval_context *eval, const lw_expr *expr,
                                 const lw_set *among, lw_truth *truth, lw_error *err)
{
    LW_AUTO_TRUTH lw_truth other = {0};
    if (!lw_truth_of(eval, expr->args[0], among, truth, err) ||
        !lw_truth_of(eval, expr->args[1], among, &other, err))
        return false;
    for (size_t i = 0; i < lw_set_words(eval->size); i++) {
        lw_set open = (truth->sure[i] ^ truth->possible[i]) | (other.sure[i] ^ other.possible[i]);
        truth->sure[i] = among[i] & ~open & ~(truth->sure[i] ^ other.sure[i]);
        truth->possible[i] = truth->sure[i] | open;
    }
    if (expr->op == LW_OP_UNEQUAL)
        negate(truth, among, eval->size);
    return true;
}

static bool truth_of_choice(const lw_eval_context *eval, const lw_expr *expr, const lw_set *among,
                            lw_truth *truth, lw_error *err)
{
    LW_AUTO_TRUTH lw_truth condition = {0}, otherwise = {0};
    if (!lw_truth_of(eval, expr->args[0], among, &condition, err) ||
        !lw_truth_of(eval, expr->args[1], condition.possible, truth, err))
        return false;
    negate(&condition, among, eval->size);
    if (!lw_truth_of(eval, expr->args[2], condition.possible, &otherwise, err))
        return false;
    for (size_t i = 0; i < lw_set_words(eval->size); i++) {
        truth->sure[i] = (truth->sure[i] & (~condition.possible[i] | otherwise.sure[i])) |
                         (otherwise.sure[i] & condition.sure[i]);
        truth->possible[i] |= otherwise.possible[i];
    }
    return true;
}

bool lw_threshold_of(const lw_eval_context *eval, const lw_expr *expr, lw_value *threshold,
                     lw_error *err)
{
    lw_number number;
    lw_number_init(&number);
    bool ok = lw_threshold_eval(expr, eval->constants, &number, err);
    if (ok)
        lw_value_set_exact(threshold, number.value, number.irrational);
    lw_number_clear(&number);
    return ok;
}

/* The two sides of a relation; or the value of an operator, and its threshold alone. */
static bool evaluate_sides(const lw_eval_context *eval, const lw_expr *expr, const lw_set *among,
                           lw_effort_level effort, lw_column sides[2], lw_error *err)
{
    if (!expr->details)
        return lw_values_of(eval, expr->args[0], among, effort, &sides[0], err) &&
               lw_values_of(eval, expr->args[1], among, effort, &sides[1], err);
    if (!lw_column_init(&sides[1], eval->context, 1, err) ||
        !lw_threshold_of(eval, expr, sides[1].items, err))
        return false;
    lw_dispatch_options demand = {.effort = effort};
    if (effort == LW_EFFORT_NORMAL) {
        demand.stop = LW_STOP_EACH;
        demand.threshold = lw_value_estimate(sides[1].items);
        bool may_vary = eval->of_study && expr->details->threshold->reads & LW_READS_CONSTANT;
        if (may_vary && demand.threshold != 0 && demand.threshold != 1)
            return lw_values_for_any_threshold(eval, expr, among, &sides[0], err);
    }
    return lw_solve_operator(eval, expr, NULL, among, &demand, &sides[0], err);
}

/* Records the states of `open` that this effort decides, and takes them out of it. */
static bool compare_once(const lw_eval_context *eval, const lw_expr *expr, lw_effort_level effort,
                         lw_set *open, lw_truth *truth, lw_error *err)
{
    unsigned satisfying = expr->details ? lw_comparator_orders(expr->details->comparison)
                                        : lw_relation_orders(expr->op);
    lw_column sides[2] = {0};
    bool ok = evaluate_sides(eval, expr, open, effort, sides, err);
    size_t at = 0;
    LW_SET_FOREACH (state, open, ok ? eval->size : 0) {
        unsigned order =
            lw_value_order(&sides[0].items[at], &sides[1].items[expr->details ? 0 : at]);
        lw_verdict verdict = lw_order_verdict(order, satisfying);
        lw_truth_record(truth, state, verdict);
        if (verdict != LW_UNDECIDED)
            lw_set_remove(open, state);
        at++;
    }
    lw_column_clear(&sides[0]);
    lw_column_clear(&sides[1]);
    return ok;
}

static bool truth_of_comparison(const lw_eval_context *eval, const lw_expr *expr,
                                const lw_set *among, lw_truth *truth, lw_error *err)
{
    LW_AUTO lw_set *open = lw_set_copy(eval->context, among, eval->size, err);
    if (!open || !lw_truth_init(truth, eval, err))
        return false;
    for (lw_effort_level effort = LW_EFFORT_NORMAL;
         effort <= LW_EFFORT_EXACT && !lw_set_is_empty(open, eval->size); effort++)
        if (!compare_once(eval, expr, effort, open, truth, err))
            return false;
    return true;
}

static bool truth_of_operation(const lw_eval_context *eval, const lw_expr *expr,
                               const lw_set *among, lw_truth *truth, lw_error *err)
{
    if (!lw_keep_going(eval->context, err))
        return false;
    switch (expr->op) {
    case LW_OP_NOT:
        if (!lw_truth_of(eval, expr->args[0], among, truth, err))
            return false;
        negate(truth, among, eval->size);
        return true;
    case LW_OP_AND:
    case LW_OP_OR:
    case LW_OP_IMPLIES:
        return truth_of_connective(eval, expr, among, truth, err);
    case LW_OP_IF:
        return truth_of_choice(eval, expr, among, truth, err);
    case LW_OP_EXISTS:
    case LW_OP_FORALL:
        return lw_decide_quantifier(eval, expr, NULL, among, truth, err);
    case LW_OP_FILTER:
        return lw_filter_truth(eval, expr, among, truth, err);
    default:
        return !expr->details && expr->args[0]->type == LW_TYPE_BOOL
                   ? truth_of_equivalence(eval, expr, among, truth, err)
                   : truth_of_comparison(eval, expr, among, truth, err);
    }
}

static void free_truth(void *truth)
{
    lw_truth_clear(truth);
    g_free(truth);
}

static bool copy_truth(const lw_eval_context *eval, const lw_truth *from, lw_truth *to,
                       lw_error *err)
{
    to->sure = lw_set_copy(eval->context, from->sure, eval->size, err);
    to->possible = to->sure ? lw_set_copy(eval->context, from->possible, eval->size, err) : NULL;
    return to->possible != NULL;
}

static bool truth_of_named(const lw_eval_context *eval, const lw_expr *expr, const lw_set *among,
                           lw_truth *truth, lw_error *err)
{
    g_auto(lw_key) key = lw_expr_key_among(eval, 'n', expr, among);
    const lw_truth *known = lw_lookup_result(eval, &key);
    if (!known) {
        lw_truth *found = g_new0(lw_truth, 1);
        if (!truth_of_operation(eval, expr, among, found, err)) {
            free_truth(found);
            return false;
        }
        known = lw_store_result(eval, &key, found, free_truth, 2 * lw_set_bytes(eval->size));
    }
    return copy_truth(eval, known, truth, err);
}

bool lw_truth_of(const lw_eval_context *eval, const lw_expr *expr, const lw_set *among,
                 lw_truth *truth, lw_error *err)
{
    if (lw_set_is_empty(among, eval->size))
        return lw_truth_init(truth, eval, err);
    if (!(expr->reads & LW_READS_OPERATOR))
        return truth_of_plain(eval, expr, among, truth, err);
    return (expr->named ? truth_of_named : truth_of_operation)(eval, expr, among, truth, err);
}

static bool evaluate_everywhere(const lw_eval_context *eval, const lw_expr *expr, lw_truth *truth,
                                lw_error *err)
{
    if (!(expr->reads & LW_READS_OPERATOR)) {
        truth->sure = lw_space_select(eval->space, eval->constants, expr, NULL, err);
        truth->possible = truth->sure;
        return truth->sure != NULL;
    }
    LW_AUTO lw_set *all = lw_set_copy_or_all(eval->context, NULL, eval->size, err);
    if (!all || !lw_truth_of(eval, expr, all, truth, err))
        return false;
    if (lw_set_equal(truth->sure, truth->possible, eval->size)) {
        lw_free(truth->possible);
        truth->possible = truth->sure;
    }
    return true;
}

const lw_truth *lw_truth_everywhere(const lw_eval_context *eval, const lw_expr *expr, lw_error *err)
{
    g_auto(lw_key) key = lw_key_new('t');
    lw_expr_key(eval, &key, expr);
    const lw_truth *known = lw_lookup_result(eval, &key);
    if (known)
        return known;
    lw_truth *truth = g_new0(lw_truth, 1);
    if (evaluate_everywhere(eval, expr, truth, err))
        return lw_store_result(eval, &key, truth, free_truth, lw_set_bytes(eval->size));
    free_truth(truth);
    return NULL;
}

const lw_set *lw_states_where(const lw_eval_context *eval, const lw_expr *expr, lw_error *err)
{
    const lw_truth *truth = lw_truth_everywhere(eval, expr, err);
    if (!truth || truth->sure == truth->possible)
        return truth ? truth->sure : NULL;
    size_t state = 0;
    while (lw_truth_at(truth, state) != LW_UNDECIDED)
        state++;
    g_autofree char *example = lw_space_describe(eval->space, state);
    lw_unsupported(err, expr->where,
                   "this condition can't be decided in the state %s: a value is too close to its "
                   "threshold, and the tie can't be settled exactly",
                   example);
    return NULL;
}

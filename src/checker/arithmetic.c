/* Arithmetic on values. Each operator is monotone in each operand between its poles, so the
 * language's own evaluator at the corners of the bounds, rounded outwards, gives sound bounds. */
#include "checker/value.h"

/* What `pow` and a quotient of two `log`s may be off by, in units of the last place. */
#define LIBRARY_ULPS 4

/* An operator on two literals, for lw_eval and lw_eval_exact. */
typedef struct {
    lw_expr root, operands[2];
    const lw_expr *args[2];
} operation;

static void operation_init(operation *made, lw_op op, lw_type type, lw_where where, uint32_t count)
{
    for (uint32_t i = 0; i < 2; i++) {
        made->operands[i] = (lw_expr){.op = LW_OP_LITERAL, .type = type, .checked = true};
        made->args[i] = &made->operands[i];
    }
    made->root = (lw_expr){.op = op,
                           .type = type,
                           .where = where,
                           .count = count,
                           .args = made->args,
                           .checked = true};
}

static bool is_point(lw_bounds bounds)
{
    return !(bounds.lower < bounds.upper);
}

static bool spans(lw_bounds bounds, double x)
{
    return !is_point(bounds) && bounds.lower <= x && x <= bounds.upper;
}

static bool is_sum_exact(double x, double y, double sum)
{
    return sum - x == y && sum - y == x;
}

static bool is_product_exact(double x, double y, double product)
{
    /* Near underflow the residue itself may round to 0. */
    return fabs(product) > 0x1p-900 && fma(x, y, -product) == 0;
}

static int rounding_ulps(lw_op op, double x, double y, double result)
{
    if (isinf(x) || isinf(y))
        return 0;
    switch (op) {
    case LW_OP_ADD:
        return !is_sum_exact(x, y, result);
    case LW_OP_SUBTRACT:
        return !is_sum_exact(x, -y, result);
    case LW_OP_MULTIPLY:
        return x != 0 && y != 0 && !is_product_exact(x, y, result);
    case LW_OP_DIVIDE:
        return x != 0 && y != 0 && !is_product_exact(result, y, x);
    case LW_OP_POWER:
    case LW_OP_LOG:
        return x == 0 || x == 1 ? 0 : LIBRARY_ULPS;
    default:
        return 0;
    }
}

static bool corners_suffice(lw_op op, lw_bounds x, lw_bounds y)
{
    switch (op) {
    case LW_OP_DIVIDE:
        return !spans(y, 0);
    case LW_OP_POWER:
        return x.lower >= 0 || (is_point(y) && !spans(x, 0));
    case LW_OP_LOG:
        return !spans(y, 1);
    case LW_OP_MOD:
        return false;
    default:
        return true;
    }
}

static bool apply_to_bounds(operation *call, lw_bounds x, lw_bounds y, lw_bounds *result,
                            lw_error *err)
{
    bool points = is_point(x) && is_point(y);
    *result = LW_ANY_NUMBER;
    if (!points && !corners_suffice(call->root.op, x, y))
        return true;
    lw_bounds hull = {INFINITY, -INFINITY};
    for (int corner = 0; corner < (points ? 1 : 4); corner++) {
        double a = call->operands[0].value = corner & 1 ? x.upper : x.lower;
        double b = call->operands[1].value = corner & 2 ? y.upper : y.lower;
        double value;
        if (!lw_eval(&call->root, &(lw_valuation){0}, &value, err))
            return false;
        if (isnan(value)) {
            if (points || isnan(a) || isnan(b))
                *result = (lw_bounds){NAN, NAN};
            return true;
        }
        lw_bounds around = {value, value};
        int ulps = call->root.type == LW_TYPE_INT ? 0 : rounding_ulps(call->root.op, a, b, value);
        for (; ulps > 0; ulps--)
            around =
                (lw_bounds){nextafter(around.lower, -INFINITY), nextafter(around.upper, INFINITY)};
        hull = (lw_bounds){fmin(hull.lower, around.lower), fmax(hull.upper, around.upper)};
    }
    *result = hull;
    return true;
}

/* Fails where rationals have no answer, as for 1/0, and leaves that to the bounds. */
static bool apply_exactly(operation *call, lw_value *left, const lw_value *right)
{
    call->operands[0].exact = left->exact;
    call->operands[1].exact = right ? right->exact : NULL;
    lw_number result;
    lw_error ignored;
    lw_number_init(&result);
    bool ok = lw_eval_exact(&call->root, &(lw_valuation){0}, &result, &ignored);
    /* Irrational operands that cancel leave nothing but their rounding. */
    ok = ok &&
         !(result.irrational && (call->root.op == LW_OP_ADD || call->root.op == LW_OP_SUBTRACT) &&
           fabs(mpq_get_d(result.value)) <= 0x1p-64 * fabs(left->bounds.upper));
    if (ok)
        lw_value_set_exact(left, result.value, result.irrational);
    lw_number_clear(&result);
    return ok;
}

static void take_extreme(lw_op op, lw_value *left, const lw_value *right)
{
    unsigned order = lw_value_order(left, right);
    unsigned left_wins = LW_MAY_BE_EQUAL | (op == LW_OP_MIN ? LW_MAY_BE_LESS : LW_MAY_BE_GREATER);
    if (order == LW_MAY_BE_NAN) {
        lw_value_set_bounds(left, (lw_bounds){NAN, NAN});
    } else if (!(order & left_wins & ~LW_MAY_BE_EQUAL) && order != LW_MAY_BE_EQUAL) {
        lw_value_copy(left, right);
    } else if (order & ~left_wins) {
        double (*pick)(double, double) = op == LW_OP_MIN ? fmin : fmax;
        bool exact_at_ends = left->exact_at_ends && right->exact_at_ends;
        lw_value_set_bounds(left, (lw_bounds){pick(left->bounds.lower, right->bounds.lower),
                                              pick(left->bounds.upper, right->bounds.upper)});
        left->exact_at_ends = exact_at_ends;
    }
}

bool lw_value_apply(lw_op op, bool whole, lw_where where, lw_value *left, const lw_value *right,
                    lw_error *err)
{
    if (op == LW_OP_MIN || op == LW_OP_MAX) {
        if (right)
            take_extreme(op, left, right);
        return true;
    }
    lw_bounds x = left->bounds, y = right ? right->bounds : (lw_bounds){0};
    bool exact = left->exact && (!right || right->exact);
    bool rounds = op == LW_OP_FLOOR || op == LW_OP_CEIL || op == LW_OP_ROUND;
    /* A rational rounds as the double next to it does, on the side where the step lies. */
    if (rounds && exact && !left->exact->irrational)
        x.lower = x.upper = op == LW_OP_CEIL ? x.upper : x.lower;
    operation call;
    operation_init(&call, op, whole && is_point(x) && is_point(y) ? LW_TYPE_INT : LW_TYPE_DOUBLE,
                   where, right ? 2 : 1);
    if (exact && !whole && apply_exactly(&call, left, right))
        return true;
    lw_bounds result;
    if (!apply_to_bounds(&call, x, y, &result, err))
        return false;
    lw_value_set_bounds(left, result);
    if (exact)
        lw_value_make_exact(left);
    return true;
}

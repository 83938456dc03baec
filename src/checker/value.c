#include "checker/value.h"

#include <glib.h>

/* Irrational numbers are good to 256 bits, of which a solve may lose many. Two that agree in this
 * many cannot be told apart. */
#define TRUSTED_BITS 128
/* The solvers promise no relative precision below this. */
#define NEGLIGIBLE 1e-250
/* The greatest power of ten that is a double. */
#define MAX_EXACT_DECIMALS 22
/* A little finer than is promised, which leaves room for the rounding of a mean. */
#define NORMAL_PRECISION (0.99 * LW_DEFAULT_PRECISION)
#define FINE_PRECISION 1e-12

double lw_effort_precision(lw_effort_level effort)
{
    return effort == LW_EFFORT_NORMAL ? NORMAL_PRECISION : FINE_PRECISION;
}

void lw_value_clear(lw_value *value)
{
    if (value->exact)
        lw_number_clear(value->exact);
    g_clear_pointer(&value->exact, g_free);
}

void lw_value_free(void *value)
{
    lw_value_clear(value);
    g_free(value);
}

void lw_value_set_bounds(lw_value *value, lw_bounds bounds)
{
    lw_value_clear(value);
    *value = (lw_value){.bounds = bounds};
}

static void set_number(lw_value *value, mpq_srcptr number, bool irrational)
{
    if (!value->exact) {
        value->exact = g_new(lw_number, 1);
        lw_number_init(value->exact);
    }
    mpq_set(value->exact->value, number);
    value->exact->irrational = irrational;
}

void lw_value_copy(lw_value *value, const lw_value *from)
{
    lw_value_set_bounds(value, from->bounds);
    value->exact_at_ends = from->exact_at_ends;
    if (from->exact)
        set_number(value, from->exact->value, from->exact->irrational);
}

void lw_value_set_exact(lw_value *value, mpq_srcptr number, bool irrational)
{
    lw_bounds bounds = {lw_rational_below(number), lw_rational_above(number)};
    if (irrational)
        bounds = (lw_bounds){nextafter(bounds.lower, -INFINITY), nextafter(bounds.upper, INFINITY)};
    set_number(value, number, irrational);
    value->bounds = bounds;
    value->exact_at_ends = false;
}

void lw_value_make_exact(lw_value *value)
{
    if (value->exact || value->bounds.lower != value->bounds.upper || isinf(value->bounds.lower))
        return;
    mpq_t number;
    mpq_init(number);
    mpq_set_d(number, value->bounds.lower);
    set_number(value, number, false);
    mpq_clear(number);
}

static bool indistinguishable(mpq_srcptr a, mpq_srcptr b)
{
    mpq_t gap, size;
    mpq_inits(gap, size, NULL);
    mpq_sub(gap, a, b);
    mpq_abs(gap, gap);
    mpq_mul_2exp(gap, gap, TRUSTED_BITS);
    mpq_abs(size, a);
    bool close = mpq_cmp(gap, size) <= 0;
    mpq_clears(gap, size, NULL);
    return close;
}

static unsigned exact_order(const lw_number *a, const lw_number *b)
{
    if ((a->irrational || b->irrational) && indistinguishable(a->value, b->value))
        return LW_MAY_BE_LESS | LW_MAY_BE_EQUAL | LW_MAY_BE_GREATER;
    int order = mpq_cmp(a->value, b->value);
    if (order == 0)
        return LW_MAY_BE_EQUAL;
    return order < 0 ? LW_MAY_BE_LESS : LW_MAY_BE_GREATER;
}

static bool is_strictly_fractional(const lw_value *value)
{
    return value->exact_at_ends && value->bounds.lower != value->bounds.upper;
}

unsigned lw_value_order(const lw_value *a, const lw_value *b)
{
    lw_bounds x = a->bounds, y = b->bounds;
    if (isnan(x.lower) || isnan(y.lower))
        return LW_MAY_BE_NAN;
    if (x.upper < y.lower || (is_strictly_fractional(a) && y.lower >= 1) ||
        (is_strictly_fractional(b) && x.upper <= 0))
        return LW_MAY_BE_LESS;
    if (x.lower > y.upper || (is_strictly_fractional(a) && y.upper <= 0) ||
        (is_strictly_fractional(b) && x.lower >= 1))
        return LW_MAY_BE_GREATER;
    if (a->exact && b->exact)
        return exact_order(a->exact, b->exact);
    return LW_MAY_BE_EQUAL | (x.lower < y.upper ? LW_MAY_BE_LESS : 0) |
           (x.upper > y.lower ? LW_MAY_BE_GREATER : 0);
}

unsigned lw_comparator_orders(lw_comparator comparison)
{
    static const lw_op relations[] = {[LW_COMPARE_LESS] = LW_OP_LESS,
                                      [LW_COMPARE_AT_MOST] = LW_OP_AT_MOST,
                                      [LW_COMPARE_GREATER] = LW_OP_GREATER,
                                      [LW_COMPARE_AT_LEAST] = LW_OP_AT_LEAST};
    return lw_relation_orders(relations[comparison]);
}

unsigned lw_relation_orders(lw_op op)
{
    switch (op) {
    case LW_OP_LESS:
        return LW_MAY_BE_LESS;
    case LW_OP_AT_MOST:
        return LW_MAY_BE_LESS | LW_MAY_BE_EQUAL;
    case LW_OP_GREATER:
        return LW_MAY_BE_GREATER;
    case LW_OP_AT_LEAST:
        return LW_MAY_BE_GREATER | LW_MAY_BE_EQUAL;
    case LW_OP_UNEQUAL:
        return LW_MAY_BE_LESS | LW_MAY_BE_GREATER | LW_MAY_BE_NAN;
    default:
        return LW_MAY_BE_EQUAL;
    }
}

bool lw_bounds_precise(lw_bounds bounds)
{
    lw_bounds mirrored = {-bounds.upper, -bounds.lower};
    return fmax(fabs(bounds.lower), fabs(bounds.upper)) < NEGLIGIBLE ||
           lw_bounds_within(bounds.upper < 0 ? mirrored : bounds, LW_DEFAULT_PRECISION);
}

double lw_value_estimate(const lw_value *value)
{
    lw_bounds bounds = value->bounds;
    if (value->exact)
        return lw_rational_nearest(value->exact->value);
    if (bounds.lower == bounds.upper || isinf(bounds.upper))
        return bounds.lower;
    /* It has underflowed, and may be far below the middle. */
    if (bounds.lower <= 0 && bounds.upper >= 0 && lw_bounds_precise(bounds))
        return 0;
    double width = bounds.upper - bounds.lower, middle = bounds.lower + width / 2;
    /* Digits finer than the width say nothing, and would show 0.5 as 0.49999999999999994. */
    double scale = 1;
    for (int decimals = 0; decimals <= MAX_EXACT_DECIMALS; decimals++, scale *= 10) {
        if (10 * scale * width <= 1)
            continue;
        double rounded = round(middle * scale) / scale;
        if (fabs(rounded - middle) <= width / 4)
            return rounded;
    }
    return middle;
}

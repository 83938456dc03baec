#include "language/enclosure.h"

/* Below this, the error of a product or a quotient may itself be rounded. */
#define TINY 0x1p-900

lw_enclosure lw_enclosure_of(double value, const lw_number *exact)
{
    if (!isfinite(value))
        return LW_UNENCLOSED;
    if (!exact)
        return (lw_enclosure){value, value};
    lw_enclosure range = {fmin(value, lw_rational_below(exact->value)),
                          fmax(value, lw_rational_above(exact->value))};
    if (exact->irrational)
        return (lw_enclosure){nextafter(range.low, -INFINITY), nextafter(range.high, INFINITY)};
    return range;
}

lw_enclosure lw_enclosure_join(lw_enclosure a, lw_enclosure b)
{
    return (lw_enclosure){fmin(a.low, b.low), fmax(a.high, b.high)};
}

lw_enclosure lw_enclosure_map(lw_op op, lw_enclosure a)
{
    if (op == LW_OP_NEGATE)
        return (lw_enclosure){-a.high, -a.low};
    return op == LW_OP_MIN || op == LW_OP_MAX ? a : (lw_enclosure){floor(a.low), ceil(a.high)};
}

/* `error` has the sign of the exact result minus the rounded one, or is NaN if that is unknown. */
static lw_enclosure around(double rounded, double error)
{
    if (isnan(rounded))
        return LW_UNENCLOSED;
    return (lw_enclosure){error >= 0 ? rounded : nextafter(rounded, -INFINITY),
                          error <= 0 ? rounded : nextafter(rounded, INFINITY)};
}

static lw_enclosure add(double a, double b)
{
    double sum = a + b, part = sum - a;
    return around(sum, (a - (sum - part)) + (b - part));
}

static lw_enclosure multiply(double a, double b)
{
    if (a == 0 || b == 0)
        return (lw_enclosure){0, 0};
    double product = a * b;
    return around(product, fabs(product) < TINY ? NAN : fma(a, b, -product));
}

static lw_enclosure divide(double a, double b)
{
    if (a == 0)
        return (lw_enclosure){0, 0};
    double quotient = a / b;
    return around(quotient, fabs(a) < TINY ? NAN : copysign(1, b) * fma(-quotient, b, a));
}

static lw_enclosure corners(lw_enclosure (*apply)(double, double), lw_enclosure a, lw_enclosure b)
{
    return lw_enclosure_join(lw_enclosure_join(apply(a.low, b.low), apply(a.low, b.high)),
                             lw_enclosure_join(apply(a.high, b.low), apply(a.high, b.high)));
}

lw_enclosure lw_enclosure_combine(lw_op op, lw_enclosure a, lw_enclosure b)
{
    switch (op) {
    case LW_OP_ADD:
        return corners(add, a, b);
    case LW_OP_SUBTRACT:
        return corners(add, a, lw_enclosure_map(LW_OP_NEGATE, b));
    case LW_OP_MULTIPLY:
        return corners(multiply, a, b);
    case LW_OP_DIVIDE:
        return b.low > 0 || b.high < 0 ? corners(divide, a, b) : LW_UNENCLOSED;
    case LW_OP_MIN:
        return (lw_enclosure){fmin(a.low, b.low), fmin(a.high, b.high)};
    case LW_OP_MAX:
        return (lw_enclosure){fmax(a.low, b.low), fmax(a.high, b.high)};
    case LW_OP_MOD:
        return (lw_enclosure){0, fmax(b.high, 0)};
    case LW_OP_POWER:
        return a.low >= 0 ? (lw_enclosure){0, INFINITY} : LW_UNENCLOSED;
    default:
        return LW_UNENCLOSED;
    }
}

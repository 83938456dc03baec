/* Interval analysis of instructions. */
#include "space/bytecode/instruction.h"

static const lw_range ANY_REAL = {-INFINITY, INFINITY};

static lw_range truth(bool surely, bool surely_not)
{
    return (lw_range){surely, !surely_not};
}

static lw_range hull(lw_range a, lw_range b)
{
    return (lw_range){fmin(a.low, b.low), fmax(a.high, b.high)};
}

static bool is_finite(lw_range range)
{
    return isfinite(range.low) && isfinite(range.high);
}

static bool may_be_nan(lw_range range)
{
    return !is_finite(range) && !lw_range_is_point(range);
}

static double apply(lw_opcode opcode, double a, double b)
{
    switch (opcode) {
    case LW_DO_INT_ADD:
    case LW_DO_REAL_ADD:
        return a + b;
    case LW_DO_INT_SUBTRACT:
    case LW_DO_REAL_SUBTRACT:
        return a - b;
    case LW_DO_INT_MULTIPLY:
    case LW_DO_REAL_MULTIPLY:
        return a * b;
    case LW_DO_REAL_DIVIDE:
        return a / b;
    case LW_DO_INT_MIN:
        return fmin(a, b);
    default:
        return fmax(a, b);
    }
}

/* These operations, rounding included, take their extremes at the corners. */
static lw_range corners(lw_opcode opcode, lw_range a, lw_range b)
{
    if (!is_finite(a) || !is_finite(b) || (opcode == LW_DO_REAL_DIVIDE && b.low * b.high <= 0))
        return ANY_REAL;
    double values[] = {apply(opcode, a.low, b.low), apply(opcode, a.low, b.high),
                       apply(opcode, a.high, b.low), apply(opcode, a.high, b.high)};
    lw_range range = {values[0], values[0]};
    for (int i = 1; i < 4; i++)
        range = hull(range, (lw_range){values[i], values[i]});
    return is_finite(range) ? range : ANY_REAL;
}

static lw_range comparison(lw_opcode opcode, lw_range a, lw_range b)
{
    if (may_be_nan(a) || may_be_nan(b))
        return truth(false, false);
    if (opcode == LW_DO_INT_LESS || opcode == LW_DO_REAL_LESS)
        return truth(a.high < b.low, a.low >= b.high);
    if (opcode == LW_DO_INT_AT_MOST || opcode == LW_DO_REAL_AT_MOST)
        return truth(a.high <= b.low, a.low > b.high);
    return truth(a.high <= b.low && b.high <= a.low, a.high < b.low || b.high < a.low);
}

static lw_range remainder_range(lw_range a, lw_range b)
{
    if (lw_range_is_point(b) && b.low >= 1 && floor(a.low / b.low) == floor(a.high / b.low))
        return (lw_range){lw_lane_mod((int32_t)a.low, (int32_t)b.low),
                          lw_lane_mod((int32_t)a.high, (int32_t)b.low)};
    return (lw_range){0, b.high - 1};
}

/* Zero is left out, because a range does not tell its sign. */
static lw_range transcendental(lw_opcode opcode, lw_range a, lw_range b)
{
    if (!lw_range_is_point(a) || a.low == 0 || !lw_range_is_point(b))
        return ANY_REAL;
    double value = opcode == LW_DO_REAL_LOG ? log(a.low) : pow(a.low, b.low);
    return isfinite(value) ? (lw_range){value, value} : ANY_REAL;
}

lw_range lw_range_of(lw_opcode opcode, const lw_range operands[3])
{
    lw_range a = operands[0];
    lw_range b = operands[1];
    switch (opcode) {
    case LW_DO_NOT:
        return (lw_range){1 - a.high, 1 - a.low};
    case LW_DO_AND:
        return (lw_range){a.low * b.low, a.high * b.high};
    case LW_DO_OR:
        return (lw_range){fmax(a.low, b.low), fmax(a.high, b.high)};
    case LW_DO_XOR: {
        lw_range same = comparison(LW_DO_INT_EQUAL, a, b);
        return (lw_range){1 - same.high, 1 - same.low};
    }
    case LW_DO_INT_EQUAL:
    case LW_DO_INT_LESS:
    case LW_DO_INT_AT_MOST:
    case LW_DO_REAL_EQUAL:
    case LW_DO_REAL_LESS:
    case LW_DO_REAL_AT_MOST:
        return comparison(opcode, a, b);
    case LW_DO_INT_MOD:
        return remainder_range(a, b);
    case LW_DO_INT_SELECT:
    case LW_DO_REAL_SELECT: {
        if (lw_range_is_point(a))
            return a.low != 0 ? b : operands[2];
        lw_range either = hull(b, operands[2]);
        return is_finite(either) ? either : ANY_REAL;
    }
    case LW_DO_TO_INT:
        return (lw_range){lw_lane_floor(a.low), lw_lane_floor(a.high)};
    case LW_DO_TO_REAL:
        return a;
    case LW_DO_REAL_POWER:
        return transcendental(opcode, a, b);
    case LW_DO_REAL_LOG:
        return transcendental(opcode, a, a);
    default:
        return corners(opcode, a, b);
    }
}

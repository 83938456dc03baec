/* The ranges of instructions, by the interval arithmetic of the language. What this adds is that
 * single values fold to the very double that the interpreter computes, and that NaN is allowed for.
 */
#include "language/operators.h"
#include "space/bytecode/instruction.h"

static const lw_op binary_operators[] = {
    [LW_DO_AND] = LW_OP_AND,
    [LW_DO_OR] = LW_OP_OR,
    [LW_DO_XOR] = LW_OP_UNEQUAL,
    [LW_DO_INT_EQUAL] = LW_OP_EQUAL,
    [LW_DO_INT_LESS] = LW_OP_LESS,
    [LW_DO_INT_AT_MOST] = LW_OP_AT_MOST,
    [LW_DO_INT_ADD] = LW_OP_ADD,
    [LW_DO_INT_SUBTRACT] = LW_OP_SUBTRACT,
    [LW_DO_INT_MULTIPLY] = LW_OP_MULTIPLY,
    [LW_DO_INT_MIN] = LW_OP_MIN,
    [LW_DO_INT_MAX] = LW_OP_MAX,
    [LW_DO_INT_MOD] = LW_OP_MOD,
    [LW_DO_REAL_EQUAL] = LW_OP_EQUAL,
    [LW_DO_REAL_LESS] = LW_OP_LESS,
    [LW_DO_REAL_AT_MOST] = LW_OP_AT_MOST,
    [LW_DO_REAL_ADD] = LW_OP_ADD,
    [LW_DO_REAL_SUBTRACT] = LW_OP_SUBTRACT,
    [LW_DO_REAL_MULTIPLY] = LW_OP_MULTIPLY,
    [LW_DO_REAL_DIVIDE] = LW_OP_DIVIDE,
};

static bool may_be_nan(lw_enclosure range)
{
    return !lw_enclosure_is_finite(range) && !lw_enclosure_is_point(range);
}

static lw_enclosure finite_or_any(lw_enclosure range)
{
    return lw_enclosure_is_finite(range) ? range : LW_UNENCLOSED;
}

static lw_enclosure single(double value)
{
    return finite_or_any((lw_enclosure){value, value});
}

lw_enclosure lw_range_of(lw_opcode opcode, const lw_enclosure operands[3])
{
    lw_enclosure a = operands[0], b = operands[1];
    bool points = lw_enclosure_is_point(a) && lw_enclosure_is_point(b);
    switch (opcode) {
    case LW_DO_NOT:
        return lw_enclosure_map(LW_OP_NOT, a);
    case LW_DO_INT_SELECT:
    case LW_DO_REAL_SELECT:
        return finite_or_any(lw_enclosure_select(a, b, operands[2]));
    case LW_DO_TO_INT:
        return (lw_enclosure){lw_lane_floor(a.low), lw_lane_floor(a.high)};
    case LW_DO_TO_REAL:
        return a;
    case LW_DO_REAL_POWER: /* a range does not tell the sign of 0 */
        return points && a.low != 0 ? single(pow(a.low, b.low)) : LW_UNENCLOSED;
    case LW_DO_REAL_LOG:
        return lw_enclosure_is_point(a) ? single(log(a.low)) : LW_UNENCLOSED;
    case LW_DO_REAL_EQUAL:
    case LW_DO_REAL_LESS:
    case LW_DO_REAL_AT_MOST:
        if (may_be_nan(a) || may_be_nan(b))
            return LW_ZERO_TO_ONE;
        return lw_enclosure_combine(binary_operators[opcode], a, b);
    case LW_DO_REAL_ADD:
    case LW_DO_REAL_SUBTRACT:
    case LW_DO_REAL_MULTIPLY:
    case LW_DO_REAL_DIVIDE:
        if (!lw_enclosure_is_finite(a) || !lw_enclosure_is_finite(b))
            return LW_UNENCLOSED;
        return points ? single(lw_apply_binary(binary_operators[opcode], a.low, b.low))
                      : finite_or_any(lw_enclosure_combine(binary_operators[opcode], a, b));
    default:
        return lw_enclosure_combine(binary_operators[opcode], a, b);
    }
}

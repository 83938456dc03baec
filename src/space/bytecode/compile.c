#include "space/bytecode/compile.h"

#include <float.h>

/* An expression with fewer terms is compiled again sooner than it is looked up. */
enum { CACHED_FROM = 12 };

static lw_lane_type type_of(const lw_program *program, lw_register reg)
{
    return lw_program_at(program, reg)->type;
}

static lw_register real(lw_program *program, double value)
{
    return lw_emit_number(program, LW_LANE_real, value);
}

static lw_register integer(lw_program *program, double value)
{
    return lw_emit_number(program, LW_LANE_int, value);
}

static lw_register either(lw_program *program, lw_register a, lw_register b)
{
    return lw_emit(program, LW_DO_OR, a, b);
}

static lw_register both(lw_program *program, lw_register a, lw_register b)
{
    return lw_emit(program, LW_DO_AND, a, b);
}

static lw_register as_real(lw_program *program, lw_register reg)
{
    if (type_of(program, reg) == LW_LANE_real)
        return reg;
    return lw_emit(program, LW_DO_TO_REAL, reg, LW_FALSE);
}

static lw_register choose(lw_program *program, lw_register condition, lw_register yes,
                          lw_register no)
{
    if (type_of(program, yes) == LW_LANE_bool)
        return either(program, both(program, condition, yes),
                      both(program, lw_emit_not(program, condition), no));
    if (type_of(program, yes) == LW_LANE_int && type_of(program, no) == LW_LANE_int)
        return lw_emit3(program, LW_DO_INT_SELECT, condition, yes, no);
    lw_register real_yes = as_real(program, yes);
    return lw_emit3(program, LW_DO_REAL_SELECT, condition, real_yes, as_real(program, no));
}

lw_register lw_emit_as_int(lw_program *program, lw_register reg)
{
    if (type_of(program, reg) != LW_LANE_bool)
        return reg;
    return choose(program, reg, integer(program, 1), integer(program, 0));
}

static lw_register on_reals(lw_program *program, lw_opcode opcode, lw_register a, lw_register b)
{
    return lw_emit(program, opcode, as_real(program, a), as_real(program, b));
}

static bool are_ints(const lw_program *program, lw_register a, lw_register b)
{
    return type_of(program, a) == LW_LANE_int && type_of(program, b) == LW_LANE_int;
}

static lw_register compare(lw_program *program, lw_opcode of_ints, lw_opcode of_reals,
                           lw_register a, lw_register b)
{
    return are_ints(program, a, b) ? lw_emit(program, of_ints, a, b)
                                   : on_reals(program, of_reals, a, b);
}

static lw_register less(lw_program *program, lw_register a, lw_register b)
{
    return compare(program, LW_DO_INT_LESS, LW_DO_REAL_LESS, a, b);
}

static lw_register at_most(lw_program *program, lw_register a, lw_register b)
{
    return compare(program, LW_DO_INT_AT_MOST, LW_DO_REAL_AT_MOST, a, b);
}

static lw_register equal(lw_program *program, lw_register a, lw_register b)
{
    if (b <= LW_TRUE)
        return b == LW_TRUE ? a : lw_emit_not(program, a);
    if (type_of(program, a) == LW_LANE_bool)
        return lw_emit_not(program, lw_emit(program, LW_DO_XOR, a, b));
    return compare(program, LW_DO_INT_EQUAL, LW_DO_REAL_EQUAL, a, b);
}

lw_register lw_emit_outside(lw_program *program, lw_register reg, double low, double high)
{
    lw_lane_type type = type_of(program, reg);
    lw_register least = lw_emit_number(program, type, low);
    lw_register most = lw_emit_number(program, type, high);
    if (type == LW_LANE_int)
        return either(program, less(program, reg, least), less(program, most, reg));
    return lw_emit_not(program,
                       both(program, at_most(program, least, reg), at_most(program, reg, most)));
}

/* Makes an int of a real that is a whole number. */
static lw_register narrow(lw_program *program, lw_register reg, lw_register *fails)
{
    *fails = either(program, *fails, lw_emit_outside(program, reg, INT32_MIN, INT32_MAX));
    return lw_emit(program, LW_DO_TO_INT, reg, LW_FALSE);
}

static lw_register arithmetic(lw_program *program, lw_opcode of_ints, lw_opcode of_reals,
                              lw_register a, lw_register b, lw_register *fails)
{
    if (!are_ints(program, a, b))
        return on_reals(program, of_reals, a, b);
    lw_enclosure operands[3] = {lw_program_at(program, a)->range, lw_program_at(program, b)->range};
    lw_enclosure range = lw_range_of(of_ints, operands);
    if (range.low >= INT32_MIN && range.high <= INT32_MAX)
        return lw_emit(program, of_ints, a, b);
    return narrow(program, on_reals(program, of_reals, a, b), fails);
}

static lw_register extremum(lw_program *program, bool least, lw_register a, lw_register b)
{
    if (are_ints(program, a, b))
        return lw_emit(program, least ? LW_DO_INT_MIN : LW_DO_INT_MAX, a, b);
    lw_register wins = least ? less(program, a, b) : less(program, b, a);
    lw_register is_nan = lw_emit_outside(program, as_real(program, a), -INFINITY, INFINITY);
    return choose(program, either(program, wins, is_nan), a, b);
}

static lw_register power(lw_program *program, lw_register a, lw_register b, lw_register *fails)
{
    lw_register result = on_reals(program, LW_DO_REAL_POWER, a, b);
    if (!are_ints(program, a, b))
        return result;
    *fails = either(program, *fails, less(program, b, integer(program, 0)));
    return narrow(program, result, fails);
}

static lw_register logarithm(lw_program *program, lw_register x, lw_register base)
{
    lw_register bad_base =
        either(program, lw_emit_outside(program, as_real(program, base), DBL_TRUE_MIN, DBL_MAX),
               equal(program, base, integer(program, 1)));
    lw_register quotient =
        lw_emit(program, LW_DO_REAL_DIVIDE, on_reals(program, LW_DO_REAL_LOG, x, x),
                on_reals(program, LW_DO_REAL_LOG, base, base));
    return choose(program, bad_base, real(program, NAN), quotient);
}

static lw_register binary(lw_program *program, lw_op op, lw_register a, lw_register b,
                          lw_register *fails)
{
    switch (op) {
    case LW_OP_ADD:
        return arithmetic(program, LW_DO_INT_ADD, LW_DO_REAL_ADD, a, b, fails);
    case LW_OP_SUBTRACT:
        return arithmetic(program, LW_DO_INT_SUBTRACT, LW_DO_REAL_SUBTRACT, a, b, fails);
    case LW_OP_MULTIPLY:
        return arithmetic(program, LW_DO_INT_MULTIPLY, LW_DO_REAL_MULTIPLY, a, b, fails);
    case LW_OP_DIVIDE:
        return on_reals(program, LW_DO_REAL_DIVIDE, a, b);
    case LW_OP_MIN:
    case LW_OP_MAX:
        return extremum(program, op == LW_OP_MIN, a, b);
    case LW_OP_IFF:
    case LW_OP_EQUAL:
        return equal(program, a, b);
    case LW_OP_UNEQUAL:
        return lw_emit_not(program, equal(program, a, b));
    case LW_OP_LESS:
        return less(program, a, b);
    case LW_OP_AT_MOST:
        return at_most(program, a, b);
    case LW_OP_GREATER:
        return less(program, b, a);
    case LW_OP_AT_LEAST:
        return at_most(program, b, a);
    case LW_OP_POWER:
        return power(program, a, b, fails);
    case LW_OP_MOD:
        *fails = either(program, *fails, less(program, b, integer(program, 1)));
        return lw_emit(program, LW_DO_INT_MOD, a, extremum(program, false, b, integer(program, 1)));
    case LW_OP_LOG:
        return logarithm(program, a, b);
    default:
        g_assert_not_reached();
    }
}

/* All three roundings add 1 to the floor once the fraction reaches `threshold`. The doubles that
 * round to an int are those from `low` to `high`. */
static lw_register to_int(lw_program *program, lw_op op, lw_register x, lw_register *fails)
{
    double threshold = op == LW_OP_FLOOR ? 1 : op == LW_OP_ROUND ? 0.5 : 0;
    double low = INT32_MIN + threshold - 1;
    double high = INT32_MAX + threshold;
    if (op == LW_OP_CEIL)
        low = nextafter(low, 0);
    else
        high = nextafter(high, 0);
    *fails = either(program, *fails, lw_emit_outside(program, x, low, high));
    lw_register below = lw_emit(program, LW_DO_TO_INT, x, LW_FALSE);
    if (op == LW_OP_FLOOR)
        return below;
    lw_register point = on_reals(program, LW_DO_REAL_ADD, below, real(program, threshold));
    lw_register up = op == LW_OP_CEIL ? less(program, point, x) : at_most(program, point, x);
    return arithmetic(program, LW_DO_INT_ADD, LW_DO_REAL_ADD, below, lw_emit_as_int(program, up),
                      fails);
}

static lw_register unary(lw_program *program, lw_op op, lw_register x, lw_register *fails)
{
    switch (op) {
    case LW_OP_NOT:
        return lw_emit_not(program, x);
    case LW_OP_NEGATE:
        return binary(program, LW_OP_MULTIPLY, x, integer(program, -1), fails);
    case LW_OP_FLOOR:
    case LW_OP_CEIL:
    case LW_OP_ROUND:
        return type_of(program, x) == LW_LANE_int ? x : to_int(program, op, x, fails);
    default: /* min or max of one */
        return x;
    }
}

static lw_compiled compile_operation(lw_program *program, const lw_expr *expr)
{
    lw_compiled result = lw_compile(program, expr->args[0]);
    if (expr->count == 1)
        result.value = unary(program, expr->op, result.value, &result.fails);
    for (uint32_t i = 1; i < expr->count; i++) {
        lw_compiled right = lw_compile(program, expr->args[i]);
        result.fails = either(program, result.fails, right.fails);
        result.value = binary(program, expr->op, result.value, right.value, &result.fails);
    }
    return result;
}

static lw_compiled compile_connective(lw_program *program, const lw_expr *expr)
{
    bool conjunction = expr->op == LW_OP_AND;
    lw_compiled result = lw_compile(program, expr->args[0]);
    if (expr->op == LW_OP_IMPLIES)
        result.value = lw_emit_not(program, result.value);
    for (uint32_t i = 1; i < expr->count; i++) {
        lw_compiled next = lw_compile(program, expr->args[i]);
        if (next.fails != LW_FALSE) {
            lw_register reached = conjunction ? result.value : lw_emit_not(program, result.value);
            result.fails = either(program, result.fails, both(program, reached, next.fails));
        }
        result.value =
            lw_emit(program, conjunction ? LW_DO_AND : LW_DO_OR, result.value, next.value);
    }
    return result;
}

static lw_compiled compile_if(lw_program *program, const lw_expr *expr)
{
    lw_compiled condition = lw_compile(program, expr->args[0]);
    lw_compiled yes = lw_compile(program, expr->args[1]);
    lw_compiled no = lw_compile(program, expr->args[2]);
    lw_register fails = choose(program, condition.value, yes.fails, no.fails);
    return (lw_compiled){choose(program, condition.value, yes.value, no.value),
                         either(program, condition.fails, fails)};
}

/* Not inlined, so that the recursion does not carry an error in each frame. */
G_GNUC_NO_INLINE static lw_compiled compile_constant(lw_program *program, const lw_expr *expr)
{
    static const lw_lane_type lane_types[] = {[LW_TYPE_BOOL] = LW_LANE_bool,
                                              [LW_TYPE_INT] = LW_LANE_int,
                                              [LW_TYPE_DOUBLE] = LW_LANE_real};
    lw_error ignored;
    double value;
    bool ok = lw_eval(expr, &(lw_valuation){.constants = program->constants}, &value, &ignored);
    return (lw_compiled){lw_emit_number(program, lane_types[expr->type], ok ? value : 0),
                         ok ? LW_FALSE : LW_TRUE};
}

static lw_compiled compile_anew(lw_program *program, const lw_expr *expr)
{
    if (!(expr->reads & LW_READS_STATE))
        return compile_constant(program, expr);
    switch (expr->op) {
    case LW_OP_VARIABLE: {
        lw_register value = lw_emit_variable(program, expr->index);
        if (expr->type == LW_TYPE_BOOL)
            value = equal(program, value, integer(program, 1));
        return (lw_compiled){value, LW_FALSE};
    }
    case LW_OP_INITIAL:
        return (lw_compiled){program->flags[LW_FLAG_INITIAL], LW_FALSE};
    case LW_OP_DEADLOCK:
        return (lw_compiled){program->flags[LW_FLAG_DEADLOCK], LW_FALSE};
    case LW_OP_AND:
    case LW_OP_OR:
    case LW_OP_IMPLIES:
        return compile_connective(program, expr);
    case LW_OP_IF:
        return compile_if(program, expr);
    default:
        return compile_operation(program, expr);
    }
}

lw_compiled lw_compile(lw_program *program, const lw_expr *expr)
{
    if (expr->size < CACHED_FROM)
        return compile_anew(program, expr);
    const lw_compiled *known = g_hash_table_lookup(program->compiled, expr);
    if (known)
        return *known;
    lw_compiled result = compile_anew(program, expr);
    g_hash_table_insert(program->compiled, (void *)expr, g_memdup2(&result, sizeof result));
    return result;
}

void lw_compile_as(lw_program *program, const lw_expr *expr, lw_register value)
{
    lw_compiled result = {value, LW_FALSE};
    g_hash_table_insert(program->compiled, (void *)expr, g_memdup2(&result, sizeof result));
}

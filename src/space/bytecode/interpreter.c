#include "space/bytecode/interpreter.h"

#include <string.h>

#include "base/memory.h"
#include "base/simd.h"

static void fill_constant(void *lanes, const lw_instruction *constant)
{
    for (int i = 0; i < LW_LANES; i++) {
        if (constant->type == LW_LANE_bool)
            ((lw_lane_bool *)lanes)[i] = (lw_lane_bool)constant->range.low;
        else if (constant->type == LW_LANE_int)
            ((lw_lane_int *)lanes)[i] = (lw_lane_int)constant->range.low;
        else
            memcpy((lw_lane_word *)lanes + i, &constant->bits, sizeof constant->bits);
    }
}

bool lw_interpreter_open(lw_interpreter *interpreter, lw_context *context,
                         const lw_program *program, lw_error *err)
{
    *interpreter = (lw_interpreter){.program = program};
    interpreter->variables = g_new(int32_t, program->layout->model->variable_count + 1);
    interpreter->memory = lw_alloc(context, program->memory, 1, err);
    if (!interpreter->memory)
        return false;
    for (lw_register reg = 0; reg < program->instructions->len; reg++)
        if (lw_program_at(program, reg)->opcode == LW_DO_CONSTANT)
            fill_constant(lw_interpreter_lanes(interpreter, reg), lw_program_at(program, reg));
    return true;
}

void lw_interpreter_close(lw_interpreter *interpreter)
{
    lw_free(interpreter->memory);
    g_free(interpreter->variables);
}

/* Lanes past `count` keep earlier states, so their variables are in range too. */
void lw_interpreter_load(lw_interpreter *interpreter, const uint64_t *states, uint32_t count)
{
    assert(count <= LW_LANES);
    uint32_t words = interpreter->program->layout->words;
    interpreter->states = states;
    interpreter->lanes = count == LW_LANES ? UINT64_MAX : ((uint64_t)1 << count) - 1;
    for (uint32_t word = 0; word < words; word++) {
        lw_lane_word *lanes = lw_interpreter_lanes(interpreter, interpreter->program->words[word]);
        for (size_t i = 0; i < count; i++)
            lanes[i] = states[i * words + word];
    }
}

void lw_interpreter_set_input(lw_interpreter *interpreter, lw_register reg, uint64_t lanes)
{
    lw_lane_bool *values = lw_interpreter_lanes(interpreter, reg);
    for (int i = 0; i < LW_LANES; i++)
        values[i] = lanes >> i & 1;
}

void lw_interpreter_set_flag(lw_interpreter *interpreter, int flag, uint64_t lanes)
{
    if (interpreter->flags[flag] != lanes)
        lw_interpreter_set_input(interpreter, interpreter->program->flags[flag], lanes);
    interpreter->flags[flag] = lanes;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define KERNEL(name, result, type_a, type_b, type_c, arity, meaning)                               \
    LW_INLINE void run_##name(lw_lane_##result *restrict out, const lw_lane_##type_a *restrict as, \
                              const lw_lane_##type_b *restrict bs,                                 \
                              const lw_lane_##type_c *restrict cs)                                 \
    {                                                                                              \
        for (int i = 0; i < LW_LANES; i++) {                                                       \
            lw_lane_##type_a a = as[i];                                                            \
            G_GNUC_UNUSED lw_lane_##type_b b = arity > 1 ? bs[i] : 0;                              \
            G_GNUC_UNUSED lw_lane_##type_c c = arity > 2 ? cs[i] : 0;                              \
            out[i] = (lw_lane_##result)(meaning);                                                  \
        }                                                                                          \
    }
LW_PURE_INSTRUCTIONS(KERNEL)
// NOLINTEND(bugprone-macro-parentheses)

LW_INLINE void run_unpack(lw_lane_int *restrict out, const lw_lane_word *restrict words,
                          lw_field field)
{
    for (int i = 0; i < LW_LANES; i++)
        out[i] = lw_field_unpack(&field, words[i]);
}

LW_INLINE void run_pack(lw_lane_word *restrict out, const lw_lane_word *restrict words,
                        const lw_lane_int *restrict values, lw_field field)
{
    for (int i = 0; i < LW_LANES; i++)
        out[i] = words[i] | lw_field_pack(&field, values[i]);
}

LW_SIMD static void run(const lw_program *program, unsigned char *memory, lw_routine routine)
{
    const lw_instruction *instructions = lw_program_at(program, 0);
    for (uint32_t i = 0; i < routine.count; i++) {
        const lw_instruction *step = &instructions[routine.registers[i]];
        void *out = memory + step->place;
        const void *a = memory + instructions[step->args[0]].place;
        const void *b = memory + instructions[step->args[1]].place;
        const void *c = memory + instructions[step->args[2]].place;
        switch (step->opcode) {
#define CASE(name, ...)                                                                            \
    case LW_DO_##name:                                                                             \
        run_##name(out, a, b, c);                                                                  \
        break;
            LW_PURE_INSTRUCTIONS(CASE)
        case LW_DO_UNPACK:
            run_unpack(out, a, program->layout->fields[step->index]);
            break;
        default:
            run_pack(out, a, b, program->layout->fields[step->index]);
        }
    }
}

void lw_interpreter_run(lw_interpreter *interpreter, lw_routine routine)
{
    if (routine.count)
        run(interpreter->program, interpreter->memory, routine);
}

/* A product gathers the low bits of eight bytes in its top byte. */
LW_INLINE uint64_t gather_bits(const lw_lane_bool *values)
{
    uint64_t groups[LW_LANES / 8];
    memcpy(groups, values, sizeof groups);
    uint64_t mask = 0;
    for (int i = 0; i < LW_LANES / 8; i++)
        mask |= GUINT64_FROM_LE(groups[i]) * 0x0102040810204080U >> 56 << 8 * i;
    return mask;
}

uint64_t lw_interpreter_mask(const lw_interpreter *interpreter, lw_register reg)
{
    if (reg <= LW_TRUE)
        return reg == LW_TRUE ? interpreter->lanes : 0;
    return gather_bits(lw_interpreter_lanes(interpreter, reg)) & interpreter->lanes;
}

LW_SIMD static uint64_t find_pattern(const lw_lane_word *words, lw_word_test pattern)
{
    lw_lane_bool fits[LW_LANES];
    for (int i = 0; i < LW_LANES; i++)
        fits[i] = (words[i] & pattern.mask) == pattern.bits;
    return gather_bits(fits);
}

uint64_t lw_interpreter_lanes_with(const lw_interpreter *interpreter, lw_word_test pattern)
{
    return find_pattern(
        lw_interpreter_lanes(interpreter, interpreter->program->words[pattern.word]), pattern);
}

lw_valuation lw_interpreter_valuation(const lw_interpreter *interpreter, uint32_t lane)
{
    const lw_layout *layout = interpreter->program->layout;
    lw_layout_unpack(layout, interpreter->states + (size_t)lane * layout->words,
                     interpreter->variables);
    return (lw_valuation){.constants = interpreter->program->constants,
                          .variables = interpreter->variables,
                          .initial = interpreter->flags[LW_FLAG_INITIAL] >> lane & 1,
                          .deadlock = interpreter->flags[LW_FLAG_DEADLOCK] >> lane & 1};
}

bool lw_interpreter_diagnose(const lw_interpreter *interpreter, uint32_t lane, const lw_expr *expr,
                             lw_error *err)
{
    lw_valuation at = lw_interpreter_valuation(interpreter, lane);
    double value;
    if (lw_eval(expr, &at, &value, err))
        lw_fail(err, expr->where, "the expression has no value");
    return lw_layout_append_state(interpreter->program->layout, at.variables, err);
}

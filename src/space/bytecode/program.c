#include "space/bytecode/program.h"

#include <stdlib.h>
#include <string.h>

#include "base/compare.h"

#define IN_FIRST_ROUTINE UINT32_MAX

static const struct {
    lw_lane_type type;
    uint32_t arity;
} signatures[] = {
#define SIGNATURE(name, result, a, b, c, arity, meaning) {LW_LANE_##result, arity},
    LW_PURE_INSTRUCTIONS(SIGNATURE)
#undef SIGNATURE
};

static const size_t lane_bytes[] = {sizeof(lw_lane_bool), sizeof(lw_lane_int), sizeof(lw_lane_real),
                                    sizeof(lw_lane_word)};

typedef struct {
    const lw_program *program;
    const lw_instruction *instruction;
} instruction_key;

static bool is_instruction(const void *key, uint32_t number)
{
    const instruction_key *wanted = key;
    const lw_instruction *a = wanted->instruction, *b = lw_program_at(wanted->program, number);
    return a->opcode == b->opcode && a->type == b->type && a->index == b->index &&
           a->bits == b->bits && memcmp(a->args, b->args, sizeof a->args) == 0;
}

static uint32_t hash_instruction(const lw_instruction *of)
{
    uint64_t hash = lw_hash_mix((uint64_t)of->args[0] << 32 | of->args[1], of->bits);
    return (uint32_t)lw_hash_mix(hash + of->opcode, (uint64_t)of->args[2] << 32 | of->index);
}

/* Value numbering: an instruction that the program has already is not added again. That only saves
 * work, so it is no failure if the memory budget leaves the index no room. */
G_GNUC_NO_INLINE static lw_register share(lw_program *program, lw_instruction instruction)
{
    uint32_t hash = hash_instruction(&instruction);
    lw_register known = lw_intern_find(&program->index, hash, is_instruction,
                                       &(instruction_key){program, &instruction});
    if (known != LW_NOT_INTERNED)
        return known;
    lw_error ignored;
    if (lw_intern_reserve(program->context, &program->index, program->index.count + 1, &ignored))
        lw_intern_add(&program->index, hash, program->instructions->len);
    instruction.place = program->memory;
    program->memory += LW_LANES * lane_bytes[instruction.type];
    g_array_append_val(program->instructions, instruction);
    return program->instructions->len - 1;
}

lw_program *lw_program_new(lw_context *context, const lw_layout *layout,
                           const lw_constants *constants)
{
    lw_program *program = g_new0(lw_program, 1);
    program->context = context;
    program->layout = layout;
    program->constants = constants;
    program->instructions = g_array_sized_new(FALSE, FALSE, sizeof(lw_instruction), 64);
    program->compiled = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    program->visits = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    program->owned = g_ptr_array_new_with_free_func(g_free);
    lw_emit_number(program, LW_LANE_bool, false);
    lw_emit_number(program, LW_LANE_bool, true);
    program->words = g_new(lw_register, layout->words);
    for (uint32_t i = 0; i < layout->words; i++)
        program->words[i] = share(
            program, (lw_instruction){.opcode = LW_DO_WORD, .type = LW_LANE_word, .index = i});
    for (uint32_t i = 0; i < LW_FLAG_COUNT; i++)
        program->flags[i] = lw_emit_input(program);
    return program;
}

void lw_program_free(lw_program *program)
{
    if (!program)
        return;
    g_array_unref(program->instructions);
    g_hash_table_unref(program->compiled);
    g_array_unref(program->visits);
    g_ptr_array_unref(program->owned);
    g_free(program->words);
    lw_intern_clear(&program->index);
    g_free(program);
}

void *lw_program_own(lw_program *program, void *memory)
{
    g_ptr_array_add(program->owned, memory);
    return memory;
}

lw_register lw_emit_number(lw_program *program, lw_lane_type type, double value)
{
    if (type != LW_LANE_real)
        value = (int32_t)value;
    lw_instruction constant = {.opcode = LW_DO_CONSTANT, .type = type, .range = {value, value}};
    if (isnan(value))
        constant.range = (lw_enclosure){-INFINITY, INFINITY};
    memcpy(&constant.bits, &value, sizeof value);
    return share(program, constant);
}

lw_register lw_emit_word(lw_program *program, uint64_t word)
{
    return share(program,
                 (lw_instruction){.opcode = LW_DO_CONSTANT, .type = LW_LANE_word, .bits = word});
}

lw_register lw_emit_input(lw_program *program)
{
    return share(program, (lw_instruction){.opcode = LW_DO_INPUT,
                                           .index = program->instructions->len,
                                           .range = {0, 1}});
}

lw_register lw_emit_variable(lw_program *program, uint32_t variable)
{
    const lw_field *field = &program->layout->fields[variable];
    if (field->low == field->high)
        return lw_emit_number(program, LW_LANE_int, field->low);
    return share(program, (lw_instruction){.opcode = LW_DO_UNPACK,
                                           .type = LW_LANE_int,
                                           .arity = 1,
                                           .args = {program->words[field->word]},
                                           .index = variable,
                                           .range = {field->low, field->high}});
}

lw_register lw_emit_pack(lw_program *program, lw_register word, uint32_t variable,
                         lw_register value)
{
    const lw_field *field = &program->layout->fields[variable];
    const lw_instruction *base = lw_program_at(program, word);
    lw_enclosure range = lw_program_at(program, value)->range;
    if (base->opcode == LW_DO_CONSTANT && lw_enclosure_is_point(range))
        return lw_emit_word(program, base->bits | lw_field_pack(field, (int32_t)range.low));
    return share(program, (lw_instruction){.opcode = LW_DO_PACK,
                                           .type = LW_LANE_word,
                                           .arity = 2,
                                           .args = {word, value},
                                           .index = variable});
}

/* Finds an earlier register that equals the instruction, by the laws of logic. */
static bool simplify(const lw_program *program, const lw_instruction *fresh, lw_register *same)
{
    lw_register a = fresh->args[0];
    lw_register b = fresh->args[1];
    switch (fresh->opcode) {
    case LW_DO_NOT:
        *same = lw_program_at(program, a)->args[0];
        return lw_program_at(program, a)->opcode == LW_DO_NOT;
    case LW_DO_AND:
    case LW_DO_OR: {
        lw_register neutral = fresh->opcode == LW_DO_AND ? LW_TRUE : LW_FALSE;
        *same = a == neutral ? b : a;
        return a == neutral || b == neutral || a == b;
    }
    case LW_DO_INT_SELECT:
    case LW_DO_REAL_SELECT:
        *same = a == LW_TRUE ? b : fresh->args[2];
        return a == LW_TRUE || a == LW_FALSE || b == fresh->args[2];
    default:
        return false;
    }
}

lw_register lw_emit3(lw_program *program, lw_opcode opcode, lw_register a, lw_register b,
                     lw_register c)
{
    uint32_t arity = signatures[opcode].arity;
    lw_instruction fresh = {.opcode = opcode,
                            .type = signatures[opcode].type,
                            .arity = arity,
                            .args = {a, arity > 1 ? b : LW_FALSE, arity > 2 ? c : LW_FALSE}};
    assert(opcode < LW_DO_CONSTANT && MAX(a, MAX(b, c)) < program->instructions->len);
    lw_register same;
    if (simplify(program, &fresh, &same))
        return same;
    lw_enclosure operands[3];
    for (int i = 0; i < 3; i++)
        operands[i] = lw_program_at(program, fresh.args[i])->range;
    fresh.range = lw_range_of(opcode, operands);
    /* A real zero is not folded, because its sign may vary. */
    bool signed_zero = fresh.type == LW_LANE_real && fresh.range.low == 0;
    if (lw_enclosure_is_point(fresh.range) && !signed_zero)
        return lw_emit_number(program, fresh.type, fresh.range.low);
    return share(program, fresh);
}

static void take(lw_program *program, lw_register reg, uint32_t routine, GArray *taken)
{
    uint32_t *visit = &g_array_index(program->visits, uint32_t, reg);
    if (*visit == routine || *visit == IN_FIRST_ROUTINE || lw_program_at(program, reg)->arity == 0)
        return;
    *visit = routine;
    g_array_append_val(taken, reg);
}

lw_routine lw_program_routine(lw_program *program, const lw_register *results, size_t count,
                              bool first)
{
    g_array_set_size(program->visits, program->instructions->len);
    uint32_t number = first ? IN_FIRST_ROUTINE : ++program->routine_count;
    GArray *taken = g_array_new(FALSE, FALSE, sizeof(lw_register));
    for (size_t i = 0; i < count; i++)
        take(program, results[i], number, taken);
    for (guint i = 0; i < taken->len; i++) {
        const lw_instruction *step = lw_program_at(program, g_array_index(taken, lw_register, i));
        for (uint32_t k = 0; k < step->arity; k++)
            take(program, step->args[k], number, taken);
    }
    g_array_sort(taken, lw_compare_uint32);
    lw_routine routine = {.count = taken->len};
    routine.registers = lw_program_own(program, g_array_free(taken, FALSE));
    return routine;
}

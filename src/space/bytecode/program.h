/* A growing list of instructions, with constants folded and equal instructions shared. */
#pragma once

#include <glib.h>

#include "base/intern.h"
#include "space/bytecode/instruction.h"
#include "space/layout.h"

/* Every program starts with these. */
enum { LW_FALSE, LW_TRUE };

/* The instructions that must run, in order, to give some results. */
typedef struct {
    uint32_t count;
    lw_register *registers;
} lw_routine;

typedef struct {
    lw_context *context;
    const lw_layout *layout;
    const lw_constants *constants;
    GArray *instructions;
    size_t memory; /* that an interpreter needs */
    lw_register *words;
    lw_register flags[LW_FLAG_COUNT];
    lw_intern_table index; /* of the instructions */
    GHashTable *compiled;  /* expression -> lw_compiled */
    GArray *visits;        /* per instruction, the last routine that took it */
    uint32_t routine_count;
    GPtrArray *owned;
} lw_program;

/* `layout` and `constants` must outlive the program. */
lw_program *lw_program_new(lw_context *context, const lw_layout *layout,
                           const lw_constants *constants);
void lw_program_free(lw_program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_program, lw_program_free)

/* Valid until the program grows. */
static inline const lw_instruction *lw_program_at(const lw_program *program, lw_register reg)
{
    return &g_array_index(program->instructions, lw_instruction, reg);
}

/* Makes the program release `memory`, which came from GLib. Returns it. */
void *lw_program_own(lw_program *program, void *memory);

lw_register lw_emit_number(lw_program *program, lw_lane_type type, double value);
lw_register lw_emit_word(lw_program *program, uint64_t word);
lw_register lw_emit_input(lw_program *program); /* a new one each time */
lw_register lw_emit_variable(lw_program *program, uint32_t variable);
lw_register lw_emit_pack(lw_program *program, lw_register word, uint32_t variable,
                         lw_register value);

/* A pure instruction. It ignores the operands that it does not have. */
lw_register lw_emit3(lw_program *program, lw_opcode opcode, lw_register a, lw_register b,
                     lw_register c);

static inline lw_register lw_emit(lw_program *program, lw_opcode opcode, lw_register a,
                                  lw_register b)
{
    return lw_emit3(program, opcode, a, b, LW_FALSE);
}

static inline lw_register lw_emit_not(lw_program *program, lw_register a)
{
    return lw_emit(program, LW_DO_NOT, a, LW_FALSE);
}

/* The routine for `count` results, which the program owns. A `first` routine is run on every block
 * of states before any other, so later routines leave out what it computes. */
lw_routine lw_program_routine(lw_program *program, const lw_register *results, size_t count,
                              bool first);

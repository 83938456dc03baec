/* Runs a program on a block of up to 64 states. Each thread has an interpreter of its own. */
#pragma once

#include "space/bytecode/program.h"

typedef struct {
    const lw_program *program;
    unsigned char *memory;
    const uint64_t *states; /* the block */
    uint64_t lanes;         /* a bit for each lane in use */
    uint64_t flags[LW_FLAG_COUNT];
    int32_t *variables;
} lw_interpreter;

/* The program must not grow afterwards. Close the interpreter even if this fails. */
bool lw_interpreter_open(lw_interpreter *interpreter, lw_context *context,
                         const lw_program *program, lw_error *err);
void lw_interpreter_close(lw_interpreter *interpreter);

/* Takes `count` packed states as the block. */
void lw_interpreter_load(lw_interpreter *interpreter, const uint64_t *states, uint32_t count);
void lw_interpreter_set_flag(lw_interpreter *interpreter, int flag, uint64_t lanes);

/* Gives a register of lw_emit_input the value true in `lanes`. */
void lw_interpreter_set_input(lw_interpreter *interpreter, lw_register reg, uint64_t lanes);

void lw_interpreter_run(lw_interpreter *interpreter, lw_routine routine);

/* The lanes in use in which a Boolean result is true. */
uint64_t lw_interpreter_mask(const lw_interpreter *interpreter, lw_register reg);

/* The lanes, in use or not, whose states fit a pattern. */
uint64_t lw_interpreter_lanes_with(const lw_interpreter *interpreter, lw_word_test pattern);

static inline void *lw_interpreter_lanes(const lw_interpreter *interpreter, lw_register reg)
{
    return interpreter->memory + lw_program_at(interpreter->program, reg)->place;
}

/* One lane's state, for lw_eval. Valid until the next call. */
lw_valuation lw_interpreter_valuation(const lw_interpreter *interpreter, uint32_t lane);

/* Fills `err` with the reason why `expr` cannot be evaluated in a lane. Returns false. */
bool lw_interpreter_diagnose(const lw_interpreter *interpreter, uint32_t lane, const lw_expr *expr,
                             lw_error *err);

/* Removes the lowest lane from a mask that is not empty, and returns it. */
static inline uint32_t lw_take_lane(uint64_t *mask)
{
    uint32_t lane = (uint32_t)__builtin_ctzll(*mask);
    *mask &= *mask - 1;
    return lane;
}

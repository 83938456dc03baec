/* Guard indexing: which of many conditions hold in a block of states. Those that go like
 * `x=3 & !b & ...` are indexed by the values that they require, so that a block tests only those
 * that it may satisfy. */
#pragma once

#include "space/bytecode/interpreter.h"

typedef struct lw_guards lw_guards;

/* Compiles the guards of the commands of the program's model, and makes the first routine. */
lw_guards *lw_guards_new(lw_program *program);

/* Compiles any conditions, which must outlive the result, though the list need not. */
lw_guards *lw_guards_of(lw_program *program, const lw_expr *const *conditions, uint32_t count);
void lw_guards_free(lw_guards *guards);

/* Whether some state might make lw_guards_test fail. */
bool lw_guards_may_fail(const lw_guards *guards);

typedef struct {
    uint32_t index; /* of the command or the condition */
    uint64_t lanes;
} lw_enabled;

/* Lists, in their order, the conditions that hold in some of the interpreter's lanes. `enabled`
 * needs room for all. */
bool lw_guards_test(const lw_guards *guards, lw_interpreter *interpreter, lw_enabled *enabled,
                    uint32_t *count, lw_error *err);

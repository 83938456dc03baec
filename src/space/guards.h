/* Which commands are enabled in a block of states. In a large module, commands that begin like
 * `x=3 & ...` are filed under that value, so that a block tests only those that it may need. */
#ifndef LW_SPACE_GUARDS_H
#define LW_SPACE_GUARDS_H

#include "space/machine.h"

typedef struct lw_guards lw_guards;

/* Compiles the guards of the program's model, and makes the program's first routine. */
lw_guards *lw_guards_new(lw_program *program);
void lw_guards_free(lw_guards *guards);

typedef struct {
    uint32_t command;
    uint64_t lanes;
} lw_enabled;

/* Lists, in their order, the commands that some state of the machine's block enables. `enabled`
 * needs room for all commands. */
bool lw_guards_test(const lw_guards *guards, lw_machine *machine, lw_enabled *enabled,
                    uint32_t *count, lw_error *err);

#endif

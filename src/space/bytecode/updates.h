/* The right-hand sides of commands, compiled. */
#pragma once

#include "space/bytecode/exact_cache.h"

/* A branch makes a word of the state `(word & keep) | bits`, with the bits of its lane. */
typedef struct {
    uint64_t keep;
    size_t bits; /* their place in an interpreter's memory */
    uint32_t word;
} lw_write;

typedef struct {
    lw_write first; /* every branch has one, if only to keep everything */
    uint32_t more_count;
    const lw_write *more;
    lw_register fails; /* an assignment fails or leaves its range */
} lw_branch_writes;

typedef struct {
    const lw_command *command;
    uint32_t count;
    const lw_branch_writes *outcomes; /* by branch */
    bool certain;                     /* it has one branch, of weight 1 */
    bool varies;                      /* a weight mentions a varying constant */
    lw_exact_cache_key key;           /* of the weights */
    lw_register fails;                /* in any branch */
    lw_routine routine;
} lw_update;

/* The program owns what the result points to. `varying` flags constants, or is NULL. */
lw_update lw_update_compile(lw_program *program, const lw_command *command, const bool *varying);

/* Fails if a branch that can be taken fails in one of `lanes`. The interpreter has run the
 * update's routine, and `weights` has looked these lanes up, unless the update is certain. */
bool lw_update_check(const lw_update *update, const lw_interpreter *interpreter, uint64_t lanes,
                     const lw_exact_cache *weights, lw_error *err);

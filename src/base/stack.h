/* Room for the recursion over deeply nested input, whatever stacks the caller's threads have. */
#pragma once

#include "base/context.h"

typedef bool lw_call_fn(void *arguments, lw_error *err);

/* Every public call that reads or evaluates expressions does its work through this. It runs `call`
 * in the calling thread, under LW_DEFAULT_FLOATS, and on a stack that the deepest input fits. */
bool lw_guarded_call(lw_context *context, lw_call_fn *call, void *arguments, lw_error *err);

/* The stacks of OpenMP's threads are the process's to choose. So the readers of input tell the
 * context how deep that is, and lw_threads gives 1 if those stacks are too small for it. */
void lw_note_depth(lw_context *context, uint32_t depth);

/* In bytes: what input of some depth takes, and what a thread of OpenMP has. */
size_t lw_stack_needed(uint32_t depth);
size_t lw_stack_of_workers(void);

/* The arithmetic that sound bounds rest on: IEEE 754 doubles, rounded to nearest, with subnormal
 * numbers. A program that is linked with -ffast-math, or loads a library that was, flushes those
 * to zero in all its threads. */
#pragma once

#include <fenv.h>

#include "base/context.h"

typedef struct {
    fenv_t callers;
    int threads; /* whose environment was replaced */
} lw_float_scope;

lw_float_scope lw_float_scope_enter(const lw_context *context);
void lw_float_scope_leave(const lw_float_scope *scope);

/* Every public call that computes starts with this. Until the block ends, the calling thread and
 * the threads of `context`, which may be NULL, have the default floating-point environment. */
#define LW_DEFAULT_FLOATS(context)                                                                 \
    __attribute__((cleanup(lw_float_scope_leave), unused)) const lw_float_scope float_scope =      \
        lw_float_scope_enter(context)

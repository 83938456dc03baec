/* From checked expressions to instructions, with the meaning that lw_eval gives them. */
#pragma once

#include "space/bytecode/program.h"

/* Lanes compute everything, even what `&` or `? :` would skip, so no instruction can fail.
 * Instead `fails` is true exactly where lw_eval fails, and there `value` means nothing. */
typedef struct {
    lw_register value, fails;
} lw_compiled;

/* `expr` has no property operator. */
lw_compiled lw_compile(lw_program *program, const lw_expr *expr);

/* Makes what is compiled from now on take `value` for `expr`, which is long. */
void lw_compile_as(lw_program *program, const lw_expr *expr, lw_register value);

/* A Boolean as 0 or 1; an int as it is. */
lw_register lw_emit_as_int(lw_program *program, lw_register reg);

/* Whether an int or a real lies outside [low, high], or is NaN. */
lw_register lw_emit_outside(lw_program *program, lw_register reg, double low, double high);

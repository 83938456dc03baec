/* What `leeway check` prints beside the result of a property. */
#pragma once

#include "checker/eval_context.h"

/* Appends the lines of each `print` and `printall` filter in `expr`. */
bool lw_print_filters(const lw_eval_context *eval, const lw_expr *expr, GString *lines,
                      lw_error *err);

/* On a pta, appends a timed trace for each `A [ G ... ]` that fails, and each `E [ F ... ]` that
 * holds. */
bool lw_print_traces(const lw_eval_context *eval, const lw_expr *property, GString *out,
                     lw_error *err);

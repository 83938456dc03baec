/* The least, the greatest, the sum or the mean of a number over a set of states. */
#pragma once

#include "checker/column.h"

typedef struct {
    const lw_eval_context *eval;
    const lw_expr *expr;
    lw_filter how; /* MIN, MAX, SUM or AVERAGE */
    /* Not empty. A least or greatest drops the states that cannot attain it, so
     * that a further effort goes to the others alone. */
    lw_set *states;
    lw_column column; /* of `states` */
    lw_value result;
} lw_reduction;

/* Sets `result` from a `column` that the caller has filled. It may be repeated with finer values.
 */
bool lw_reduce_column(lw_reduction *reduction, lw_error *err);

/* Releases `states` too. */
void lw_reduction_clear(lw_reduction *reduction);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_reduction, lw_reduction_clear)

/* Bounds on the least, the greatest and the mean, without rationals and in one quick pass. */
typedef struct {
    lw_bounds least, greatest, mean;
} lw_summary;

/* Of the `count` items of `values` at `places`. */
lw_summary lw_summarise(const lw_bounds *values, const uint32_t *places, size_t count);

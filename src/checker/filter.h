/* What PRISM's filters do with their operands, once evaluate.c has evaluated those. */
#pragma once

#include "checker/reduce.h"

static inline bool lw_filter_prints(lw_filter how)
{
    return how == LW_FILTER_PRINT || how == LW_FILTER_PRINT_ALL;
}

/* Fails if the filter is over no states, or over several and needs one. */
bool lw_filter_check_states(const lw_eval_context *eval, const lw_expr *filter,
                            const lw_truth *states, lw_error *err);

/* Those of a filter's states whose values make its own. Release with lw_free. */
lw_set *lw_filter_states_to_read(const lw_eval_context *eval, lw_filter how, const lw_set *states,
                                 lw_error *err);

/* The filter of a formula that was evaluated in `read`: a count, or a verdict as 0 or 1. */
lw_bounds lw_filter_fold_truth(lw_filter how, const lw_truth *truth, const lw_set *read,
                               size_t size);

/* For argmin and argmax: whether all the states that are left surely attain the extreme. Unless
 * `truth` is NULL, it records which do. */
bool lw_filter_record_extremes(const lw_reduction *reduction, lw_truth *truth);

/* Sorts rows that begin with a state, as a uint32_t, by the values of its variables. */
void lw_sort_by_state(const lw_eval_context *eval, void *rows, size_t count, size_t row_size);

/* Filters. Results are started and cleared as in evaluate.h. */
#ifndef LW_CHECKER_FILTER_H
#define LW_CHECKER_FILTER_H

#include "checker/evaluate.h"

bool lw_filter_truth(const lw_eval_context *eval, const lw_expr *filter, const lw_set *among,
                     lw_truth *truth, lw_error *err);
bool lw_filter_values(const lw_eval_context *eval, const lw_expr *filter, const lw_set *among,
                      lw_effort_level effort, lw_column *column, lw_error *err);

/* The states of a filter, which the checker owns. It fails if there are none. */
const lw_truth *lw_filter_states(const lw_eval_context *eval, const lw_expr *filter, lw_error *err);

/* Appends the lines of each `print` and `printall` filter in `expr`. */
bool lw_filter_print(const lw_eval_context *eval, const lw_expr *expr, GString *lines,
                     lw_error *err);

#endif

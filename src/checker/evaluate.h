/* The recursion over a formula: its truth or its value in a set of states.
 *
 * This is the usual bottom-up algorithm for PCTL (Hansson and Jonsson, 1994). The operands of a
 * P, R, S, E or A are evaluated first, in all states. That makes it a question (question.h), which
 * a solver answers (dispatch.h). Nothing that this file calls evaluates a formula.
 *
 * Only the states in `among` are evaluated, and only they can make a call fail. A caller starts
 * each result as all zero, and clears it whatever happens. */
#pragma once

#include "checker/column.h"
#include "checker/question.h"

bool lw_truth_of(const lw_eval_context *eval, const lw_expr *expr, const lw_set *among,
                 lw_truth *truth, lw_error *err);

/* In all states. The checker owns the result, in which the two sets are the same pointer if all
 * states are decided. NULL on failure. */
const lw_truth *lw_truth_everywhere(const lw_eval_context *eval, const lw_expr *expr,
                                    lw_error *err);

/* The same for an expression that must be decided. */
const lw_set *lw_states_where(const lw_eval_context *eval, const lw_expr *expr, lw_error *err);

/* The same for the states of a filter. It fails if there are none. */
const lw_truth *lw_filter_states(const lw_eval_context *eval, const lw_expr *filter, lw_error *err);

bool lw_values_of(const lw_eval_context *eval, const lw_expr *expr, const lw_set *among,
                  lw_effort_level effort, lw_column *column, lw_error *err);

/* A P, R, S, E or A with its operands evaluated, ready to be solved. `limits` may be NULL. */
bool lw_question_of(lw_question *question, const lw_eval_context *eval, const lw_expr *expr,
                    const lw_limits *limits, lw_error *err);

/* The truth and the value of expressions with property operators, in sets of states. Only the
 * states in `among` are evaluated, and only they can make a call fail. A caller starts each result
 * as all zero, and clears it whatever happens. */
#ifndef LW_CHECKER_EVALUATE_H
#define LW_CHECKER_EVALUATE_H

#include "checker/eval_context.h"
#include "checker/value.h"

/* How hard a number is worked on. Only ties and cancellation need more than the first. */
typedef enum { LW_EFFORT_NORMAL, LW_EFFORT_FINE, LW_EFFORT_EXACT } lw_effort_level;

/* An expression is undecided in the states that are `possible` but not `sure`. */
typedef struct {
    lw_set *sure, *possible;
} lw_truth;

/* Starts as false everywhere. */
bool lw_truth_init(lw_truth *truth, const lw_eval_context *eval, lw_error *err);
void lw_truth_clear(lw_truth *truth);
#define LW_AUTO_TRUTH __attribute__((cleanup(lw_truth_clear)))

void lw_truth_record(lw_truth *truth, size_t state, lw_verdict verdict);
lw_verdict lw_truth_at(const lw_truth *truth, size_t state);
lw_verdict lw_truth_in_all(const lw_truth *truth, const lw_set *states, size_t size);

bool lw_truth_of(const lw_eval_context *eval, const lw_expr *expr, const lw_set *among,
                 lw_truth *truth, lw_error *err);

/* In all states. The checker owns the result, in which the two sets are the same pointer if all
 * states are decided. NULL on failure. */
const lw_truth *lw_truth_everywhere(const lw_eval_context *eval, const lw_expr *expr,
                                    lw_error *err);

/* The same for an expression that must be decided. */
const lw_set *lw_states_where(const lw_eval_context *eval, const lw_expr *expr, lw_error *err);

bool lw_values_of(const lw_eval_context *eval, const lw_expr *expr, const lw_set *among,
                  lw_effort_level effort, lw_column *column, lw_error *err);

/* The values of a P, R or S, which are remembered for its other thresholds. */
bool lw_values_for_any_threshold(const lw_eval_context *eval, const lw_expr *expr,
                                 const lw_set *among, lw_column *column, lw_error *err);

/* The threshold of a P, R or S. */
bool lw_threshold_of(const lw_eval_context *eval, const lw_expr *expr, lw_value *threshold,
                     lw_error *err);

#endif

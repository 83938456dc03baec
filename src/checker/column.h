/* A value for each member of a set of states, in increasing order of state. */
#pragma once

#include "checker/truth.h"
#include "checker/value.h"

/* A caller starts one as all zero, and clears it whatever happens. */
typedef struct {
    size_t count;
    lw_value *items;
} lw_column;

bool lw_column_init(lw_column *column, lw_context *context, size_t count, lw_error *err);
bool lw_column_copy(lw_column *column, lw_context *context, const lw_column *from, lw_error *err);
void lw_column_clear(lw_column *column);
void lw_column_free(void *column); /* for one from g_new */
#define LW_AUTO_COLUMN __attribute__((cleanup(lw_column_clear)))

/* Of an expression without property operators. */
bool lw_column_of_plain(lw_column *column, const lw_eval_context *eval, const lw_expr *expr,
                        const lw_set *among, lw_effort_level effort, lw_error *err);

/* condition ? then : otherwise. Each branch has the states in which it may be taken. */
bool lw_column_select(lw_column *column, const lw_eval_context *eval, const lw_set *among,
                      const lw_truth *condition, const lw_column *then, const lw_column *otherwise,
                      lw_error *err);

/* lw_value_apply with the operator of `expr`, in each state. */
bool lw_column_apply(lw_column *left, const lw_expr *expr, const lw_column *right, lw_error *err);

/* The MIN, MAX, SUM or AVERAGE of a column that is not empty. */
bool lw_column_fold(const lw_column *column, lw_filter how, lw_where where, lw_value *result,
                    lw_error *err);

/* Improves an item by the result of an exact solver, where NULL is infinity. */
void lw_column_refine(lw_column *column, size_t index, mpq_srcptr exact, bool irrational);

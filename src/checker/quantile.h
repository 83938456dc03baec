/* Quantiles: the least or the greatest whole bound at which a P meets its threshold. */
#pragma once

#include "checker/column.h"
#include "checker/question.h"

/* `claim` is the question of the quantile's P. A value is a whole number, infinity, or minus
 * infinity for the greatest of no bounds. Where a tie is too hard, its bounds are unequal. */
bool lw_quantile_solve(const lw_expr *quantile, const lw_question *claim, const lw_set *among,
                       lw_column *column, lw_error *err);

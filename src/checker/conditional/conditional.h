/* Conditional probabilities and rewards: P [ a || b ] and R [ F a || b ]. */
#pragma once

#include "checker/column.h"
#include "checker/question.h"

/* Fills `column`, which has an item for each wanted state. It fails if no controller meets the
 * condition from one of them. */
bool lw_conditional_solve(const lw_question *question, const lw_set *wanted, lw_effort_level effort,
                          lw_column *column, lw_error *err);

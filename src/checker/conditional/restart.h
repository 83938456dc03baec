/* lw_conditional_solve for a P on an mdp. */
#pragma once

#include "checker/column.h"
#include "checker/question.h"

bool lw_conditional_by_restarts(const lw_question *question, const lw_set *wanted,
                                lw_effort_level effort, lw_column *column, lw_error *err);

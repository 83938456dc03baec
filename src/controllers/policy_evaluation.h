/* Policy evaluation: the value that a policy attains, found by solving its objective again with
 * only the policy's choices allowed. The policy need not be optimal. */
#pragma once

#include "checker/task.h"
#include "controllers/synthesis.h"

/* The value of each start. Clear the column whatever happens. */
bool lw_policy_values(const lw_synthesis *synthesis, lw_effort_level effort, lw_column *column,
                      lw_error *err);

/* The outcome of a task's P, R or S, whose question and starts `synthesis` has. Ties are settled in
 * rationals. */
bool lw_policy_outcome(const lw_synthesis *synthesis, const lw_task *task, lw_outcome *outcome,
                       lw_error *err);

/* Policy evaluation: what the strategy of a control attains. */
#ifndef LW_CONTROLLERS_POLICY_EVALUATION_H
#define LW_CONTROLLERS_POLICY_EVALUATION_H

#include "checker/task.h"
#include "controllers/synthesis.h"

/* The value of each start. Clear the column whatever happens. */
bool lw_policy_values(const lw_synthesis *control, lw_effort_level effort, lw_column *column,
                      lw_error *err);

/* The outcome of a task's P, R or S, whose question and starts `control` has. Ties are settled in
 * rationals. */
bool lw_policy_outcome(const lw_synthesis *control, const lw_task *task, lw_outcome *outcome,
                       lw_error *err);

#endif

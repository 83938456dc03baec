/* Policy evaluation: what the strategy of a control attains. */
#ifndef LW_CONTROLLERS_EVALUATION_H
#define LW_CONTROLLERS_EVALUATION_H

#include "checker/task.h"
#include "controllers/control.h"

/* The value of each start. Clear the column whatever happens. */
bool lw_control_measure(const lw_control *control, lw_effort_level effort, lw_column *column,
                        lw_error *err);

/* The outcome of a task's P, R or S, whose question and starts `control` has. Ties are settled in
 * rationals. */
bool lw_control_evaluate(const lw_control *control, const lw_task *task, lw_outcome *outcome,
                         lw_error *err);

#endif

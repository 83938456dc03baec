/* A decision tree for one question, learnt from the optimal values of its choices. */
#pragma once

#include "checker/task.h"
#include "controllers/table.h"

/* `table` is the task's optimal controller. It gives the tree its texts and its counter, and gains
 * the choices that it lacks.
 *
 * If the task has a threshold that the best controller meets, so does the tree. Otherwise it keeps
 * the optimal value of each start within the default precision. It succeeds with `*tree` NULL if
 * the question needs more memory than a counter, or if no tree is found. */
bool lw_tree_from_action_values(const lw_task *task, lw_fsc *table, lw_fsc **tree, lw_error *err);

/* Fills an empty table with the optimal controller that has the least delay (delay.h). */
bool lw_quickest_table(const lw_task *task, lw_fsc_table *table, lw_error *err);

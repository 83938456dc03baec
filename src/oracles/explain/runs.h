/* What runs do under a task's controller: the chance of breaking a `keep`, and a likely run. */
#ifndef LW_ORACLES_EXPLAIN_RUNS_H
#define LW_ORACLES_EXPLAIN_RUNS_H

#include "controllers/likeliest_run.h"
#include "oracles/explain/starts.h"

/* For a task that has a question. If the controller is past a limit, the story says so. */
bool lw_explain_runs(const lw_task *task, const lw_starts *starts, lw_story *story, lw_error *err);

/* Adds the steps of a run to the latest passage, and then tells how it ends. */
bool lw_explain_run_steps(const lw_induced_chain *course, const lw_likeliest_run *run,
                          lw_story *story, lw_error *err);

#endif

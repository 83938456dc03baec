/* What runs do under a task's controller: the probability of breaking a `keep`, and a likely run.
 */
#pragma once

#include "oracles/explain/starts.h"

/* For a task that has a question. If the controller is past a limit, the story says so. */
bool lw_explain_runs(const lw_task *task, const lw_starts *starts, lw_story *story, lw_error *err);

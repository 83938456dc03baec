/* Random runs of a dtmc or a ctmc whose states are never built. */
#ifndef LW_CONTROLLERS_UNBUILT_H
#define LW_CONTROLLERS_UNBUILT_H

#include "checker/task.h"
#include "controllers/trials.h"

/* Sets `*large` if a model has more than a million states, or more than fit in memory. */
bool lw_unbuilt_probe(lw_context *context, const lw_model *model, const lw_constants *constants,
                      bool *large, lw_error *err);

/* The initial states alone, each with a loop. A task on them says what a request means. */
lw_space *lw_unbuilt_stub(lw_context *context, const lw_model *model, const lw_constants *constants,
                          lw_error *err);

/* NULL, or what a request has that needs the states, as in "a 'start'". The first looks at its text
 * alone, and comes before the second, which looks at its task on the stub. */
const char *lw_unbuilt_obstacle(const lw_model *model, const lw_request *request);
const char *lw_unbuilt_task_obstacle(const lw_task *task);

/* `task` is on the stub, and has no obstacle. */
bool lw_unbuilt_walk(const lw_task *task, const lw_trials *trials, lw_sample *sample,
                     lw_error *err);

#endif

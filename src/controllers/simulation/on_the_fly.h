/* Random runs of a dtmc or a ctmc whose states are never built. */
#pragma once

#include "checker/task.h"
#include "controllers/simulation/monte_carlo.h"

/* Sets `*large` if a model has more than a million states, or more than fit in memory. */
bool lw_model_is_large(lw_context *context, const lw_model *model, const lw_constants *constants,
                       bool *large, lw_error *err);

/* The initial states alone, each with a loop. A task on them says what a request means. */
lw_space *lw_initial_states_space(lw_context *context, const lw_model *model,
                                  const lw_constants *constants, lw_error *err);

/* NULL, or what a request has that needs the states, as in "a 'start'". The first looks at its text
 * alone, and comes before the second, which looks at its task on the space above. */
const char *lw_request_needs_states(const lw_model *model, const lw_request *request);
const char *lw_task_needs_states(const lw_task *task);

/* `task` is on the space of the initial states, and needs no others. */
bool lw_simulate_on_the_fly(const lw_task *task, const lw_monte_carlo_options *options,
                            lw_monte_carlo_result *result, lw_error *err);

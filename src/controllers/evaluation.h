/* Evaluating a property or a requirement under a controller. The task on the model becomes one on
 * the closed loop, which the ordinary checker answers. */
#pragma once

#include "checker/check_property.h"
#include "checker/task.h"
#include "controllers/restate.h"

/* It may not be moved. */
typedef struct {
    lw_task task; /* on the loop, with the open choices that are worst for it */
    bool breaks_enforce;

    lw_closed_loop loop;
    lw_restater restater;
    lw_request request;
} lw_controlled_task;

/* The arguments must outlive the result. Clear it whatever happens. A number without a threshold is
 * worst where it is least, unless it asks for a `min`. */
bool lw_controlled_task_init(lw_controlled_task *controlled, const lw_fsc *fsc, const lw_task *task,
                             lw_error *err);
void lw_controlled_task_clear(lw_controlled_task *controlled);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_controlled_task, lw_controlled_task_clear)

/* The probability that a run comes to a state where the controller has no answer, before the
 * property is settled; the greatest over the starts. */
bool lw_unanswered_probability(const lw_controlled_task *controlled, double *probability,
                               lw_error *err);

/* That as a sentence without its full stop. Release with g_free. */
char *lw_describe_unanswered(const lw_controlled_task *controlled, double probability);

/* The outcome of a requirement. Ties are settled in rationals. */
bool lw_fsc_outcome(const lw_fsc *fsc, const lw_task *task, lw_outcome *outcome, lw_error *err);

/* As lw_check_property. A number that asks for neither `min` nor `max` is a range if open choices
 * change it. */
bool lw_fsc_check_property(const lw_fsc *fsc, lw_checker *checker, const lw_constants *constants,
                           const lw_expr *property, lw_property_result *result, double *unanswered,
                           lw_error *err);

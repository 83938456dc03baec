/* Controllers and simulation: the model's family does the work. */
#include "leeway/simulate.h"

#include "base/floats.h"
#include "interfaces/api/study.h"
#include "interfaces/api/subject.h"

static bool export(const lw_held_subject *held, const lw_export *to, lw_error *err)
{
    if (!held->family->export_controller)
        return lw_unsupported(err, LW_NOWHERE, "exporting the controller of a %s is not supported",
                              held->family->name);
    return held->family->export_controller(&held->subject, to, err);
}

bool lw_model_export_controller(lw_context *context, const lw_query *query, const lw_export *to,
                                lw_error *err)
{
    LW_DEFAULT_FLOATS(context);
    g_auto(lw_held_subject) held;
    return lw_hold_model(&held, context, query, err) && export(&held, to, err);
}

bool lw_study_export_controller(lw_study *study, const char *at, const lw_export *to, lw_error *err)
{
    LW_DEFAULT_FLOATS(study->context);
    g_auto(lw_held_subject) held;
    return lw_hold_node(&held, study, at, err) && export(&held, to, err);
}

static bool simulate(const lw_held_subject *held, const lw_simulation *simulation,
                     lw_simulated_fn *receive, void *user, lw_error *err)
{
    double confidence = simulation->confidence;
    if (confidence != 0 && !(confidence >= 0.5 && confidence < 1))
        return lw_fail(err, LW_NOWHERE, "the confidence must be at least 0.5 and below 1");
    if (simulation->runs > LW_MAX_RUNS)
        return lw_unsupported(err, LW_NOWHERE, "a simulation has at most %d runs", LW_MAX_RUNS);
    if (!held->family->simulate)
        return lw_unsupported(err, LW_NOWHERE, "simulating a %s is not supported",
                              held->family->name);
    return held->family->simulate(&held->subject, simulation, receive, user, err);
}

bool lw_model_simulate(lw_context *context, const lw_query *query, const lw_simulation *simulation,
                       lw_simulated_fn *receive, void *user, lw_error *err)
{
    LW_DEFAULT_FLOATS(context);
    g_auto(lw_held_subject) held;
    return lw_hold_model(&held, context, query, err) &&
           simulate(&held, simulation, receive, user, err);
}

bool lw_study_simulate(lw_study *study, const char *at, const lw_simulation *simulation,
                       lw_simulated_fn *receive, void *user, lw_error *err)
{
    LW_DEFAULT_FLOATS(study->context);
    g_auto(lw_held_subject) held;
    return lw_hold_node(&held, study, at, err) && simulate(&held, simulation, receive, user, err);
}

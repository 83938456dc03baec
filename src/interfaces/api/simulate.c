/* Controllers and simulation: the model's family does the work. */
#include "interfaces/api/instance.h"

typedef struct {
    const lw_export *to;
    lw_controller *data;
} export_call;

static bool export(const lw_family *family, lw_subject *subject, void *arguments, lw_error *err)
{
    const export_call *call = arguments;
    if (!family->export_controller)
        return lw_unsupported(err, LW_NOWHERE, "exporting the controller of a %s is not supported",
                              family->name);
    return family->export_controller(subject, call->to, call->data, err);
}

bool lw_instance_export_controller(lw_instance *instance, const char *property, const lw_export *to,
                                   lw_error *err)
{
    return lw_instance_run(instance, property, export, &(export_call){to, NULL}, err);
}

lw_controller *lw_instance_controller(lw_instance *instance, const char *property,
                                      const char *requirement, lw_error *err)
{
    export_call call = {&(lw_export){.requirement = requirement}, g_new0(lw_controller, 1)};
    if (!lw_instance_run(instance, property, export, &call, err))
        g_clear_pointer(&call.data, lw_controller_free);
    return call.data;
}

void lw_controller_free(lw_controller *controller)
{
    if (!controller)
        return;
    lw_free(controller->rows);
    lw_free(controller->valuations);
    g_strfreev(controller->variables);
    g_strfreev(controller->actions);
    g_free(controller);
}

typedef struct {
    const lw_simulation *simulation;
    lw_simulated_fn *receive;
    void *user;
} simulation_call;

static bool simulate(const lw_family *family, lw_subject *subject, void *arguments, lw_error *err)
{
    const simulation_call *call = arguments;
    double confidence = call->simulation->confidence;
    if (confidence != 0 && !(confidence >= 0.5 && confidence < 1))
        return lw_fail(err, LW_NOWHERE, "the confidence must be at least 0.5 and below 1");
    if (call->simulation->runs > LW_MAX_RUNS)
        return lw_unsupported(err, LW_NOWHERE, "a simulation has at most %d runs", LW_MAX_RUNS);
    if (!family->simulate)
        return lw_unsupported(err, LW_NOWHERE, "simulating a %s is not supported", family->name);
    return family->simulate(subject, call->simulation, call->receive, call->user, err);
}

bool lw_instance_simulate(lw_instance *instance, const char *property,
                          const lw_simulation *simulation, lw_simulated_fn *receive, void *user,
                          lw_error *err)
{
    return lw_instance_run_controlled(instance, property, simulate,
                                      &(simulation_call){simulation, receive, user}, err);
}

/* Controllers and simulation: the model's family does the work. */
#include "interfaces/api/instance.h"

static bool export(const lw_family *family, lw_subject *subject, void *to, lw_error *err)
{
    if (!family->export_controller)
        return lw_unsupported(err, LW_NOWHERE, "exporting the controller of a %s is not supported",
                              family->name);
    return family->export_controller(subject, to, err);
}

bool lw_instance_export_controller(lw_instance *instance, const char *property, const lw_export *to,
                                   lw_error *err)
{
    return lw_instance_run(instance, property, export, (void *)to, err);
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
    return lw_instance_run(instance, property, simulate,
                           &(simulation_call){simulation, receive, user}, err);
}

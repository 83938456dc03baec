/* Starting a monitor on a study. */
#include "workflows/monitor/monitor.h"

#include "base/stack.h"
#include "interfaces/api/study.h"

typedef struct {
    lw_open_study *study;
    lw_monitor_options options;
    lw_monitor *monitor;
} starting;

static bool start(void *arguments, lw_error *err)
{
    starting *call = arguments;
    if (!call->study)
        return lw_unsupported(err, LW_NOWHERE,
                              "the monitor needs a study that is read from a file");
    call->monitor = lw_monitor_start(call->study, call->options, err);
    return call->monitor != NULL;
}

lw_monitor *lw_monitor_new(lw_study *study, const lw_monitor_options *options, lw_error *err)
{
    if (study->controller) {
        lw_unsupported(err, LW_NOWHERE, "the monitor does not take a saved controller");
        return NULL;
    }
    starting call = {study->file, options ? *options : (lw_monitor_options){0}, NULL};
    return lw_guarded_call(study->context, start, &call, err) ? call.monitor : NULL;
}

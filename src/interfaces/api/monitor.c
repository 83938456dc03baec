/* Starting a monitor on a study. */
#include "workflows/monitor/monitor.h"

#include "base/floats.h"
#include "interfaces/api/study.h"

lw_monitor *lw_monitor_new(lw_study *study, const lw_monitor_options *options, lw_error *err)
{
    LW_DEFAULT_FLOATS(study->context);
    if (!study->file) {
        lw_unsupported(err, LW_NOWHERE, "the monitor needs a study that is read from a file");
        return NULL;
    }
    return lw_monitor_start(study->file, options ? *options : (lw_monitor_options){0}, err);
}

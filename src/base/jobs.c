#include "base/jobs.h"

#include <stdatomic.h>

#include "base/memory.h"

static void run_side_by_side(lw_context *context, size_t count, lw_job *job, void *user, bool *done)
{
    atomic_bool failed = false;
#pragma omp parallel for schedule(dynamic) num_threads(lw_threads(context))
    for (size_t turn = 0; turn < count; turn++) {
        /* Models mostly grow towards one end of an axis, and the largest should not come last. */
        size_t i = turn % 2 ? turn / 2 : count - 1 - turn / 2;
        lw_error ignored;
        if (atomic_load(&failed))
            continue;
        done[i] = lw_keep_going(context, &ignored) && job(user, i, &ignored);
        if (!done[i])
            atomic_store(&failed, true);
    }
}

bool lw_run_jobs(lw_context *context, size_t count, bool spread, lw_job *job, void *user,
                 lw_error *err)
{
    LW_AUTO bool *done = NULL;
    if (spread && count > 1 && lw_threads(context) > 1) {
        done = LW_NEW(context, bool, count, err);
        if (!done)
            return false;
        run_side_by_side(context, count, job, user, done);
    }
    for (size_t i = 0; i < count; i++)
        if (!(done && done[i]) && !(lw_keep_going(context, err) && job(user, i, err)))
            return false;
    return true;
}

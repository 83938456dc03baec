/* Independent jobs, spread over threads as far as memory allows. */
#pragma once

#include "base/context.h"

typedef bool lw_job(void *user, size_t index, lw_error *err);

/* Runs the jobs from 0 to `count` - 1, side by side if `spread`. If one fails there, those that
 * are left run one by one, that one included. So jobs that only fit in memory alone still succeed,
 * and the error is that of the first job that fails alone, whatever the threads. */
bool lw_run_jobs(lw_context *context, size_t count, bool spread, lw_job *job, void *user,
                 lw_error *err);

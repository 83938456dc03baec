/* One run of a solver for many tasks. */
#ifndef LW_CHECK_PASS_H
#define LW_CHECK_PASS_H

#include "check/task.h"

/* Tasks with equal keys can share a pass. The task owns the key. */
const lw_key *lw_pass_key(const lw_task *task);

/* Gives each of the tasks, which have one key, its summary: from the checker's memory if an earlier
 * pass left the very same there, or else by solving for all at once. Passes of different keys may
 * run in different threads. */
bool lw_pass_run(lw_task *const *tasks, size_t count, bool verdict_only, lw_error *err);

#endif

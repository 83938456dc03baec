/* One run of a solver for many tasks. */
#ifndef LW_ORACLES_PRISM_BATCH_PASS_H
#define LW_ORACLES_PRISM_BATCH_PASS_H

#include "checker/task.h"

/* Tasks with equal keys can share a pass. The task owns the key. */
const lw_key *lw_pass_key(const lw_task *task);

typedef struct lw_pass lw_pass;

/* Takes over a pass, which borrows its tasks. */
typedef bool lw_pass_taker(void *user, lw_pass *pass, lw_error *err);

/* The tasks have one key. Where an earlier pass left the very same summary in the checker's memory,
 * it goes to `summaries`, at the task's `index`. The other tasks get passes. Calls for different
 * keys may run in different threads. */
bool lw_passes_plan(lw_task *const *tasks, size_t count, bool verdict_only, lw_summary *summaries,
                    lw_pass_taker *take, void *user, lw_error *err);

/* Fills in the summaries of the pass's tasks, for the space of `checker`. If that is the tasks' own
 * checker, it remembers all that was solved. Threads may share a pass. */
bool lw_pass_solve(const lw_pass *pass, lw_checker *checker, lw_summary *summaries, lw_error *err);

/* The tasks that it has made for neighbours. */
size_t lw_pass_neighbour_count(const lw_pass *pass);

void lw_pass_free(lw_pass *pass);

#endif

/* One run of a solver for many tasks. */
#pragma once

#include "oracles/prism/batch/sharing.h"

typedef struct lw_pass lw_pass;

/* Takes over a pass, which borrows its tasks. */
typedef bool lw_pass_taker(void *user, lw_pass *pass, lw_error *err);

/* The tasks have one lw_pass_key. A task whose summary is in the checker's cache gets it at once,
 * in `summaries[task->index]`. The others get passes. Calls for different keys may overlap. */
bool lw_passes_plan(lw_task *const *tasks, size_t count, bool verdict_only, lw_summary *summaries,
                    lw_pass_taker *take, void *user, lw_error *err);

/* Fills in the summaries of the pass's tasks, for the space of `checker`. If that is the tasks' own
 * checker, it caches all that was solved. Threads may share a pass. */
bool lw_pass_solve(const lw_pass *pass, lw_checker *checker, lw_summary *summaries, lw_error *err);

/* The tasks that it has made for neighbours. */
size_t lw_pass_neighbour_count(const lw_pass *pass);

void lw_pass_free(lw_pass *pass);

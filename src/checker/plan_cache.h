/* Products and plans rest on the graph alone, so the models of a sweep that differ only in weights
 * or rewards share them. */
#pragma once

#include "checker/problem.h"

/* A problem and its plan.  */
typedef struct {
    const lw_problem *problem;
    const lw_plan *plan;     /* NULL unless the checker has one that fits */
    lw_key key;              /* empty if nothing is to be shared */
    lw_problem *own_problem; /* NULL if `problem` is the checker's */

} lw_cached_plan;

/* Finds the problem. `wanted_key` identifies `wanted`, or is NULL to share nothing. Start `found`
 * as all zero, and clear it whatever happens. */
bool lw_cached_plan_init(lw_cached_plan *found, const lw_question *question, const lw_set *wanted,
                         const lw_key *wanted_key, lw_error *err);
void lw_cached_plan_clear(lw_cached_plan *found);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_cached_plan, lw_cached_plan_clear)

/* Finds the plan too. Not for negative rewards. */
bool lw_cached_plan_find(lw_cached_plan *found, lw_checker *checker, lw_error *err);

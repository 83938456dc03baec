/* Checks many requests on one model. Work is shared, within a batch and across batches, wherever an
 * expression is the same pointer and the constants that it mentions have the same values. */
#pragma once

#include "checker/task.h"

/* Fills an outcome per request. It may depend in its last digits on the other requests of the call
 * and on a warm start, but never on earlier calls or on the threads. Nor does which request fails,
 * if several would; `*failed`, unless it is NULL, gets its index. Warns of starts that break a
 * `keep`, and of deadlocks where they are neither allowed nor an error. */
bool lw_check_requests(lw_checker *checker, const lw_request *requests, size_t count,
                       bool verdict_only, lw_outcome *outcomes, size_t *failed, lw_error *err);

/* Requests with their sets found and their passes planned, once for all the models of one graph. */
typedef struct lw_batch_plan lw_batch_plan;

/* The plan that the checker's graph has under this name, or NULL. */
const lw_batch_plan *lw_batch_plan_find(lw_checker *checker, const lw_key *name);

/* Gives the graph such a plan. The constants in which its models differ must occur in nothing but
 * weights. It takes over `owner`, which keeps the requests and their constants alive. If there is
 * no room, it takes nothing and returns NULL. */
const lw_batch_plan *lw_batch_plan_add(lw_checker *checker, const lw_key *name,
                                       const lw_request *requests, size_t count, bool verdict_only,
                                       void *owner, GDestroyNotify release);

/* As lw_check_requests, with the same outcomes. Threads may share the plan. */
bool lw_batch_plan_check(const lw_batch_plan *plan, lw_checker *checker, lw_outcome *outcomes,
                         size_t *failed, lw_error *err);

/* The states in which a Boolean expression is true. Release with lw_free. Fails as unsupported if
 * an operator in it cannot be decided in some state. */
lw_set *lw_check_states(lw_checker *checker, const lw_constants *constants, const lw_expr *expr,
                        lw_error *err);

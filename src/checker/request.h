/* Checks a study's requirements, many at a time. */
#ifndef LW_CHECKER_REQUEST_H
#define LW_CHECKER_REQUEST_H

#include "checker/cache.h"
#include "checker/checker.h"
#include "leeway/oracle.h"

/* The ways in which nodes can differ and still share a pass of a solver. */
typedef enum { LW_DIM_BOUND, LW_DIM_START, LW_DIM_LIMITS, LW_DIM_COUNT } lw_dimension;

/* The nodes around a request's that later batches may ask for. A pass answers those too where that
 * costs little. Nothing about them can make the request fail. */
typedef struct {
    uint64_t counts[LW_DIM_COUNT];
    /* The constants of the `index`-th neighbour of `point`, on the same space, or NULL. The caller
     * frees them. It must be safe from any thread. */
    lw_constants *(*constants)(const void *self, const uint32_t *point, lw_dimension variation,
                               uint64_t index, lw_error *err);
    const void *self;
} lw_neighbours;

/* One requirement at one node. All expressions are checked and Boolean, and may hold property
 * operators. Work is shared, within a batch and across batches, wherever an expression is the same
 * pointer and the constants that it mentions have the same values. */
typedef struct {
    const lw_constants *constants;
    const lw_constants *threshold_constants; /* NULL, or for the outermost threshold alone */
    size_t echoes; /* 0, or how far back the first request is that differs only in that threshold */
    const lw_neighbours *neighbours; /* may be NULL */
    const uint32_t *point;           /* only for `neighbours` */
    const lw_expr *requirement;
    const lw_expr *start; /* NULL for the initial states */
    bool mean;
    bool allow_deadlocks;
    bool rewards_vary; /* among requests, so that plans are worth keeping */
    uint32_t keep_count, enforce_count;
    const lw_expr *const *keeps;
    const lw_expr *const *enforces;
} lw_request;

/* Fills an outcome per request. It may depend in its last digits on the other requests of the call
 * and on the trail, but never on earlier calls or on the threads. Nor does which request fails, if
 * several would; `*failed`, unless it is NULL, gets its index. Warns of starts that break a `keep`,
 * and of deadlocks where they are neither allowed nor an error. */
bool lw_check_requests(lw_checker *checker, const lw_request *requests, size_t count,
                       bool verdict_only, lw_outcome *outcomes, size_t *failed, lw_error *err);

/* Requests with their sets found and their passes planned, once for all the spaces of one graph. */
typedef struct lw_batch_plan lw_batch_plan;

/* The agenda that the checker's graph has under this name, or NULL. */
const lw_batch_plan *lw_batch_plan_find(lw_checker *checker, const lw_key *name);

/* Gives the graph such an agenda. The constants in which its spaces differ must occur in nothing
 * but weights. It takes over `owner`, which keeps the requests and their constants alive. If there
 * is no room, it takes nothing and returns NULL. */
const lw_batch_plan *lw_batch_plan_add(lw_checker *checker, const lw_key *name,
                                       const lw_request *requests, size_t count, bool verdict_only,
                                       void *owner, GDestroyNotify release);

/* As lw_check_requests, with the same outcomes. Threads may share the agenda. */
bool lw_batch_plan_check(const lw_batch_plan *agenda, lw_checker *checker, lw_outcome *outcomes,
                         size_t *failed, lw_error *err);

/* The states in which a Boolean expression is true. Release with lw_free. Fails as unsupported if
 * an operator in it cannot be decided in some state. */
lw_set *lw_check_states(lw_checker *checker, const lw_constants *constants, const lw_expr *expr,
                        lw_error *err);

#endif

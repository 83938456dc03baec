/* Checks a study's requirements, many at a time. */
#ifndef LW_CHECK_REQUEST_H
#define LW_CHECK_REQUEST_H

#include "check/checker.h"
#include "leeway/oracle.h"

/* One requirement at one node. All expressions are checked and Boolean, and may hold property
 * operators. Work is shared, within a batch and across batches, wherever an expression is the same
 * pointer and the constants that it mentions have the same values. */
typedef struct {
    const lw_constants *constants;
    /* NULL, or these constants with the axes that only move a step, time or reward bound of the
     * requirement set to their largest bound. One pass then serves later batches too. */
    const lw_constants *furthest;
    const lw_expr *requirement;
    const lw_expr *start; /* NULL for the initial states */
    bool mean;
    bool allow_deadlocks;
    uint32_t keep_count, enforce_count;
    const lw_expr *const *keeps;
    const lw_expr *const *enforces;
} lw_request;

/* Fills an outcome per request. It may depend in its last digits on the other requests of the call,
 * but never on earlier calls or on the threads. On failure the error is that of the first request
 * that fails, and `*failed`, unless it is NULL, is that request's index. Warns of starts that break
 * a `keep`, and of deadlocks where they are neither allowed nor an error. */
bool lw_check_requests(lw_checker *checker, const lw_request *requests, size_t count,
                       bool verdict_only, lw_outcome *outcomes, size_t *failed, lw_error *err);

/* The states in which a Boolean expression is true. Release with lw_free. Fails as unsupported if
 * an operator in it cannot be decided in some state. */
lw_set *lw_check_states(lw_checker *checker, const lw_constants *constants, const lw_expr *expr,
                        lw_error *err);

#endif

/* What is worth remembering about one space while properties are checked on it: selected sets,
 * reward structures, graph analysis and solutions. */
#pragma once

#include "checker/cache.h"
#include "checker/warm_start.h"
#include "solvers/graph/graph.h"
#include "space/space.h"

typedef struct lw_checker {
    const lw_space *space;
    bool shares_graph; /* `graph` and `shared` are another checker's */
    size_t budget;     /* of each cache */
    lw_graph *graph;
    lw_cache *shared;    /* what rests on the graph alone; never trimmed, as others may read it */
    lw_cache *own;       /* the rest, and all that `shared` has no room for */
    lw_cache *summaries; /* of solved requests */
    lw_warm_start *warm_start; /* may be NULL */
} lw_checker;

/* `space` must outlive the checker, and so must every expression that it is asked about. Constants
 * need only outlive the call that is given them, and must agree with the space's on all that the
 * model's commands use. Calls on one checker may not overlap; they use the threads themselves. */
lw_checker *lw_checker_new(const lw_space *space, lw_error *err);

/* A checker for a space that lw_space_reweight made from the space of `lender`. It is cheap, as it
 * shares all of the lender's work that rests on the graph alone. The lender must outlive it.
 * Checkers that share a graph may be made and used in different threads at once. */
lw_checker *lw_checker_new_sharing(lw_checker *lender, const lw_space *reweighed, lw_error *err);

/* From now on the solves of requests start from `warm_start`, and leave their solutions there. It
 * may be NULL. All its models must have one graph, and be put the same requests. */
void lw_checker_set_history(lw_checker *checker, lw_warm_start *warm_start);

/* Makes room in the caches. Whatever was looked up or stored before may be gone. */
void lw_checker_trim(lw_checker *checker);

/* Accepts NULL. */
void lw_checker_free(lw_checker *checker);

/* Warns, with an example state, if the space has deadlocks. */
void lw_warn_of_deadlocks(const lw_space *space);

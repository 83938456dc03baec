/* What is worth remembering about one space while properties are checked on it: selected sets,
 * reward structures, graph analysis and solutions. */
#ifndef LW_CHECKER_CHECKER_H
#define LW_CHECKER_CHECKER_H

#include "checker/warm_start.h"
#include "space/space.h"

typedef struct lw_checker lw_checker;

/* `space` must outlive the checker, and so must every expression that it is asked about. Constants
 * need only outlive the call that is given them, and must agree with the space's on all that the
 * model's commands use. Calls on one checker may not overlap; they use the threads themselves. */
lw_checker *lw_checker_new(const lw_space *space, lw_error *err);

/* A checker for a space that lw_space_reweight made from the space of `lender`. It is cheap, as it
 * shares all of the lender's work that rests on the graph alone. The lender must outlive it.
 * Different borrowers, and the lender, may be made and used in different threads at once. */
lw_checker *lw_checker_new_sharing(lw_checker *lender, const lw_space *reweighed, lw_error *err);

/* From now on the solves of requests start from `trail`, and leave their solutions there. It may be
 * NULL. All its models must have one graph, and be put the same requests. */
void lw_checker_set_history(lw_checker *checker, lw_warm_start *trail);

/* Accepts NULL. */
void lw_checker_free(lw_checker *checker);

/* Warns, with an example state, if the space has deadlocks. */
void lw_warn_of_deadlocks(const lw_space *space);

#endif

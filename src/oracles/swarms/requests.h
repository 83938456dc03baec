/* What the form of a property allows: exploring less, and proving it for all sizes. */
#pragma once

#include "checker/request.h"
#include "oracles/swarms/swarm.h"

/* The greatest value that a step bound takes, or infinity. */
typedef double lw_bound_fn(const void *user, const lw_expr *bound);

/* An lw_bound_fn whose `user` is the constants. */
double lw_bound_at(const void *constants, const lw_expr *bound);

/* A number of steps after which nothing can change the answer, or 0 if there is none. The request's
 * constants are not used. */
uint32_t lw_horizon(const lw_request *request, lw_bound_fn *greatest, const void *user);

/* Whether further agents can only raise the request's value, because a controller may leave them
 * idle. The abstract model then needs no choices that shrink a set. */
bool lw_monotone_in_agents(const lw_swarm *swarm, const lw_request *request);

/* A requirement that gives each P its worst controller, so that the request holds at every size if
 * this does in the abstract model; or NULL if there is none such. It lives in `arena`. */
const lw_expr *lw_worst_case_formula(lw_arena *arena, const lw_request *request);

/* `Pmax=?` as `Pmax<=1`, and `Pmin=?` as `Pmin>=0`, whose worst size is the extreme one. */
const lw_expr *lw_query_as_requirement(lw_arena *arena, const lw_expr *query);

/* Fails if the answer would depend on how many states there are, which counting changes. */
bool lw_check_countable(const lw_request *request, lw_error *err);

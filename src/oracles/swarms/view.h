/* What a question sees of a swarm: the environment, and the agents that it names. */
#pragma once

#include "checker/request.h"
#include "oracles/swarms/swarm.h"

/* The greatest J of an `x_T_J` that a question may use. */
#define LW_MAX_AGENT_NUMBER 1000

typedef struct {
    const lw_swarm *swarm;
    const lw_model *model; /* from lw_swarm_names; it must get no more variables */
    bool *seen;            /* for each of its variables */
    lw_swarm_variable *variables;
    uint32_t *highest; /* per type, the highest number of a named agent, or 0 */
} lw_swarm_view;

/* A view that names nobody. */
lw_swarm_view *lw_swarm_view_new(const lw_swarm *swarm, const lw_model *model);
/* Accepts NULL. */
void lw_swarm_view_free(lw_swarm_view *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_swarm_view, lw_swarm_view_free)

/* Adds what a checked expression, or any part of a request, mentions. */
bool lw_swarm_view_add(lw_swarm_view *view, const lw_expr *expr, lw_error *err);
bool lw_swarm_view_add_request(lw_swarm_view *view, const lw_request *request, lw_error *err);

/* Fails if a named agent is not among `counts`, which has one per type. */
bool lw_swarm_view_fits(const lw_swarm_view *view, const uint32_t *counts, lw_error *err);

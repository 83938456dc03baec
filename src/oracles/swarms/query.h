/* Questions about a probabilistic swarm, outside any study. */
#pragma once

#include "oracles/prism/loaded.h"
#include "oracles/swarms/build.h"
#include "study/family.h"

/* A swarm with the properties, sizes and faults of a query. */
typedef struct {
    lw_swarm *swarm;
    lw_loaded loaded;
    lw_sizes sizes;
    /* The latest states, which the next property may share. */
    lw_swarm_view *view;
    lw_population population;
    lw_space *space;
    lw_checker *checker;
} lw_swarm_query;

/* Builds no states. Returns NULL and fills `err` on failure. */
lw_swarm_query *lw_swarm_query_open(lw_context *context, const lw_query *query, const char *text,
                                    lw_error *err);
void lw_swarm_query_free(lw_swarm_query *in);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_swarm_query, lw_swarm_query_free)

/* On the states that one property needs, which last until the next call. Not for all sizes. */
lw_checker *lw_swarm_query_checker(lw_swarm_query *in, size_t index, lw_error *err);

/* The `check` and the `info` of a family. */
bool lw_swarm_check(lw_context *context, const lw_query *query, const char *text,
                    lw_answer_fn *receive, void *user, lw_error *err);
bool lw_swarm_inspect(lw_context *context, const lw_query *query, const char *text,
                      lw_model_info *info, lw_error *err);

/* Adds the modules, variables, actions and labels. */
void lw_swarm_list_parts(const lw_swarm *swarm, lw_model_info *info);

/* `check` and `info` for a probabilistic swarm. */
#ifndef LW_SWARMS_QUESTIONS_H
#define LW_SWARMS_QUESTIONS_H

#include "oracle/family.h"
#include "swarms/swarm.h"

/* The `check` and the `info` of a family. */
bool lw_swarm_check(lw_context *context, const lw_query *query, const char *text,
                    lw_answer_fn *receive, void *user, lw_error *err);
bool lw_swarm_inspect(lw_context *context, const lw_query *query, const char *text,
                      lw_model_info *info, lw_error *err);

/* Adds the modules, variables, actions and labels. */
void lw_swarm_list_parts(const lw_swarm *swarm, lw_model_info *info);

#endif

/* The names that properties of a swarm may use: its labels, `x_E` and `x_T_J`. */
#pragma once

#include "language/scope.h"
#include "oracles/swarms/swarm.h"

/* A model without commands that has the swarm's labels, and gets a variable for each `x_E` and
 * `x_T_J` when it is first used. `swarm` must outlive it. Returns NULL and fills `err` on failure.
 */
lw_model *lw_swarm_names(const lw_swarm *swarm, lw_error *err);

/* The same, for a logic with more variables than those. */
lw_model *lw_swarm_names_from(const lw_swarm *swarm, lw_variable_supply *variables,
                              const void *user, lw_error *err);

/* If `err` is about an unknown name, adds how variables are written. Returns false. */
bool lw_swarm_hint_names(lw_error *err);

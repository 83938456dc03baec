/* The choices of a global step, in which everybody moves at once. */
#pragma once

#include "oracles/swarms/successors.h"

/* One thread's workspace. */
typedef struct lw_global lw_global;

lw_global *lw_global_new(lw_swarm_source *source);
void lw_global_free(lw_global *global);

/* Everybody must have a move on the action. Counts spread multinomially, in one choice. A set gives
 * one choice for each set that its members can become. */
bool lw_global_add(lw_global *global, const lw_counter_state *unpacked, uint32_t action,
                   lw_rows *rows, lw_error *err);

/* The steps that a swarm can take from a state: who moves, and on which action. */
#pragma once

#include "oracles/swarms/counters.h"

typedef enum {
    LW_MOVER_INDIVIDUAL, /* the environment alone, or a tracked agent */
    LW_MOVER_CROWD,      /* one agent of a group */
    LW_MOVER_EVERYONE,   /* a global action: lw_locals_move gives each agent's move */
} lw_mover;

typedef struct {
    uint32_t action;
    lw_mover mover;
    uint32_t index;               /* of the individual or the group */
    const lw_local_move *move;    /* the mover's; NULL for everyone */
    const lw_local_move *partner; /* the environment's, if it moves along with agents; or NULL */
} lw_swarm_step;

/* One thread's list. Start it as `{0}`, and release `items` with lw_free. */
typedef struct {
    uint32_t count;
    lw_swarm_step *items; /* they point into the table, so they last until it is added to */
    size_t capacity;
} lw_steps;

/* Lists the steps, of which a deadlock has none. The state's local states must be expanded. Fails
 * if one takes a move that is an error. */
bool lw_steps_list(const lw_locals *locals, const lw_counter_state *state, lw_steps *steps,
                   lw_error *err);

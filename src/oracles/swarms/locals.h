/* The local states of a swarm's agents and environment, and the moves between them. A module taken
 * alone may have endless local states, so each is numbered when a move first leads to it, and its
 * own moves are worked out on demand. Threads may read the table while nobody adds to it. */
#pragma once

#include "oracles/swarms/swarm.h"
#include "space/explore/store.h"
#include "space/weights.h"

typedef struct {
    uint32_t target;
    uint32_t weight; /* in the table's `weights`; it has no meaning without probabilities */
} lw_result;

/* All that one action can do in one local state. Its results have distinct targets. */
typedef struct {
    uint32_t action;
    uint32_t first_result, result_count;
    /* Unless it is 0, it is an error for the whole swarm to take the move: see
     * lw_locals_report_error. */
    uint32_t error_number;
} lw_local_move;

typedef struct {
    uint32_t role;
    uint32_t place; /* its number among the agents' local states, or among the environment's */
    bool expanded;
    uint32_t first_move, move_count; /* once expanded */
} lw_local;

typedef struct lw_locals lw_locals;

typedef struct {
    /* If set, probabilities only say what is possible, commands may overlap, and leaving a range is
     * an error. If not, the rules of a `.ff` file apply. */
    bool nondeterministic;
    /* Values that every local state has after its variables. A branch leaves them as they are. */
    uint32_t flag_count;
    /* NULL, or called with `nondeterministic` for each branch in place of adding its result: it
     * calls lw_locals_add_result for each that it wants. It may change `to`. */
    bool (*vary)(void *user, lw_locals *locals, uint32_t role, uint32_t action, const int32_t *from,
                 int32_t *to, lw_error *err);
    void *user;
} lw_locals_options;

struct lw_locals {
    const lw_swarm *swarm;
    lw_locals_options options;
    uint32_t count, expanded_count;
    lw_local *items;
    uint32_t move_count, result_count;
    lw_local_move *moves;
    lw_result *results;
    lw_weights *weights;
    uint32_t agent_count;   /* of the local states, those of agents */
    uint32_t *agent_locals; /* by `place` */
    /* The rest is private. */
    lw_store store;
    uint64_t *key;
    uint32_t *latest_result; /* of each local state as a target */
    GArray *errors;
};

/* An empty table. `swarm` must outlive it. */
lw_locals *lw_locals_new(const lw_swarm *swarm, lw_locals_options options);
/* Accepts NULL. */
void lw_locals_free(lw_locals *locals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_locals, lw_locals_free)

/* The number of the local state with these variables and flags, which is added if it is new. With
 * `nondeterministic`, values out of range fail. Like the next two, it may move the table's arrays.
 */
bool lw_locals_add(lw_locals *locals, uint32_t role, const int32_t *values, uint32_t *local,
                   lw_error *err);

/* Works out the moves of a local state, unless that is done. Errors are kept with their moves, so
 * it fails only at a limit. */
bool lw_locals_expand(lw_locals *locals, uint32_t local, lw_error *err);

/* Fills an empty table with each role's initial local state, numbered as the role; one that is not
 * empty must have its initial ones. Then expands breadth first until it has `limit` local states.
 * Taken alone, a module may leave its ranges for ever, so it is not followed there. */
bool lw_locals_start(lw_locals *locals, uint32_t limit, lw_error *err);

/* Adds a result to the move that is being worked out. */
bool lw_locals_add_result(lw_locals *locals, uint32_t role, const int32_t *values, uint32_t weight,
                          lw_error *err);

static inline const lw_role *lw_locals_role(const lw_locals *locals, uint32_t local)
{
    return &locals->swarm->roles[locals->items[local].role];
}

/* Its variables, then its flags. */
static inline const int32_t *lw_locals_values(const lw_locals *locals, uint32_t local)
{
    return (const int32_t *)(locals->store.states + (size_t)local * locals->store.words + 1);
}

/* The move of an expanded local state on an action, or NULL if it is not enabled. */
static inline const lw_local_move *lw_locals_move(const lw_locals *locals, uint32_t local,
                                                  uint32_t action)
{
    const lw_local *item = &locals->items[local];
    for (uint32_t m = item->first_move; m < item->first_move + item->move_count; m++)
        if (locals->moves[m].action == action)
            return &locals->moves[m];
    return NULL;
}

/* Fills `err` with the error of a move. Returns false. */
bool lw_locals_report_error(const lw_locals *locals, const lw_local_move *move, lw_error *err);

/* Whether the variables are in their declared ranges. If not, `*variable` is the first outside. */
bool lw_role_in_range(const lw_role *role, const int32_t *values, uint32_t *variable);

/* The variables as "Robot(mode=1, tries=0)". Release with g_free. */
char *lw_locals_describe(const lw_locals *locals, uint32_t local);

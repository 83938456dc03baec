/* A concurrent game structure (Alur, Henzinger and Kupferman, 2002) with costs: in each state all
 * agents act at once, and their joint action leads to a next state at a cost in each resource. */
#pragma once

#include <glib.h>

#include "oracles/games/formats/spelling.h"

/* A coalition is a word with a bit per agent. */
#define LW_MAX_AGENTS 64
#define LW_MAX_RESOURCES 4096

#define LW_ANY_JOINT 0 /* the joint action `*`: whatever anyone does */
#define LW_ZERO_COST 0 /* the cost that is all zeros */

typedef struct {
    uint32_t source, target;
    uint32_t joint; /* in `joints` */
    uint32_t cost;  /* in `costs` */
} lw_edge;

typedef struct {
    uint32_t proposition, state;
} lw_state_label;

/* A formula that the game's own file brings, not yet parsed. */
typedef struct {
    char *text;
    lw_where where;
} lw_game_goal;

/* Read-only once finished, so threads may share it. Every state then has an edge, and either all
 * of a state's edges are LW_ANY_JOINT or none is. */
typedef struct {
    lw_context *context;
    char *file;

    uint32_t agent_count, resource_count; /* no resources in a game without costs */
    lw_catalog agents, resources;         /* their names; empty if the file gives none */
    lw_catalog states, actions, propositions;
    uint32_t start;
    lw_spellings spellings; /* of each agent's actions, and of labels */
    uint64_t *agents_with;  /* of each action: the agents that have it */

    lw_catalog joints; /* each an action per agent, as uint32_t */
    lw_catalog costs;  /* each a row of resources per payer, as uint64_t */
    bool per_agent;    /* each agent is a payer; otherwise the one payer is any coalition */

    uint32_t edge_count;
    lw_edge *edges;       /* by source, then as the file lists them */
    uint32_t *first_edge; /* of each state, and one past the last */

    size_t labelling_count;
    lw_state_label *labellings;
    GArray *goals; /* of lw_game_goal */
} lw_game;

void lw_game_free(lw_game *game);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_game, lw_game_free)

static inline uint32_t lw_game_payers(const lw_game *game)
{
    return game->per_agent ? game->agent_count : 1;
}

/* The states where a proposition holds. Release with lw_free. */
lw_set *lw_game_states_with(const lw_game *game, uint32_t proposition, lw_error *err);

/* The states that some play from the start reaches. Release with lw_free. */
lw_set *lw_game_reachable(const lw_game *game, lw_error *err);

/* For readers. All of these return NULL, LW_NONE or false, and fill `err`, on failure. */

lw_game *lw_game_new(lw_context *context, const char *file, lw_error *err);

/* Adds a name that must be new to one of the game's catalogs; `what` is "state" or the like. */
bool lw_game_declare(lw_game *game, lw_catalog *names, const char *what, lw_source_text *source,
                     lw_slice name, lw_error *err);

/* The number of a name that must be declared. */
uint32_t lw_game_look_up(const lw_catalog *names, const char *what, lw_source_text *source,
                         lw_slice name, lw_error *err);

/* The number of a label, which may be new. */
uint32_t lw_game_add_proposition(lw_game *game, lw_source_text *source, lw_slice name,
                                 lw_error *err);

/* The number of the joint action with one of `names` for each agent. All `*` is LW_ANY_JOINT. */
uint32_t lw_game_add_joint(lw_game *game, lw_source_text *source, const lw_slice *names,
                           lw_error *err);

/* The number of a cost with a row per payer. `per_agent` may not change after the first. */
uint32_t lw_game_add_cost(lw_game *game, const uint64_t *amounts, lw_error *err);

bool lw_game_add_edge(lw_game *game, lw_edge edge, lw_error *err);
bool lw_game_add_label(lw_game *game, lw_state_label labelling, lw_error *err);

/* Spells out each '*' of a single agent, sorts the edges and fills `first_edge`. */
bool lw_game_finish(lw_game *game, lw_error *err);

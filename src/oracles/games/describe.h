/* The parts of a game in words. Release each result with g_free. */
#pragma once

#include "oracles/games/game.h"

#define LW_EVERYONE UINT64_MAX

/* "rover and mechanic", or "agents 1 and 2". */
char *lw_game_name_agents(const lw_game *game, uint64_t agents);

/* What `agents` do in a joint action: "ask, check". It is "anything" for `*`. */
char *lw_game_name_actions(const lw_game *game, uint32_t joint, uint64_t agents);

/* An amount of each resource: "(5,3)". */
char *lw_game_name_amounts(const uint64_t *amounts, size_t count);

/* A resource's own name, or "b1", "b2" and so on. */
char *lw_game_name_resource(const lw_game *game, uint32_t resource);

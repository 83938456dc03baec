/* A '*' in one agent's place stands for each action that the agent has in the state. */
#pragma once

#include "oracles/games/game.h"

/* Replaces each edge that has such a '*' by one for every joint action that it stands for. An agent
 * with no named action in the state keeps '*' as its only one. Needs `first_edge`, and appends the
 * new edges, so they must be sorted again. */
bool lw_game_expand_wildcards(lw_game *game, lw_error *err);

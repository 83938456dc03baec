/* A game with the formulas that a command or a study asks about it. */
#pragma once

#include "leeway/answer.h"
#include "oracles/games/solve/coalition.h"

typedef struct {
    lw_game *game;
    lw_coalition_cache coalitions;
    lw_model *scope;
    GPtrArray *formulas; /* they live in the scope's arena */
} lw_game_query;

/* Reads the game in `text`, without formulas. Returns NULL and fills `err` on failure. */
lw_game_query *lw_game_query_new(lw_context *context, const char *file, const char *text,
                                 lw_error *err);

/* For a command. It reads the game in `text`, and the query's properties, or else its
 * property file, or else the game's own goals. There may be none. The query must outlive the
 * result. Returns NULL and fills `err` on failure. */
lw_game_query *lw_game_query_open(lw_context *context, const lw_query *query, const char *text,
                                  lw_error *err);
void lw_game_query_free(lw_game_query *asked);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_game_query, lw_game_query_free)

/* Fails if there is no formula. */
bool lw_game_query_has_formulas(const lw_game_query *asked, lw_error *err);

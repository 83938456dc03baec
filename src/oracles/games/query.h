/* A game with the formulas that a command or a study asks about it. */
#pragma once

#include "leeway/answer.h"
#include "oracles/games/bounds.h"
#include "oracles/games/solve/coalition.h"

typedef struct {
    const lw_atl_bounds *bounds;
    uint64_t *amounts; /* of each bound */
} lw_game_property;

typedef struct {
    lw_game *game;
    lw_coalition_cache coalitions;
    lw_model *scope;
    GPtrArray *formulas;
    lw_game_property *items; /* of each formula; they live in the scope's arena */
} lw_game_query;

/* Reads the game in `text`, without formulas. Returns NULL and fills `err` on failure. */
lw_game_query *lw_game_query_new(lw_context *context, const char *file, const char *text,
                                 lw_error *err);

/* Makes `items`, once the scope is complete, and flags the constants that they use.
 * `allow_unknowns` is as for lw_atl_bounds_check. */
bool lw_game_query_check_bounds(lw_game_query *asked, bool allow_unknowns, bool *used,
                                lw_error *err);

/* Fills the `amounts` of each item. */
bool lw_game_query_set_amounts(lw_game_query *asked, const lw_constants *constants, lw_error *err);

/* Does all that for a command. It reads the game in `text`, and the query's properties, or else its
 * property file, or else the game's own goals. There may be none. The query must outlive the
 * result. Returns NULL and fills `err` on failure. */
lw_game_query *lw_game_query_open(lw_context *context, const lw_query *query, const char *text,
                                  lw_error *err);
void lw_game_query_free(lw_game_query *asked);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_game_query, lw_game_query_free)

/* Fails if there is no formula. */
bool lw_game_query_has_formulas(const lw_game_query *asked, lw_error *err);

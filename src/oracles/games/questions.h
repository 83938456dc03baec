/* A game with the formulas that a command asks about it. */
#ifndef LW_ORACLES_GAMES_QUESTIONS_H
#define LW_ORACLES_GAMES_QUESTIONS_H

#include "leeway/answer.h"
#include "oracles/games/bounds.h"
#include "oracles/games/team.h"

typedef struct {
    const lw_atl_bounds *bounds;
    uint64_t *amounts; /* of each bound */
} lw_game_question;

typedef struct {
    lw_game *game;
    lw_teams teams;
    lw_model *scope;
    GPtrArray *formulas;
    lw_game_question *items; /* of each formula; they live in the scope's arena */
} lw_game_questions;

/* Reads the game in `text`, and the query's properties, or else its property file, or else the
 * game's own goals. There may be none. The query must outlive the result. Returns NULL and fills
 * `err` on failure. */
lw_game_questions *lw_game_questions_read(lw_context *context, const lw_query *query,
                                          const char *text, lw_error *err);
void lw_game_questions_free(lw_game_questions *questions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_game_questions, lw_game_questions_free)

/* Fails if there is no formula. */
bool lw_game_questions_exist(const lw_game_questions *questions, lw_error *err);

#endif

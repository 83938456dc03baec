/* A game as the oracle of a study. Axes and consts stand in the bounds of its requirements. */
#ifndef LW_ORACLES_GAMES_ORACLE_H
#define LW_ORACLES_GAMES_ORACLE_H

#include "oracles/games/bounds.h"
#include "oracles/games/solve/checker.h"
#include "study/binding.h"

typedef struct {
    const lw_atl_bounds *bounds;
    lw_atl_checker *judge;
} lw_game_requirement;

/* The `self` of the study's oracle. */
typedef struct {
    lw_game *game;
    lw_coalition_cache teams;
    lw_model *scope;
    lw_binding *binding;
    lw_set *starts;
    GPtrArray *formulas;
    lw_game_requirement *requirements; /* of each formula */
} lw_game_oracle;

/* The `open` of the family. */
bool lw_game_open_study(lw_open_study *study, lw_error *err);

/* Fills in an amount for each bound of a requirement at a point. */
bool lw_game_oracle_amounts(const lw_game_oracle *oracle, uint32_t requirement,
                            const uint32_t *point, uint64_t *amounts, lw_error *err);

#endif

/* A game as the oracle of a study. Axes and consts stand in the bounds of its requirements. */
#pragma once

#include "oracles/games/query.h"
#include "oracles/games/solve/checker.h"
#include "study/binding.h"

/* The `self` of the study's oracle. */
typedef struct {
    lw_game_query *asked;      /* its formulas are the requirements */
    lw_atl_checker **checkers; /* of each formula */
    lw_binding *binding;
    lw_set *starts;
} lw_game_oracle;

/* Gives the bounds of every requirement the amounts that they have at a point. */
bool lw_game_oracle_move_to(lw_game_oracle *oracle, const uint32_t *point, lw_error *err);

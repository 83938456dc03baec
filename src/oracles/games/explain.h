/* Why a formula is true or false: the family's `explain` and `draw`. */
#ifndef LW_ORACLES_GAMES_EXPLAIN_H
#define LW_ORACLES_GAMES_EXPLAIN_H

#include "study/family.h"

bool lw_game_explain(const lw_subject *subject, lw_story *story, lw_error *err);

/* The strategies for the formulas; or the game itself, if there are none. */
bool lw_game_illustrate(const lw_subject *subject, lw_diagram *diagram, lw_error *err);

#endif

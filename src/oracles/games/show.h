/* Games and their witnesses as stories and diagrams. */
#pragma once

#include "oracles/games/solve/witness.h"
#include "study/presentation.h"

/* `subject` is the text of the coalition operator. */
void lw_game_witness_tell(const lw_game_witness *witness, const char *subject, lw_story *story);
bool lw_game_witness_draw(const lw_game_witness *witness, const char *subject, lw_diagram *diagram,
                          lw_error *err);

/* All states with their propositions, and all joint actions with their costs. */
bool lw_game_draw(const lw_game *game, lw_diagram *diagram, lw_error *err);

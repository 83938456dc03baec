/* A first study for a game: the family's `starter`. */
#ifndef LW_ORACLES_GAMES_STARTER_H
#define LW_ORACLES_GAMES_STARTER_H

#include "study/family.h"

/* Each name that stands in place of a bound becomes an attribute. Without a formula, it asks what
 * all agents together need to reach the last proposition. */
bool lw_game_starter(const lw_subject *subject, GString *study, lw_error *err);

#endif

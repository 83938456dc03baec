/* Games as a row of the table of families. */
#ifndef LW_GAMES_FAMILY_H
#define LW_GAMES_FAMILY_H

#include "oracle/family.h"

extern const lw_family lw_game_family;

#endif

/* Making a game from answers to plain questions. */
#pragma once

#include "leeway/starter.h"

/* The game in the line format, with a goal; or NULL and `err` if the answers end too soon. Release
 * with g_free. */
char *lw_game_interview(lw_context *context, lw_ask_fn *ask, void *user, lw_error *err);

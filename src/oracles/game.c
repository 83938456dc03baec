/* The family of games, in either of their two formats. */
#include "oracles/families.h"
#include "oracles/games/commands.h"
#include "oracles/games/formats/formats.h"

static bool recognise(const char *text)
{
    return lw_game_is_lines(text) || lw_game_is_matrix(text);
}

const lw_family lw_game_family = {
    .name = "game",
    .recognise = recognise,
    .has_goals = true,
    .open = lw_game_open_study,
    .check = lw_game_check,
    .info = lw_game_inspect,
    .explain = lw_game_explain,
    .draw = lw_game_illustrate,
    .starter = lw_game_starter,
};

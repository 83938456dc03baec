/* The two file formats of games: VITAMIN's matrices (CGS and costCGS), and one move per line. */
#pragma once

#include "oracles/games/game.h"

/* Whether a text is meant as a game in that format, even a faulty one. */
bool lw_game_is_matrix(const char *text);
bool lw_game_is_lines(const char *text);

/* These return a finished game, which borrows nothing, or NULL and `err`. A `draft` is still being
 * written: the start and moves may be missing. */
lw_game *lw_game_read_matrix(lw_context *context, const char *file, const char *text,
                             lw_error *err);
lw_game *lw_game_read_lines(lw_context *context, const char *file, const char *text, bool draft,
                            lw_error *err);

static inline lw_game *lw_game_read(lw_context *context, const char *file, const char *text,
                                    lw_error *err)
{
    return lw_game_is_lines(text) ? lw_game_read_lines(context, file, text, false, err)
                                  : lw_game_read_matrix(context, file, text, err);
}

/* Whether the line format can hold a name without quotes. */
bool lw_game_name_is_bare(const char *name);

/* The game in the line format, or NULL and `err`. Release with g_free. */
char *lw_game_write_lines(const lw_game *game, lw_error *err);

/* Writing a first study, or a new game: what `leeway new` does. None of these replaces a file. */
#ifndef LEEWAY_STARTER_H
#define LEEWAY_STARTER_H

#include "leeway/answer.h"

/* Writes to `path` a commented study of the query's model and properties. */
bool lw_starter_write_study(lw_context *context, const lw_query *query, const char *path,
                            lw_error *err);

/* Puts a question to the user, after the `complaint` about the last answer unless that is NULL.
 * Returns one line, which must last until the next call, or NULL if there are no more answers. */
typedef const char *lw_ask_fn(void *user, const char *complaint, const char *question);

/* Asks for the parts of a game until each is right, and writes it with one move per line. */
bool lw_starter_ask_game(lw_context *context, lw_ask_fn *ask, void *user, const char *path,
                         lw_error *err);

/* Writes the game in the file `model` with one move per line. */
bool lw_starter_convert_game(lw_context *context, const char *model, const char *path,
                             lw_error *err);

#endif

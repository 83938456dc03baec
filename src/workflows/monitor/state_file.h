/* The file that keeps a monitor's state. Each line is a whole record, a JSON object with the
 * format's version and a checksum, and the last sound one counts. So saving is one short append,
 * and a kill can tear only the record that it was writing. From time to time the file is replaced,
 * in one step, by its latest record. */
#pragma once

#include <jansson.h>

#include "base/context.h"

typedef struct lw_state_file lw_state_file;

/* Locks the file and sets `*record`, to NULL if there is none yet. A file with damage is copied
 * aside, with a warning. One without any sound record is an error, and is left as it is. */
lw_state_file *lw_state_file_open(lw_context *context, const char *path, json_t **record,
                                  lw_error *err);
/* Accepts NULL. */
void lw_state_file_close(lw_state_file *state);

/* It adds its own keys to the record. */
bool lw_state_file_save(lw_state_file *state, json_t *record, lw_error *err);

/* The file that keeps a monitor's state. Each line is a whole record, a JSON object with the
 * format's version and a checksum, and the last sound one counts. So saving is one short append,
 * and a kill can tear only the record that it was writing. From time to time the file is replaced,
 * in one step, by its latest record. */
#ifndef LW_MONITOR_LEDGER_H
#define LW_MONITOR_LEDGER_H

#include <jansson.h>

#include "base/context.h"

typedef struct lw_ledger lw_ledger;

/* Locks the file and sets `*record`, to NULL if there is none yet. A file with damage is copied
 * aside, with a warning. One without any sound record is an error, and is left as it is. */
lw_ledger *lw_ledger_open(lw_context *context, const char *path, json_t **record, lw_error *err);
/* Accepts NULL. */
void lw_ledger_close(lw_ledger *ledger);

/* It adds its own keys to the record. */
bool lw_ledger_save(lw_ledger *ledger, json_t *record, lw_error *err);

#endif

/* What an oracle leaves besides outcomes, carried to another run or process. The notes are strings
 * that end with NUL: first the model's size as JSON, and then the kind and texts of each warning.
 */
#pragma once

#include "study/study.h"

GString *lw_notes_write(const lw_open_study *study);

/* Records the warnings, and merges the size into `size`. */
void lw_notes_read(lw_context *context, const char *notes, size_t length, json_t *size);

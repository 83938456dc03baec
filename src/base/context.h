/* The library's side of a context. Every call here is safe from any thread. */
#pragma once

#include "base/error.h"

/* The threads for a parallel region. It is 1 inside another one, so work that is spread over
 * nodes is not spread again within each node. */
int lw_threads(const lw_context *context);

/* Returns false, and fills `err`, once the job is cancelled. Cheap enough for every iteration. */
bool lw_keep_going(const lw_context *context, lw_error *err);

void lw_progress(lw_context *context, const char *stage, uint64_t done, uint64_t total);

/* Records a warning. Of those with one place and one `format`, the first in alphabetical order is
 * kept, so a study repeats none, and the threads' timing changes nothing. */
void lw_warn(lw_context *context, lw_where where, const char *format, ...) LW_PRINTF(3);

/* Like lw_context_warning, but the same wherever the files are kept. */
const char *lw_warning_without_folder(const lw_context *context, size_t index);

/* For carrying warnings over from another run: the place and format of lw_context_warning's
 * `index`, and recording a warning from that and its two texts. */
const char *lw_warning_kind(const lw_context *context, size_t index);
void lw_warn_again(lw_context *context, const char *kind, const char *text,
                   const char *without_folder);

/* The memory budget, in bytes. lw_alloc charges it; so may a caller for memory held elsewhere. */
bool lw_memory_charge(lw_context *context, size_t bytes, lw_error *err);
void lw_memory_refund(lw_context *context, size_t bytes);
size_t lw_memory_left(const lw_context *context);

/* Memory for trees: many small pieces that are released together. One thread at a time. */
#pragma once

#include <glib.h>

#include "base/context.h"
#include "base/number.h"

typedef struct lw_arena lw_arena;

lw_arena *lw_arena_new(lw_context *context);
/* Accepts NULL. */
void lw_arena_free(lw_arena *arena);

lw_context *lw_arena_context(const lw_arena *arena);

/* Zeroed memory, and copies. These do not fail, but count against the memory budget. */
void *lw_arena_alloc(lw_arena *arena, size_t count, size_t size);
void *lw_arena_copy(lw_arena *arena, const void *items, size_t count, size_t size);
char *lw_arena_text(lw_arena *arena, const char *text, size_t length);
#define LW_ARENA_NEW(arena, type, count) ((type *)lw_arena_alloc(arena, count, sizeof(type)))

/* A copy of the items of `array`. */
void *lw_arena_array(lw_arena *arena, GArray *array);

/* A number, 0 at first, that the arena clears. */
lw_number *lw_arena_number(lw_arena *arena);

/* Fails once the arena has outgrown the memory budget, or the job is cancelled. */
bool lw_arena_keep_going(lw_arena *arena, lw_error *err);

/* Arrays whose size follows the input. They count against the context's budget, and running out
 * is an error (LW_UNSUPPORTED), where GLib would abort. Safe from any thread. */
#pragma once

#include "base/context.h"

/* Zeroed and aligned to 64 bytes. Returns NULL and fills `err` on failure. */
void *lw_alloc(lw_context *context, size_t count, size_t size, lw_error *err);
#define LW_NEW(context, type, count, err) ((type *)lw_alloc(context, count, sizeof(type), err))

/* Makes `*array`, which may be NULL, hold at least `count` items, keeping its content. It grows
 * ahead of need, so calling it for each new item is cheap. New items are zero. On failure the
 * array is unchanged. */
bool lw_reserve(lw_context *context, void *array, size_t count, size_t size, lw_error *err);
#define LW_RESERVE(context, array, count, err)                                                     \
    lw_reserve(context, &(array), count, sizeof *(array), err)

/* The items that an array, which may be NULL, holds without moving. */
size_t lw_array_capacity(const void *array, size_t size);
#define LW_ARRAY_CAPACITY(array) lw_array_capacity(array, sizeof *(array))

/* Gives back what an array, which may be NULL, has beyond `count` items. It does not move. */
void lw_trim(void *array, size_t count, size_t size);
#define LW_TRIM(array, count) lw_trim(array, count, sizeof *(array))

/* Has the system supply the pages that begin among the bytes `from` to `to`, as far as the array,
 * which may be NULL, goes. Threads that meet on a fresh page would each wait, and each clear one.
 */
void lw_prefault(void *array, size_t from, size_t to);
bool lw_has_page_start(size_t from, size_t to); /* whether there are any */

/* Accepts NULL. */
void lw_free(void *array);

/* The same for each argument. */
#define LW_FREE_ALL(...)                                                                           \
    lw_free_all((void *[]){__VA_ARGS__}, sizeof(void *[]){__VA_ARGS__} / sizeof(void *))
void lw_free_all(void *const *arrays, size_t count);

/* Frees a local array when it goes out of scope: `LW_AUTO double *x = LW_NEW(...)`. */
void lw_free_indirect(void *array);
#define LW_AUTO __attribute__((cleanup(lw_free_indirect)))

#include "language/arena.h"

#include <stdalign.h>
#include <string.h>

#define BLOCK_BYTES ((size_t)1 << 15)

struct lw_arena {
    lw_context *context;
    GPtrArray *blocks, *numbers;
    char *next;
    size_t left, charged;
    bool over_budget;
    lw_error refusal;
};

static void clear_number(void *number)
{
    lw_number_clear(number);
}

lw_arena *lw_arena_new(lw_context *context)
{
    lw_arena *arena = g_new0(lw_arena, 1);
    arena->context = context;
    arena->blocks = g_ptr_array_new_with_free_func(g_free);
    arena->numbers = g_ptr_array_new_with_free_func(clear_number);
    return arena;
}

void lw_arena_free(lw_arena *arena)
{
    if (!arena)
        return;
    lw_memory_refund(arena->context, arena->charged);
    g_ptr_array_unref(arena->numbers);
    g_ptr_array_unref(arena->blocks);
    g_free(arena);
}

lw_context *lw_arena_context(const lw_arena *arena)
{
    return arena->context;
}

static void *add_block(lw_arena *arena, size_t bytes)
{
    if (lw_memory_charge(arena->context, bytes, &arena->refusal))
        arena->charged += bytes;
    else
        arena->over_budget = true;
    void *block = g_malloc0(bytes);
    g_ptr_array_add(arena->blocks, block);
    return block;
}

void *lw_arena_alloc(lw_arena *arena, size_t count, size_t size)
{
    size_t bytes = (MAX(count * size, 1) + alignof(double) - 1) / alignof(double) * alignof(double);
    if (bytes > BLOCK_BYTES / 8)
        return add_block(arena, bytes);
    if (bytes > arena->left) {
        arena->next = add_block(arena, BLOCK_BYTES);
        arena->left = BLOCK_BYTES;
    }
    void *piece = arena->next;
    arena->next += bytes;
    arena->left -= bytes;
    return piece;
}

void *lw_arena_copy(lw_arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = lw_arena_alloc(arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

char *lw_arena_text(lw_arena *arena, const char *text, size_t length)
{
    return memcpy(lw_arena_alloc(arena, length + 1, 1), text, length);
}

void *lw_arena_array(lw_arena *arena, GArray *array)
{
    return lw_arena_copy(arena, array->data, array->len, g_array_get_element_size(array));
}

lw_number *lw_arena_number(lw_arena *arena)
{
    lw_number *number = LW_ARENA_NEW(arena, lw_number, 1);
    lw_number_init(number);
    g_ptr_array_add(arena->numbers, number);
    return number;
}

bool lw_arena_keep_going(lw_arena *arena, lw_error *err)
{
    if (!arena->over_budget)
        return lw_keep_going(arena->context, err);
    *err = arena->refusal;
    return false;
}

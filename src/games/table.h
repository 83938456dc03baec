/* Numbers distinct byte strings (names, joint actions, cost vectors) in order of first appearance. */
#ifndef LW_GAMES_TABLE_H
#define LW_GAMES_TABLE_H

#include "solve/solve.h"

/* All zero is an empty table. */
typedef struct {
    uint32_t count;
    char *bytes; /* each item: its length in 4 bytes, itself at a multiple of 8, then a NUL */
    size_t used;
    uint32_t *offsets; /* of each item, in units of 8 bytes */
    struct lw_table_slot *slots;
    size_t slot_count;
} lw_table;

void lw_table_clear(lw_table *table);

/* The item's number, or LW_NONE if it is absent. */
uint32_t lw_table_find(const lw_table *table, const void *item, size_t length);

/* The item's number, which is the old `count` if it is new. LW_NONE and `err` on failure. */
uint32_t lw_table_add(lw_context *context, lw_table *table, const void *item, size_t length,
                      lw_error *err);

/* Aligned to 8 bytes and followed by a NUL. Adding to the table may move it. */
static inline const void *lw_table_item(const lw_table *table, uint32_t number)
{
    return table->bytes + (size_t)table->offsets[number] * 8;
}

static inline const char *lw_table_name(const lw_table *table, uint32_t number)
{
    return lw_table_item(table, number);
}

/* Adds the nearest name in the table to the message, if one is near. Returns false. */
bool lw_table_suggest(const lw_table *table, const char *name, size_t length, lw_error *err);

#endif

/* Interning: numbering distinct items, so that equal items get one number.
 *
 * The table is a hash index with linear probing. It holds only hashes and numbers: the caller keeps
 * the items in arrays of its own, and says whether one equals a key. To intern a key:
 *
 *     uint32_t number = lw_intern_find(&table, hash, is_item, &key);
 *     if (number == LW_NOT_INTERNED)
 *         ... lw_intern_reserve, store the item as `number`, lw_intern_add ...
 *
 * One thread at a time may change a table. Packed states have a faster table of their own, which
 * threads share (space/explore/store.h). */
#pragma once

#include <assert.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/simd.h"

#define LW_NOT_INTERNED UINT32_MAX

typedef struct {
    uint32_t hash;
    uint32_t number_plus_one; /* 0 in a free slot */
} lw_intern_slot;

/* All zero is an empty table. It is at most half full, and counts against the memory budget. */
typedef struct {
    lw_intern_slot *slots;
    size_t slot_count; /* 0, or a power of two */
    size_t count;
} lw_intern_table;

void lw_intern_clear(lw_intern_table *table);

/* Makes room for `count` items in all. On failure the table is unchanged. */
bool lw_intern_reserve(lw_context *context, lw_intern_table *table, size_t count, lw_error *err);

/* Whether the item with this number equals the key. */
typedef bool lw_intern_match(const void *key, uint32_t number);

/* The number of the item that equals `key`, or LW_NOT_INTERNED. */
LW_INLINE uint32_t lw_intern_find(const lw_intern_table *table, uint32_t hash,
                                  lw_intern_match *matches, const void *key)
{
    for (size_t at = hash; table->count; at++) {
        lw_intern_slot slot = table->slots[at & (table->slot_count - 1)];
        if (!slot.number_plus_one)
            break;
        if (slot.hash == hash && matches(key, slot.number_plus_one - 1))
            return slot.number_plus_one - 1;
    }
    return LW_NOT_INTERNED;
}

/* Adds an item that is absent. It needs room. */
static inline void lw_intern_add(lw_intern_table *table, uint32_t hash, uint32_t number)
{
    assert(number != LW_NOT_INTERNED && table->count < table->slot_count / 2);
    size_t mask = table->slot_count - 1, at = hash & mask;
    while (table->slots[at].number_plus_one)
        at = (at + 1) & mask;
    table->slots[at] = (lw_intern_slot){hash, number + 1};
    table->count++;
}

/* Removes the items whose numbers are `first` or more. It takes a pass over the whole table. */
void lw_intern_truncate(lw_intern_table *table, uint32_t first);

/* A hash for keys that are mostly used in the order of `index`. Eight neighbours get slots side by
 * side, which saves cache misses. `seed` is the rest of the key. */
static inline uint32_t lw_intern_hash_index(uint64_t seed, uint64_t index)
{
    return (uint32_t)(lw_hash_mix(seed * 0xD6E8FEB86659FD93U, index / 8) ^ index % 8);
}

/* Numbers packed states in the order in which they are first seen.
 *
 * A slot of the table is  [ 32 bits of hash | number + 1 ],  or 0 if free. The top bits of the
 * hash give the place, so the table grows without looking at a state; and for states of up to 32
 * bits the hash is one to one, so neither does a lookup.
 *
 * Once the states are a fair share of all valuations, an array with a place for each valuation
 * replaces the table. It needs no search, and keeps similar states close together. */
#pragma once

#include "base/hash.h"
#include "base/memory.h"
#include "space/layout.h"

#define LW_MAX_STATES (UINT32_C(1) << 31)

typedef struct {
    lw_context *context;
    uint32_t words;
    bool narrow;             /* states have at most 32 bits */
    const lw_layout *layout; /* NULL, or that of all states, whose fields are then in range */
    uint32_t count;
    uint64_t *states;
    uint32_t slot_bits;
    uint64_t *slots;
    uint32_t *by_rank;           /* of each valuation, its number + 1, or 0 */
    uint32_t (*byte_ranks)[256]; /* what each byte of a state adds to its rank */
} lw_store;

/* Start a store as `{.context = ..., .words = ..., .narrow = ...}`. */
void lw_store_clear(lw_store *store);

/* Makes room for `more` new states. The states may move. One with a layout is unusable if this
 * fails. */
bool lw_store_reserve(lw_store *store, uint64_t more, lw_error *err);

bool lw_store_has_room(const lw_store *store, uint64_t more);

/* Gives the number of each of `count` keys, adding the new ones. Needs room for all. */
void lw_store_number(lw_store *store, const uint64_t *keys, uint32_t count, uint32_t *numbers);

/* The same in two steps, of which the first takes the cache misses. Any number of threads may find
 * keys while one adds some. Finding leaves a hint in place of each number that it lacks, lists
 * those places in `missing`, and returns how many there are. Adding needs room for that many,
 * and no lw_store_reserve in between. */
uint32_t lw_store_find(const lw_store *store, const uint64_t *keys, uint32_t count,
                       uint32_t *numbers, uint32_t *missing);
void lw_store_add(lw_store *store, const uint64_t *keys, const uint32_t *missing,
                  uint32_t missing_count, uint32_t *numbers);

static inline uint32_t lw_key_hash(const uint64_t *key, uint32_t words)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < words; i++)
        hash = lw_hash_mix(hash, key[i]);
    return (uint32_t)(hash * 0xD6E8FEB86659FD93U >> 32);
}

static inline bool lw_key_equal(const uint64_t *a, const uint64_t *b, uint32_t words)
{
    for (uint32_t i = 0; i < words; i++)
        if (a[i] != b[i])
            return false;
    return true;
}

static inline void lw_key_copy(uint64_t *to, const uint64_t *from, uint32_t words)
{
    to[0] = from[0];
    for (uint32_t i = 1; i < words; i++)
        to[i] = from[i];
}

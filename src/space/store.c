#include "space/store.h"

#include <glib.h>

#include "base/simd.h"

/* How many keys ahead the slots are fetched. */
enum { AHEAD = 24 };

/* What is known at compile time in each variant of a loop. */
typedef struct {
    uint32_t words;
    bool narrow;
} shape;

#define FOR_SHAPE(store, function, ...)                                                            \
    ((store)->narrow       ? function((shape){1, true}, store, __VA_ARGS__)                        \
     : (store)->words == 1 ? function((shape){1, false}, store, __VA_ARGS__)                       \
                           : function((shape){(store)->words, false}, store, __VA_ARGS__))

void lw_store_clear(lw_store *store)
{
    lw_free(store->states);
    lw_free(store->slots);
}

/* The first free slot from `at` on, counted past the end if need be. */
static size_t next_gap(const lw_store *store, size_t at)
{
    while (store->slots[at & (((size_t)1 << store->slot_bits) - 1)])
        at++;
    return at;
}

/* What lies between two free slots lands between their images, so parts that end at free slots
 * never write to the same place. */
static void rehash_part(const lw_store *store, size_t from, size_t to, uint64_t *slots,
                        uint32_t bits)
{
    size_t old_mask = ((size_t)1 << store->slot_bits) - 1;
    size_t mask = ((size_t)1 << bits) - 1;
    uint64_t taken[256];
    while (from < to) {
        size_t count = 0;
        for (size_t end = MIN(to, from + G_N_ELEMENTS(taken)); from < end; from++) {
            taken[count] = store->slots[from & old_mask];
            count += taken[count] != 0;
        }
        for (size_t i = 0; i < count; i++) {
            size_t at = taken[i] >> (64 - bits);
            while (slots[at])
                at = (at + 1) & mask;
            slots[at] = taken[i];
        }
    }
}

static void rehash(const lw_store *store, uint64_t *slots, uint32_t bits)
{
    size_t size = (size_t)1 << store->slot_bits;
    size_t parts = size > 1 << 17 ? (size_t)lw_threads(store->context) : 1;
#pragma omp parallel for num_threads(parts)
    for (size_t part = 0; part < parts; part++)
        rehash_part(store, next_gap(store, size * part / parts),
                    next_gap(store, size * (part + 1) / parts), slots, bits);
}

/* Most keys are no new states, so the worst case may fill the table further than is usual. */
static uint64_t slots_needed(const lw_store *store, uint64_t more)
{
    uint64_t most = store->count + more;
    return MAX(most + most / 8, (uint64_t)store->count * 8 / 5) + 1;
}

bool lw_store_has_room(const lw_store *store, uint64_t more)
{
    return store->count + more < LW_MAX_STATES - 1 &&
           (store->count + more) * store->words <= LW_ROOM(store->states) &&
           slots_needed(store, more) <= (uint64_t)1 << store->slot_bits;
}

bool lw_store_reserve(lw_store *store, uint64_t more, lw_error *err)
{
    if (store->count + more >= LW_MAX_STATES - 1)
        return lw_unsupported(err, LW_NOWHERE, "the model is past the limit of %u states",
                              LW_MAX_STATES);
    if (!LW_RESERVE(store->context, store->states, (store->count + more) * store->words, err))
        return false;
    uint64_t needed = slots_needed(store, more);
    if (store->slots && needed <= (uint64_t)1 << store->slot_bits)
        return true;
    uint32_t bits = g_bit_storage(needed) + (needed < 1 << 19 ? 2 : 0);
    uint64_t *slots = LW_NEW(store->context, uint64_t, (size_t)1 << bits, err);
    if (!slots)
        return false;
    if (store->slots)
        rehash(store, slots, bits);
    lw_free(store->slots);
    store->slots = slots;
    store->slot_bits = bits;
    return true;
}

LW_INLINE uint32_t hash_of(shape form, const uint64_t *key)
{
    if (!form.narrow)
        return lw_key_hash(key, form.words);
    uint32_t hash = (uint32_t)*key * 0x9E3779B1U;
    return (hash ^ hash >> 15) * 0x85EBCA6BU;
}

/* The fields that a loop needs, where the compiler knows that no store changes them. */
typedef struct {
    uint64_t *slots, *states;
    size_t mask;
    uint32_t shift;
} table;

LW_INLINE table table_of(const lw_store *store)
{
    return (table){store->slots, store->states, ((size_t)1 << store->slot_bits) - 1,
                   32 - store->slot_bits};
}

/* Returns the key's slot, or 0 with `*place` at the free slot where it belongs. */
LW_INLINE uint64_t probe(shape form, table in, const uint64_t *key, uint64_t hash, size_t *place)
{
    for (size_t at = hash >> in.shift;; at = (at + 1) & in.mask) {
        uint64_t slot = __atomic_load_n(&in.slots[at], __ATOMIC_ACQUIRE);
        *place = at;
        if (!slot ||
            (slot >> 32 == hash &&
             (form.narrow || lw_key_equal(in.states + ((uint32_t)slot - 1) * (size_t)form.words,
                                          key, form.words))))
            return slot;
    }
}

LW_INLINE void hash_keys(shape form, const uint64_t *restrict keys, uint32_t count,
                         uint32_t *restrict hashes)
{
    for (size_t i = 0; i < count; i++)
        hashes[i] = hash_of(form, keys + i * form.words);
}

/* A run of slots often goes on into the next cache line. */
LW_INLINE void fetch(table in, uint32_t hash)
{
    __builtin_prefetch(&in.slots[hash >> in.shift]);
    __builtin_prefetch(&in.slots[hash >> in.shift] + 3);
}

LW_INLINE uint32_t find(shape form, const lw_store *store, const uint64_t *keys, uint32_t count,
                        uint32_t *numbers, uint32_t *missing)
{
    table in = table_of(store);
    uint32_t missing_count = 0;
    hash_keys(form, keys, count, numbers);
    for (size_t i = 0; i < count; i++) {
        if (i + AHEAD < count)
            fetch(in, numbers[i + AHEAD]);
        size_t place;
        uint64_t slot = probe(form, in, keys + i * form.words, numbers[i], &place);
        if (slot)
            numbers[i] = (uint32_t)slot - 1;
        else
            missing[missing_count++] = (uint32_t)i;
    }
    return missing_count;
}

/* Takes the keys that `missing` lists, or else all. */
LW_INLINE void add(shape form, lw_store *store, const uint64_t *keys, const uint32_t *missing,
                   uint32_t count, uint32_t *numbers)
{
    table in = table_of(store);
    size_t known = store->count;
    if (!missing)
        hash_keys(form, keys, count, numbers);
    for (size_t k = 0; k < count; k++) {
        if (k + AHEAD < count)
            fetch(in, numbers[missing ? missing[k + AHEAD] : k + AHEAD]);
        size_t i = missing ? missing[k] : k;
        size_t place;
        uint64_t slot = probe(form, in, keys + i * form.words, numbers[i], &place);
        if (!slot) {
            lw_key_copy(in.states + known * form.words, keys + i * form.words, form.words);
            slot = (uint64_t)numbers[i] << 32 | ++known;
            __atomic_store_n(&in.slots[place], slot, __ATOMIC_RELEASE);
        }
        numbers[i] = (uint32_t)slot - 1;
    }
    store->count = (uint32_t)known;
}

LW_SIMD static void number_all(lw_store *store, const uint64_t *keys, uint32_t count,
                               uint32_t *numbers)
{
    FOR_SHAPE(store, add, keys, NULL, count, numbers);
}

void lw_store_number(lw_store *store, const uint64_t *keys, uint32_t count, uint32_t *numbers)
{
    number_all(store, keys, count, numbers);
}

LW_SIMD static uint32_t find_all(const lw_store *store, const uint64_t *keys, uint32_t count,
                                 uint32_t *numbers, uint32_t *missing)
{
    return FOR_SHAPE(store, find, keys, count, numbers, missing);
}

uint32_t lw_store_find(const lw_store *store, const uint64_t *keys, uint32_t count,
                       uint32_t *numbers, uint32_t *missing)
{
    return find_all(store, keys, count, numbers, missing);
}

__attribute__((nonnull)) void lw_store_add(lw_store *store, const uint64_t *keys,
                                           const uint32_t *missing, uint32_t missing_count,
                                           uint32_t *numbers)
{
    FOR_SHAPE(store, add, keys, missing, missing_count, numbers);
}

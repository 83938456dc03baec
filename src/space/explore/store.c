#include "space/explore/store.h"

#include <assert.h>
#include <glib.h>
#include <math.h>

#include "base/simd.h"

/* How many keys ahead the slots are fetched. */
enum { AHEAD = 24 };

enum { RANKED_BYTES = 4 };

/* What is known at compile time in each variant of a loop. */
typedef struct {
    uint32_t words;
    bool narrow;
} key_format;

#define FOR_FORMAT(store, function, ...)                                                           \
    ((store)->narrow       ? function((key_format){1, true}, store, __VA_ARGS__)                   \
     : (store)->words == 1 ? function((key_format){1, false}, store, __VA_ARGS__)                  \
                           : function((key_format){(store)->words, false}, store, __VA_ARGS__))

void lw_store_clear(lw_store *store)
{
    LW_FREE_ALL(store->states, store->slots, store->by_rank, store->byte_ranks);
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

static int threads_for(const lw_store *store)
{
    return store->count > 1 << 16 ? lw_threads(store->context) : 1;
}

/* Zeroed, with its pages in place. */
static void *new_table(const lw_store *store, size_t count, size_t size, lw_error *err)
{
    void *items = lw_alloc(store->context, count, size, err);
    size_t parts = (size_t)threads_for(store);
#pragma omp parallel for num_threads(parts)
    for (size_t part = 0; part < parts; part++)
        lw_prefault(items, count * size * part / parts, count * size * (part + 1) / parts);
    return items;
}

static void rehash(const lw_store *store, uint64_t *slots, uint32_t bits)
{
    size_t size = (size_t)1 << store->slot_bits;
    size_t parts = (size_t)threads_for(store);
#pragma omp parallel for num_threads(parts)
    for (size_t part = 0; part < parts; part++)
        rehash_part(store, next_gap(store, size * part / parts),
                    next_gap(store, size * (part + 1) / parts), slots, bits);
}

LW_INLINE uint32_t rank_of(const lw_store *store, uint64_t key)
{
    uint32_t rank = 0;
    for (uint32_t byte = 0; byte < RANKED_BYTES; byte++)
        rank += store->byte_ranks[byte][key >> 8 * byte & 0xFF];
    return rank;
}

/* A rank has the fields as its digits, so each bit of a state adds a fixed amount. The last is the
 * lowest, as in the order of the initial states. */
static void tabulate_ranks(lw_store *store)
{
    uint32_t bit_ranks[8 * RANKED_BYTES] = {0};
    uint32_t unit = 1;
    for (uint32_t v = store->layout->model->variable_count; v-- > 0;) {
        const lw_field *field = &store->layout->fields[v];
        for (uint32_t bit = field->shift; field->mask >> bit; bit++)
            bit_ranks[bit] = unit << (bit - field->shift);
        unit *= (uint32_t)field->high - (uint32_t)field->low + 1;
    }
    for (uint32_t byte = 0; byte < RANKED_BYTES; byte++)
        for (uint32_t bits = 1; bits < 256; bits++)
            store->byte_ranks[byte][bits] = store->byte_ranks[byte][bits & (bits - 1)] +
                                            bit_ranks[8 * byte + __builtin_ctz(bits)];
}

/* The states are all that this needs, so the table goes first. */
static bool switch_to_ranks(lw_store *store, size_t valuations, lw_error *err)
{
    g_clear_pointer(&store->slots, lw_free);
    if (!LW_RESERVE(store->context, store->byte_ranks, RANKED_BYTES, err) ||
        !(store->by_rank = new_table(store, valuations, sizeof *store->by_rank, err)))
        return false;
    tabulate_ranks(store);
#pragma omp parallel for num_threads(threads_for(store))
    for (uint32_t number = 0; number < store->count; number++)
        store->by_rank[rank_of(store, store->states[number])] = number + 1;
    return true;
}

/* Most keys are no new states, so the worst case may fill the table further than is usual. */
static uint64_t slots_needed(const lw_store *store, uint64_t more)
{
    uint64_t most = store->count + more;
    return MAX(most + most / 8, (uint64_t)store->count * 8 / 5) + 1;
}

static bool fits(const lw_store *store, uint64_t states, uint64_t slots)
{
    return states < LW_MAX_STATES - 1 &&
           states * store->words <= LW_ARRAY_CAPACITY(store->states) &&
           (store->by_rank || slots <= (uint64_t)1 << store->slot_bits);
}

bool lw_store_has_room(const lw_store *store, uint64_t more)
{
    return fits(store, store->count + more, slots_needed(store, more));
}

bool lw_store_reserve(lw_store *store, uint64_t more, lw_error *err)
{
    if (store->count + more >= LW_MAX_STATES - 1)
        return lw_unsupported(err, LW_NOWHERE, "the model is past the limit of %u states",
                              LW_MAX_STATES);
    if (!LW_RESERVE(store->context, store->states, (store->count + more) * store->words, err))
        return false;
    uint64_t needed = slots_needed(store, more);
    if (store->by_rank || (store->slots && needed <= (uint64_t)1 << store->slot_bits))
        return true;
    uint32_t bits = g_bit_storage(needed) + (needed < 1 << 19 ? 2 : 0);
    double valuations =
        store->narrow && store->layout ? lw_layout_valuations(store->layout) : INFINITY;
    /* A growing table needs one and a half times its size for a moment, and may grow again. */
    if (valuations * sizeof *store->by_rank <= ldexp(2 * sizeof *store->slots, (int)bits))
        return switch_to_ranks(store, (size_t)valuations, err);
    uint64_t *slots = new_table(store, (size_t)1 << bits, sizeof *slots, err);
    if (!slots)
        return false;
    if (store->slots)
        rehash(store, slots, bits);
    lw_free(store->slots);
    store->slots = slots;
    store->slot_bits = bits;
    return true;
}

LW_INLINE uint32_t hash_of(key_format format, const uint64_t *key)
{
    if (!format.narrow)
        return lw_key_hash(key, format.words);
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
LW_INLINE uint64_t probe(key_format format, table in, const uint64_t *key, uint64_t hash,
                         size_t *place)
{
    for (size_t at = hash >> in.shift;; at = (at + 1) & in.mask) {
        uint64_t slot = __atomic_load_n(&in.slots[at], __ATOMIC_ACQUIRE);
        *place = at;
        if (!slot ||
            (slot >> 32 == hash &&
             (format.narrow || lw_key_equal(in.states + ((uint32_t)slot - 1) * (size_t)format.words,
                                            key, format.words))))
            return slot;
    }
}

LW_INLINE void hash_keys(key_format format, const uint64_t *restrict keys, uint32_t count,
                         uint32_t *restrict hashes)
{
    for (size_t i = 0; i < count; i++)
        hashes[i] = hash_of(format, keys + i * format.words);
}

/* A run of slots often goes on into the next cache line. */
LW_INLINE void fetch(table in, uint32_t hash)
{
    __builtin_prefetch(&in.slots[hash >> in.shift]);
    __builtin_prefetch(&in.slots[hash >> in.shift] + 3);
}

LW_INLINE uint32_t find(key_format format, const lw_store *store, const uint64_t *keys,
                        uint32_t count, uint32_t *numbers, uint32_t *missing)
{
    table in = table_of(store);
    uint32_t missing_count = 0;
    hash_keys(format, keys, count, numbers);
    for (size_t i = 0; i < count; i++) {
        if (i + AHEAD < count)
            fetch(in, numbers[i + AHEAD]);
        size_t place;
        uint64_t slot = probe(format, in, keys + i * format.words, numbers[i], &place);
        if (slot)
            numbers[i] = (uint32_t)slot - 1;
        else
            missing[missing_count++] = (uint32_t)i;
    }
    return missing_count;
}

/* Takes the keys that `missing` lists, or else all. */
LW_INLINE void add(key_format format, lw_store *store, const uint64_t *keys,
                   const uint32_t *missing, uint32_t count, uint32_t *numbers)
{
    table in = table_of(store);
    size_t known = store->count;
    if (!missing)
        hash_keys(format, keys, count, numbers);
    for (size_t k = 0; k < count; k++) {
        if (k + AHEAD < count)
            fetch(in, numbers[missing ? missing[k + AHEAD] : k + AHEAD]);
        size_t i = missing ? missing[k] : k;
        size_t place;
        uint64_t slot = probe(format, in, keys + i * format.words, numbers[i], &place);
        if (!slot) {
            lw_key_copy(in.states + known * format.words, keys + i * format.words, format.words);
            slot = (uint64_t)numbers[i] << 32 | ++known;
            __atomic_store_n(&in.slots[place], slot, __ATOMIC_RELEASE);
        }
        numbers[i] = (uint32_t)slot - 1;
    }
    store->count = (uint32_t)known;
}

static void rank_keys(const lw_store *store, const uint64_t *keys, uint32_t count,
                      uint32_t *restrict ranks)
{
    for (size_t i = 0; i < count; i++) {
        ranks[i] = rank_of(store, keys[i]);
        __builtin_prefetch(&store->by_rank[ranks[i]]);
    }
}

/* This and add_ranked do not branch on whether a state is new, since no processor can guess that.
 */
static uint32_t find_ranked(const lw_store *store, const uint64_t *keys, uint32_t count,
                            uint32_t *numbers, uint32_t *missing)
{
    const uint32_t *by_rank = store->by_rank;
    uint32_t missing_count = 0;
    rank_keys(store, keys, count, numbers);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t found = __atomic_load_n(&by_rank[numbers[i]], __ATOMIC_RELAXED);
        missing[missing_count] = i;
        missing_count += !found;
        numbers[i] = found - 1 + ((numbers[i] + 1) & -(uint32_t)!found);
    }
    return missing_count;
}

LW_INLINE void add_ranked(lw_store *store, const uint64_t *keys, const uint32_t *missing,
                          uint32_t count, uint32_t *numbers)
{
    uint32_t *by_rank = store->by_rank;
    uint64_t *states = store->states;
    uint32_t known = store->count;
    if (!missing)
        rank_keys(store, keys, count, numbers);
    for (size_t k = 0; k < count; k++) {
        size_t i = missing ? missing[k] : k;
        uint32_t *place = &by_rank[numbers[i]];
        uint32_t found = *place;
        states[known] = keys[i];
        known += !found;
        found |= known & -(uint32_t)!found;
        __atomic_store_n(place, found, __ATOMIC_RELAXED);
        numbers[i] = found - 1;
    }
    store->count = known;
}

LW_SIMD static void number_all(lw_store *store, const uint64_t *keys, uint32_t count,
                               uint32_t *numbers)
{
    FOR_FORMAT(store, add, keys, NULL, count, numbers);
}

void lw_store_number(lw_store *store, const uint64_t *keys, uint32_t count, uint32_t *numbers)
{
    /* Reserved room may be used in parts, even past the load at which the table would grow. */
    assert(count == 0 || fits(store, store->count + count, (uint64_t)store->count + count + 1));
    if (store->by_rank)
        add_ranked(store, keys, NULL, count, numbers);
    else
        number_all(store, keys, count, numbers);
}

LW_SIMD static uint32_t find_all(const lw_store *store, const uint64_t *keys, uint32_t count,
                                 uint32_t *numbers, uint32_t *missing)
{
    return FOR_FORMAT(store, find, keys, count, numbers, missing);
}

uint32_t lw_store_find(const lw_store *store, const uint64_t *keys, uint32_t count,
                       uint32_t *numbers, uint32_t *missing)
{
    return (store->by_rank ? find_ranked : find_all)(store, keys, count, numbers, missing);
}

__attribute__((nonnull)) void lw_store_add(lw_store *store, const uint64_t *keys,
                                           const uint32_t *missing, uint32_t missing_count,
                                           uint32_t *numbers)
{
    if (store->by_rank)
        add_ranked(store, keys, missing, missing_count, numbers);
    else
        FOR_FORMAT(store, add, keys, missing, missing_count, numbers);
}

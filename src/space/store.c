#include "space/store.h"

#include <glib.h>

#include "base/simd.h"

/* How many keys ahead the slots are fetched. */
enum { AHEAD = 24, RING = 32 };

/* While threads work together, a new state's slot holds a claim in place of a number: this bit,
 * then the part and the place of the key. The least claim wins, which is the key that one thread
 * alone would have seen first. */
#define CLAIM (UINT32_C(1) << 31)

#define LOAD(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(place, value, __ATOMIC_RELAXED)
#define SWAP(place, expected, value)                                                               \
    __atomic_compare_exchange_n(place, expected, value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)

/* What is known at compile time in each variant of a loop. */
typedef struct {
    uint32_t words;
    bool narrow;
} shape;

#define FOR_SHAPE(store, function, ...)                                                            \
    do {                                                                                           \
        if ((store)->narrow)                                                                       \
            function((shape){1, true}, store, __VA_ARGS__);                                        \
        else if ((store)->words == 1)                                                              \
            function((shape){1, false}, store, __VA_ARGS__);                                       \
        else                                                                                       \
            function((shape){(store)->words, false}, store, __VA_ARGS__);                          \
    } while (0)

void lw_store_clear(lw_store *store)
{
    lw_free(store->states);
    lw_free(store->slots);
}

static void rehash(const lw_store *store, uint64_t *slots, uint32_t bits)
{
    size_t old_count = store->slots ? (size_t)1 << store->slot_bits : 0;
    size_t mask = ((size_t)1 << bits) - 1;
#pragma omp parallel for num_threads(lw_threads(store->context)) if (old_count > 1 << 17)
    for (size_t i = 0; i < old_count; i++) {
        uint64_t slot = store->slots[i];
        for (size_t at = slot >> (64 - bits); slot; at = (at + 1) & mask) {
            uint64_t vacant = 0;
            if (!LOAD(&slots[at]) && SWAP(&slots[at], &vacant, slot))
                break;
        }
    }
}

bool lw_store_reserve(lw_store *store, uint64_t more, lw_error *err)
{
    uint64_t most = store->count + more;
    if (most >= LW_MAX_STATES - 1)
        return lw_unsupported(err, LW_NOWHERE, "the model is past the limit of %u states",
                              LW_MAX_STATES);
    if (!LW_RESERVE(store->context, store->states, most * store->words, err))
        return false;
    /* Most keys are no new states, so the worst case may fill the table further. */
    uint64_t needed = MAX(most + most / 8, (uint64_t)store->count * 8 / 5) + 1;
    if (store->slots && needed <= (uint64_t)1 << store->slot_bits)
        return true;
    uint32_t bits = g_bit_storage(needed) + (needed < 1 << 19 ? 2 : 0);
    uint64_t *slots = LW_NEW(store->context, uint64_t, (size_t)1 << bits, err);
    if (!slots)
        return false;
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

/* The hashes of a run of keys, whose slots are fetched before they are needed. */
typedef struct {
    const uint64_t *keys;
    uint32_t count;
    const uint64_t *slots;
    uint32_t shift;
    uint32_t ring[RING];
} lookahead;

LW_INLINE void fetch(shape form, lookahead *ahead, size_t i)
{
    if (i >= ahead->count)
        return;
    uint32_t hash = hash_of(form, ahead->keys + i * form.words);
    ahead->ring[i % RING] = hash;
    __builtin_prefetch(&ahead->slots[hash >> ahead->shift]);
}

LW_INLINE void look_ahead(shape form, lookahead *ahead, const lw_store *store, const uint64_t *keys,
                          uint32_t count)
{
    ahead->keys = keys;
    ahead->count = count;
    ahead->slots = store->slots;
    ahead->shift = 32 - store->slot_bits;
    for (uint32_t i = 0; i < MIN(count, AHEAD); i++)
        fetch(form, ahead, i);
}

LW_INLINE void number_alone(shape form, lw_store *store, const uint64_t *keys, uint32_t count,
                            uint32_t *numbers)
{
    uint64_t *slots = store->slots;
    uint64_t *states = store->states;
    size_t known = store->count;
    size_t mask = ((size_t)1 << store->slot_bits) - 1;
    lookahead ahead;
    look_ahead(form, &ahead, store, keys, count);
    for (size_t i = 0; i < count; i++) {
        fetch(form, &ahead, i + AHEAD);
        const uint64_t *key = keys + i * form.words;
        uint64_t hash = ahead.ring[i % RING];
        for (size_t at = hash >> ahead.shift;; at = (at + 1) & mask) {
            uint64_t slot = slots[at];
            if (!slot) {
                lw_key_copy(states + known * form.words, key, form.words);
                numbers[i] = (uint32_t)known++;
                slots[at] = hash << 32 | known;
                break;
            }
            size_t number = (uint32_t)slot - 1;
            if (slot >> 32 == hash &&
                (form.narrow || lw_key_equal(states + number * form.words, key, form.words))) {
                numbers[i] = (uint32_t)number;
                break;
            }
        }
    }
    store->count = (uint32_t)known;
}

void lw_store_number(lw_store *store, const uint64_t *keys, uint32_t count, uint32_t *numbers)
{
    FOR_SHAPE(store, number_alone, keys, count, numbers);
}

/* A part's `work` starts with a link per key: a number, or a claim that is no greater than the
 * key's own. Then come the key and the slot of each claim that the part has made. */
typedef struct {
    lw_store_part *parts;
    uint32_t place_bits;
} team;

LW_INLINE lw_store_part *part_of(team all, uint32_t claim)
{
    return &all.parts[(claim & ~CLAIM) >> all.place_bits];
}

LW_INLINE size_t place_of(team all, uint32_t claim)
{
    return claim & ((UINT32_C(1) << all.place_bits) - 1);
}

LW_INLINE const uint64_t *key_of(shape form, const lw_store *store, team all, uint32_t held)
{
    if (held & CLAIM)
        return part_of(all, held)->keys + place_of(all, held) * form.words;
    return store->states + (size_t)(held - 1) * form.words;
}

LW_INLINE void claim_keys(shape form, const lw_store *store, team all, uint32_t index)
{
    lw_store_part *part = &all.parts[index];
    uint64_t *slots = store->slots;
    uint32_t *links = part->work;
    uint32_t *claims = part->work + part->count;
    uint32_t *next_claim = claims;
    size_t mask = ((size_t)1 << store->slot_bits) - 1;
    lookahead ahead;
    look_ahead(form, &ahead, store, part->keys, part->count);
    for (uint32_t i = 0; i < ahead.count; i++) {
        fetch(form, &ahead, i + AHEAD);
        const uint64_t *key = ahead.keys + (size_t)i * form.words;
        uint64_t hash = ahead.ring[i % RING];
        uint32_t mine = CLAIM | index << all.place_bits | i;
        for (size_t at = hash >> ahead.shift;;) {
            uint64_t slot = LOAD(&slots[at]);
            uint32_t held = (uint32_t)slot;
            if (slot && (slot >> 32 != hash ||
                         (!form.narrow &&
                          !lw_key_equal(key_of(form, store, all, held), key, form.words)))) {
                at = (at + 1) & mask;
                continue;
            }
            if (slot && held < mine) {
                STORE(&links[i], held & CLAIM ? held : held - 1);
                break;
            }
            STORE(&links[i], mine);
            if (!SWAP(&slots[at], &slot, hash << 32 | mine))
                continue;
            if (slot)
                STORE(&part_of(all, held)->work[place_of(all, held)], mine);
            *next_claim++ = i;
            *next_claim++ = (uint32_t)at;
            break;
        }
    }
    part->claimed = (uint32_t)(next_claim - claims) / 2;
}

/* Drops the claims that a lesser one has displaced. */
static void keep_winners(team all, uint32_t index)
{
    lw_store_part *part = &all.parts[index];
    uint32_t *claims = part->work + part->count;
    size_t won = 0;
    for (size_t k = 0; k < part->claimed; k++) {
        uint32_t i = claims[2 * k];
        claims[2 * won] = i;
        claims[2 * won + 1] = claims[2 * k + 1];
        won += part->work[i] == (CLAIM | index << all.place_bits | i);
    }
    part->claimed = (uint32_t)won;
}

LW_INLINE void number_winners(shape form, const lw_store *store, const lw_store_part *part,
                              size_t first_number)
{
    const uint32_t *claims = part->work + part->count;
    for (size_t k = 0; k < part->claimed; k++) {
        if (k + AHEAD < part->claimed)
            __builtin_prefetch(&store->slots[claims[2 * (k + AHEAD) + 1]], 1);
        size_t number = first_number + k;
        const uint64_t *key = part->keys + (size_t)claims[2 * k] * form.words;
        lw_key_copy(store->states + number * form.words, key, form.words);
        store->slots[claims[2 * k + 1]] = (uint64_t)hash_of(form, key) << 32 | (number + 1);
        part->work[claims[2 * k]] = (uint32_t)number;
    }
}

static void follow_links(team all, const lw_store_part *part)
{
    for (size_t i = 0; i < part->count; i++) {
        uint32_t link = part->work[i];
        while (link & CLAIM)
            link = part_of(all, link)->work[place_of(all, link)];
        part->numbers[i] = link;
    }
}

void lw_store_number_together(lw_store *store, lw_store_part *parts, uint32_t part_count)
{
    team all = {parts, 0};
    for (uint32_t p = 0; p < part_count; p++)
        all.place_bits = MAX(all.place_bits, g_bit_storage(parts[p].count));
    size_t known = store->count;

#pragma omp for schedule(static)
    for (uint32_t p = 0; p < part_count; p++)
        FOR_SHAPE(store, claim_keys, all, p);
#pragma omp for schedule(static)
    for (uint32_t p = 0; p < part_count; p++)
        keep_winners(all, p);
#pragma omp for schedule(static)
    for (uint32_t p = 0; p < part_count; p++) {
        size_t first_number = known;
        for (uint32_t earlier = 0; earlier < p; earlier++)
            first_number += parts[earlier].claimed;
        FOR_SHAPE(store, number_winners, &parts[p], first_number);
        if (p == part_count - 1)
            store->count = (uint32_t)first_number + parts[p].claimed;
    }
#pragma omp for schedule(static) nowait
    for (uint32_t p = 0; p < part_count; p++)
        follow_links(all, &parts[p]);
}

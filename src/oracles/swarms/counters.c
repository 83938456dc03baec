#include "oracles/swarms/counters.h"

/* Dense counts are quicker to change, so they may take this many bits whatever the slots would. */
enum { ALWAYS_DENSE = 128 };

static uint32_t bits_below(uint32_t limit)
{
    return g_bit_storage(MAX(limit, 2) - 1);
}

lw_packing lw_packing_for(const lw_locals *locals, lw_capacity capacity)
{
    lw_packing packing = {.locals = locals,
                          .local_bits = bits_below(capacity.locals),
                          .count_bits = g_bit_storage(capacity.most)};
    packing.slot_bits = bits_below(capacity.agent_locals) + packing.count_bits;
    packing.crowd_start = capacity.individuals * packing.local_bits;
    uint64_t dense = (uint64_t)capacity.agent_locals * packing.count_bits;
    uint64_t sparse = (uint64_t)capacity.slots * packing.slot_bits;
    packing.dense = dense <= MAX(sparse, ALWAYS_DENSE);
    if (packing.dense)
        capacity.slots = capacity.agent_locals;
    packing.capacity = capacity;
    packing.bits = packing.crowd_start + (uint32_t)(packing.dense ? dense : sparse);
    packing.words = (packing.bits + 63) / 64;
    return packing;
}

bool lw_packing_fits(const lw_packing *packing)
{
    return packing->locals->count <= packing->capacity.locals &&
           packing->locals->agent_count <= packing->capacity.agent_locals;
}

static uint64_t slot_of(const lw_packing *packing, const uint64_t *state, size_t slot)
{
    if (slot >= packing->capacity.slots)
        return 0;
    return lw_bits_get(state, packing->crowd_start + slot * packing->slot_bits, packing->slot_bits);
}

static void set_slot(const lw_packing *packing, uint64_t *state, size_t slot, uint64_t pair)
{
    lw_bits_set(state, packing->crowd_start + slot * packing->slot_bits, packing->slot_bits, pair);
}

static uint32_t count_of(const lw_packing *packing, uint64_t pair)
{
    return (uint32_t)(pair & ((UINT64_C(1) << packing->count_bits) - 1));
}

lw_counter_state lw_counter_state_new(const lw_packing *packing)
{
    return (lw_counter_state){.individuals = g_new(uint32_t, packing->capacity.individuals),
                              .individual_count = packing->capacity.individuals,
                              .groups = g_new(lw_group, packing->capacity.slots + 1)};
}

void lw_counter_state_clear(lw_counter_state *unpacked)
{
    g_free(unpacked->individuals);
    g_free(unpacked->groups);
}

static void unpack_dense(const lw_packing *packing, const uint64_t *state,
                         lw_counter_state *unpacked)
{
    uint32_t width = packing->count_bits;
    for (uint32_t at = packing->crowd_start; at < packing->bits;) {
        uint64_t rest = state[at / 64] >> at % 64;
        if (!rest) {
            at += 64 - at % 64;
            continue;
        }
        uint32_t place = (at + (uint32_t)__builtin_ctzll(rest) - packing->crowd_start) / width;
        at = packing->crowd_start + place * width;
        unpacked->groups[unpacked->group_count++] = (lw_group){
            packing->locals->agent_locals[place], (uint32_t)lw_bits_get(state, at, width)};
        at += width;
    }
}

void lw_counter_state_unpack(const lw_packing *packing, const uint64_t *state,
                             lw_counter_state *unpacked)
{
    for (uint32_t i = 0; i < packing->capacity.individuals; i++)
        unpacked->individuals[i] = lw_packed_local(packing, state, i);
    unpacked->group_count = 0;
    if (packing->dense) {
        unpack_dense(packing, state, unpacked);
        return;
    }
    for (uint64_t pair; (pair = slot_of(packing, state, unpacked->group_count));)
        unpacked->groups[unpacked->group_count++] = (lw_group){
            packing->locals->agent_locals[pair >> packing->count_bits], count_of(packing, pair)};
}

bool lw_sparse_recount(const lw_packing *packing, uint64_t *state, uint32_t place, int64_t change,
                       uint32_t many)
{
    if (change == 0)
        return true;
    size_t slot = 0;
    uint64_t found;
    while ((found = slot_of(packing, state, slot)) && found >> packing->count_bits < place)
        slot++;
    bool occupied = found && found >> packing->count_bits == place;
    uint64_t count = (occupied ? count_of(packing, found) : 0) + (uint64_t)change;
    assert(MIN(count, many) <= packing->capacity.most);
    uint64_t pair = (uint64_t)place << packing->count_bits | MIN(count, many);
    if (count == 0) {
        do {
            pair = slot_of(packing, state, slot + 1);
            set_slot(packing, state, slot++, pair);
        } while (pair);
    } else if (occupied) {
        set_slot(packing, state, slot, pair);
    } else {
        for (; pair; slot++) {
            if (slot == packing->capacity.slots)
                return false;
            uint64_t displaced = slot_of(packing, state, slot);
            set_slot(packing, state, slot, pair);
            pair = displaced;
        }
    }
    return true;
}

void lw_packed_clear_crowd(const lw_packing *packing, uint64_t *state)
{
    uint32_t word = packing->crowd_start / 64;
    if (word == packing->words)
        return;
    state[word] &= (UINT64_C(1) << packing->crowd_start % 64) - 1;
    memset(state + word + 1, 0, (packing->words - word - 1) * sizeof *state);
}

void lw_split_first(uint32_t *parts, uint32_t length, uint32_t count)
{
    memset(parts, 0, length * sizeof *parts);
    parts[0] = count;
}

/* Counts up in base `many` + 1, past the totals that are too small. */
static bool next_split_of_many(uint32_t *parts, uint32_t length, uint32_t many)
{
    uint32_t digit = 0;
    while (digit < length && parts[digit] == many)
        parts[digit++] = 0;
    if (digit == length)
        return false;
    parts[digit]++;
    uint64_t total = 0;
    for (uint32_t i = 0; i < length; i++)
        total += parts[i];
    if (total < many)
        parts[0] += many - (uint32_t)total;
    return true;
}

bool lw_split_next(uint32_t *parts, uint32_t length, uint32_t count, uint32_t many)
{
    if (count == many)
        return next_split_of_many(parts, length, many);
    uint32_t first = 0;
    while (parts[first] == 0 && first + 1 < length)
        first++;
    if (first + 1 == length)
        return false;
    uint32_t rest = parts[first] - 1;
    parts[first] = 0;
    parts[first + 1]++;
    parts[0] = rest;
    return true;
}

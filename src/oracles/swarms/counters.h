/* Counter abstraction (Pnueli, Xu and Zuck, 2002): a state of a swarm keeps only the number of
 * interchangeable agents in each local state.
 *
 * The *individuals* are the environment, which is number 0, and the tracked agents. All other
 * agents are the *crowd*, and are counted. Counts may saturate: `many` then stands for itself and
 * all greater numbers. With `many` = 1 a crowd is a set of local states.
 *
 * Packed, a state is the local state of each individual, and then whichever is shorter:
 *   dense    a count for each local state of an agent, by its `place`
 *   sparse   `slots` pairs (place, count) in order of place, the unused ones zero */
#pragma once

#include <assert.h>

#include "oracles/swarms/locals.h"

/* As `many`, for counts that are exact. */
#define LW_EXACT_COUNTS UINT32_MAX

/* What packed states have room for. */
typedef struct {
    uint32_t individuals;
    uint32_t locals, agent_locals; /* as `count` and `agent_count` of the table */
    uint32_t most;                 /* the greatest count: `many`, or the agents of a type */
    uint32_t slots;                /* occupied local states in the crowd */
} lw_capacity;

typedef struct {
    const lw_locals *locals;
    lw_capacity capacity; /* at least what was asked for */
    bool dense;
    uint32_t local_bits, count_bits, slot_bits;
    uint32_t crowd_start; /* in bits */
    uint32_t bits, words;
} lw_packing;

typedef struct {
    uint32_t local, count;
} lw_group;

/* A state unpacked. */
typedef struct {
    uint32_t *individuals;
    uint32_t individual_count, group_count;
    lw_group *groups; /* of the crowd; none is empty */
} lw_counter_state;

/* For going over everybody: each individual as a group of one, and then the crowd's groups. */
static inline uint32_t lw_counter_state_length(const lw_counter_state *state)
{
    return state->individual_count + state->group_count;
}

static inline lw_group lw_counter_state_at(const lw_counter_state *state, uint32_t index)
{
    return index < state->individual_count ? (lw_group){state->individuals[index], 1}
                                           : state->groups[index - state->individual_count];
}

lw_packing lw_packing_for(const lw_locals *locals, lw_capacity capacity);

/* Whether all the table's local states can still be packed. If not, or if lw_packed_recount finds
 * no slot, start again with a greater capacity. */
bool lw_packing_fits(const lw_packing *packing);

/* With room for any state of the packing. */
lw_counter_state lw_counter_state_new(const lw_packing *packing);
void lw_counter_state_clear(lw_counter_state *unpacked);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_counter_state, lw_counter_state_clear)

void lw_counter_state_unpack(const lw_packing *packing, const uint64_t *state,
                             lw_counter_state *unpacked);

/* Fields have up to 63 bits, and may straddle two words. */
static inline uint64_t lw_bits_get(const uint64_t *words, size_t at, uint32_t width)
{
    uint64_t value = words[at / 64] >> at % 64;
    if (at % 64 + width > 64)
        value |= words[at / 64 + 1] << (64 - at % 64);
    return value & ((UINT64_C(1) << width) - 1);
}

static inline void lw_bits_set(uint64_t *words, size_t at, uint32_t width, uint64_t value)
{
    uint64_t change = lw_bits_get(words, at, width) ^ value;
    words[at / 64] ^= change << at % 64;
    if (at % 64 + width > 64)
        words[at / 64 + 1] ^= change >> (64 - at % 64);
}

/* A packed state starts as `words` zeros, which is an empty crowd. */
static inline uint32_t lw_packed_local(const lw_packing *packing, const uint64_t *state,
                                       uint32_t individual)
{
    return (uint32_t)lw_bits_get(state, (size_t)individual * packing->local_bits,
                                 packing->local_bits);
}

static inline void lw_packed_move(const lw_packing *packing, uint64_t *state, uint32_t individual,
                                  uint32_t local)
{
    lw_bits_set(state, (size_t)individual * packing->local_bits, packing->local_bits, local);
}

bool lw_sparse_recount(const lw_packing *packing, uint64_t *state, uint32_t place, int64_t change,
                       uint32_t many);

/* Adds `change` to the crowd's count in a local state, up to `many`. Returns false if it finds no
 * slot. An agent that leaves `many` gives two states, with a change of 0 and of -1. */
static inline bool lw_packed_recount(const lw_packing *packing, uint64_t *state, uint32_t local,
                                     int64_t change, uint32_t many)
{
    uint32_t place = packing->locals->items[local].place;
    if (!packing->dense)
        return lw_sparse_recount(packing, state, place, change, many);
    size_t at = packing->crowd_start + (size_t)place * packing->count_bits;
    uint64_t count = lw_bits_get(state, at, packing->count_bits) + (uint64_t)change;
    assert(MIN(count, many) <= packing->capacity.most);
    lw_bits_set(state, at, packing->count_bits, MIN(count, many));
    return true;
}

/* Leaves only the individuals. */
void lw_packed_clear_crowd(const lw_packing *packing, uint64_t *state);

/* Enumerates compositions: the ways in which `count` agents can split into `length` `parts`. If
 * `count` is `many`, they are all the parts up to `many` that can total as much or more. There is
 * always a first; `next` returns false after the last. */
void lw_split_first(uint32_t *parts, uint32_t length, uint32_t count);
bool lw_split_next(uint32_t *parts, uint32_t length, uint32_t count, uint32_t many);

/* Pareto fronts: sets of budgets of which none is at most another in every resource. */
#pragma once

#include "oracles/games/solve/coalition.h"

/* Entries are in lexicographic order. Each is an amount per resource, then the move that wins with
 * that budget. All zero is an empty front. */
typedef struct {
    uint64_t *entries;
    uint32_t count, capacity;
} lw_front;

/* The memory of many fronts of one width, released all at once. Running out sets `failed`, after
 * which fronts stop growing; so a long computation need only look at that now and then. */
typedef struct {
    lw_context *context;
    uint32_t width; /* the number of resources, which may be 0 */
    GPtrArray *chunks;
    uint64_t *spare;
    size_t spare_words, total_words;
    bool failed;
    lw_error failure;
} lw_front_pool;

void lw_front_pool_init(lw_front_pool *pool, lw_context *context, uint32_t width);
void lw_front_pool_clear(lw_front_pool *pool);

/* Returns false and fills `err` if memory has run out or the job is cancelled. */
bool lw_front_pool_keep_going(const lw_front_pool *pool, lw_error *err);

static inline uint64_t *lw_front_entry(const lw_front_pool *pool, const lw_front *front,
                                       size_t index)
{
    return front->entries + index * (pool->width + 1);
}

static inline bool lw_budget_at_most(const uint64_t *a, const uint64_t *b, uint32_t width)
{
    for (uint32_t i = 0; i < width; i++)
        if (a[i] > b[i])
            return false;
    return true;
}

/* An entry that covers `budget`, which is to be at most it in every resource; or NULL. */
const uint64_t *lw_front_cover(const lw_front_pool *pool, const lw_front *front,
                               const uint64_t *budget);

#define LW_NO_CAP UINT64_MAX

/* Whether `budget` is an entry. If so, `caps` gets for each resource the least amount to which
 * that one alone must rise for an earlier entry to cover the budget, or LW_NO_CAP. */
bool lw_front_caps(const lw_front_pool *pool, const lw_front *front, const uint64_t *budget,
                   uint64_t *caps);

/* Whether they have the same budgets, whatever the moves. */
bool lw_front_equal(const lw_front_pool *pool, const lw_front *a, const lw_front *b);

/* Adds `budget` unless it is covered, and drops what it covers. Returns whether it was added. */
bool lw_front_add(lw_front_pool *pool, lw_front *front, const uint64_t *budget, uint32_t move);

void lw_front_copy(lw_front_pool *pool, lw_front *to, const lw_front *from);

/* Drops the entries that `other` covers. */
void lw_front_subtract(const lw_front_pool *pool, lw_front *front, const lw_front *other);

/* Makes `result` the least budgets, up to `ceiling`, that cover both an entry of `a`, and `cost`
 * plus an entry of `b`. */
void lw_front_join(lw_front_pool *pool, lw_front *result, const lw_front *a, const lw_front *b,
                   const uint64_t *cost, const uint64_t *ceiling);

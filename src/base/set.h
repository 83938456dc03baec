/* Sets of small integers, such as states, as one bit each. A set does not know its size; bits past
 * the size are always zero. */
#pragma once

#include "base/memory.h"

typedef uint64_t lw_set;

static inline size_t lw_set_words(size_t size)
{
    return (size + 63) / 64;
}

static inline bool lw_set_has(const lw_set *set, size_t item)
{
    return set[item / 64] >> (item % 64) & 1;
}

static inline void lw_set_add(lw_set *set, size_t item)
{
    set[item / 64] |= (lw_set)1 << (item % 64);
}

static inline void lw_set_remove(lw_set *set, size_t item)
{
    set[item / 64] &= ~((lw_set)1 << (item % 64));
}

/* The least member that is at least `from`, or `size` if there is none. */
static inline size_t lw_set_next(const lw_set *set, size_t size, size_t from)
{
    if (from >= size)
        return size;
    size_t word = from / 64;
    lw_set bits = set[word] & ~(lw_set)0 << (from % 64);
    while (!bits) {
        if (++word == lw_set_words(size))
            return size;
        bits = set[word];
    }
    return word * 64 + (size_t)__builtin_ctzll(bits);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared here
#define LW_SET_FOREACH(item, set, size)                                                            \
    for (size_t item = lw_set_next(set, size, 0); item < (size);                                   \
         item = lw_set_next(set, size, item + 1))
// NOLINTEND(bugprone-macro-parentheses)

/* An empty set, and a copy. Release with lw_free. */
lw_set *lw_set_new(lw_context *context, size_t size, lw_error *err);
lw_set *lw_set_copy(lw_context *context, const lw_set *set, size_t size, lw_error *err);

/* These change `set` in place. */
void lw_set_fill(lw_set *set, size_t size);
void lw_set_invert(lw_set *set, size_t size);
void lw_set_unite(lw_set *set, const lw_set *other, size_t size);
void lw_set_intersect(lw_set *set, const lw_set *other, size_t size);
void lw_set_subtract(lw_set *set, const lw_set *other, size_t size);

size_t lw_set_count(const lw_set *set, size_t size);
bool lw_set_is_empty(const lw_set *set, size_t size);
bool lw_set_equal(const lw_set *a, const lw_set *b, size_t size);
bool lw_set_is_subset(const lw_set *part, const lw_set *whole, size_t size);

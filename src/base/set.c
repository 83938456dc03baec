#include "base/set.h"

#include <string.h>

#include "base/simd.h"

lw_set *lw_set_new(lw_context *context, size_t size, lw_error *err)
{
    return LW_NEW(context, lw_set, lw_set_words(size), err);
}

lw_set *lw_set_copy(lw_context *context, const lw_set *set, size_t size, lw_error *err)
{
    lw_set *copy = lw_set_new(context, size, err);
    return copy ? memcpy(copy, set, lw_set_words(size) * sizeof *set) : NULL;
}

void lw_set_fill(lw_set *set, size_t size)
{
    memset(set, 0, lw_set_words(size) * sizeof *set);
    lw_set_invert(set, size);
}

void lw_set_invert(lw_set *set, size_t size)
{
    for (size_t i = 0; i < lw_set_words(size); i++)
        set[i] = ~set[i];
    if (size % 64)
        set[size / 64] &= ((lw_set)1 << (size % 64)) - 1;
}

void lw_set_unite(lw_set *set, const lw_set *other, size_t size)
{
    for (size_t i = 0; i < lw_set_words(size); i++)
        set[i] |= other[i];
}

void lw_set_intersect(lw_set *set, const lw_set *other, size_t size)
{
    for (size_t i = 0; i < lw_set_words(size); i++)
        set[i] &= other[i];
}

void lw_set_subtract(lw_set *set, const lw_set *other, size_t size)
{
    for (size_t i = 0; i < lw_set_words(size); i++)
        set[i] &= ~other[i];
}

LW_SIMD static size_t count_bits(const lw_set *set, size_t words)
{
    size_t count = 0;
    for (size_t i = 0; i < words; i++)
        count += (size_t)__builtin_popcountll(set[i]);
    return count;
}

size_t lw_set_count(const lw_set *set, size_t size)
{
    return count_bits(set, lw_set_words(size));
}

bool lw_set_is_empty(const lw_set *set, size_t size)
{
    return lw_set_next(set, size, 0) == size;
}

bool lw_set_equal(const lw_set *a, const lw_set *b, size_t size)
{
    return memcmp(a, b, lw_set_words(size) * sizeof *a) == 0;
}

bool lw_set_is_subset(const lw_set *part, const lw_set *whole, size_t size)
{
    for (size_t i = 0; i < lw_set_words(size); i++)
        if (part[i] & ~whole[i])
            return false;
    return true;
}

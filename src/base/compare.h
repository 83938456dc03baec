/* The pieces of comparators, for qsort and bsearch. */
#pragma once

#include <stdint.h>

/* -1, 0 or 1. It evaluates its arguments twice. */
#define LW_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline int lw_compare_uint32(const void *a, const void *b)
{
    return LW_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

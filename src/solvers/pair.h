/* Two doubles in one vector register. It has the layout of lw_bounds. */
#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

typedef double lw_pair __attribute__((vector_size(16), may_alias));

/* As `a > b ? a : b` in each lane. C has no way to say that of vectors, and compilers turn the
 * lanes into branches. */
static inline lw_pair lw_pair_max(lw_pair a, lw_pair b)
{
#ifdef __SSE2__
    return _mm_max_pd(a, b);
#else
    return (lw_pair){a[0] > b[0] ? a[0] : b[0], a[1] > b[1] ? a[1] : b[1]};
#endif
}

static inline lw_pair lw_pair_min(lw_pair a, lw_pair b)
{
#ifdef __SSE2__
    return _mm_min_pd(a, b);
#else
    return (lw_pair){a[0] < b[0] ? a[0] : b[0], a[1] < b[1] ? a[1] : b[1]};
#endif
}

/* Small random choices. */
#pragma once

#include <glib.h>
#include <stdbool.h>

static inline int below(GRand *random, int limit)
{
    return g_rand_int_range(random, 0, limit);
}

static inline bool one_in(GRand *random, int odds)
{
    return below(random, odds) == 0;
}

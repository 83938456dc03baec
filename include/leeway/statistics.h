/* Which methods ran in a context, and what they cost. */
#ifndef LEEWAY_STATISTICS_H
#define LEEWAY_STATISTICS_H

#include "leeway/context.h"

typedef struct {
    const char *name; /* such as "policy iteration"; static */
    int depth;        /* 1 if it is a part of the method before it with depth 0, and counts there */
    uint64_t runs;
    uint64_t effort; /* about one per arithmetic operation; the same on every run */
    double seconds;  /* summed over threads that ran it side by side */
} lw_method_statistics;

/* Starts counting, from 0. Not for use while a call runs in the context. */
void lw_context_keep_statistics(lw_context *context);

/* Fills `statistics` for method `index`, whether it ran or not. Returns false past the last. */
bool lw_context_statistics(const lw_context *context, size_t index,
                           lw_method_statistics *statistics);

#endif

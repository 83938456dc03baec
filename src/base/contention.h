/* Detects contention for the cores. Threads that wait for each other are slower than one thread
 * when other programs hold the cores, so this compares processor time with wall time, and then
 * backs off exponentially. It reads the clock, so it may choose only between ways that give the
 * same result. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Start it as `{0}`. Times are in microseconds. */
typedef struct {
    int64_t began, processor_then; /* of the trial of threads that is under way, if `began` */
    int64_t alone_until, pause;
} lw_contention;

/* Whether to share the next piece of work among threads. */
bool lw_contention_allows_threads(lw_contention *contention);

/* Tells of work that is too small to share, so that it is not held against the threads. */
static inline void lw_contention_skip(lw_contention *contention)
{
    contention->began = 0;
}

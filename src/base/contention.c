#include "base/contention.h"

#include <glib.h>
#include <time.h>

enum { TRIAL = 10000, LONGEST_PAUSE = 32 * TRIAL };

static int64_t processor_time(void)
{
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

bool lw_contention_allows_threads(lw_contention *contention)
{
    int64_t now = g_get_monotonic_time();
    if (now < contention->alone_until)
        return false;
    if (contention->began && now - contention->began < TRIAL)
        return true;
    int64_t processor = processor_time();
    /* Threads pay only if they get clearly more than one core between them. */
    bool starved = contention->began &&
                   4 * (processor - contention->processor_then) < 5 * (now - contention->began);
    if (starved)
        contention->pause = CLAMP(4 * contention->pause, TRIAL, LONGEST_PAUSE);
    else if (contention->began)
        contention->pause = 0;
    contention->alone_until = starved ? now + contention->pause : 0;
    contention->began = starved ? 0 : now;
    contention->processor_then = processor;
    return !starved;
}

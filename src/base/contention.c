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

bool lw_contention_allows_threads(lw_contention *pace)
{
    int64_t now = g_get_monotonic_time();
    if (now < pace->alone_until)
        return false;
    if (pace->began && now - pace->began < TRIAL)
        return true;
    int64_t processor = processor_time();
    /* Threads pay only if they get clearly more than one core between them. */
    bool starved = pace->began && 4 * (processor - pace->processor_then) < 5 * (now - pace->began);
    if (starved)
        pace->pause = CLAMP(4 * pace->pause, TRIAL, LONGEST_PAUSE);
    else if (pace->began)
        pace->pause = 0;
    pace->alone_until = starved ? now + pace->pause : 0;
    pace->began = starved ? 0 : now;
    pace->processor_then = processor;
    return !starved;
}

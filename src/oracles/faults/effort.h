/* A budget of work. It is a count, so results do not depend on the clock or the machine. A unit is
 * about what one transition costs. */
#pragma once

#include <string.h>

#include "base/error.h"

#define LW_EFFORT_SPENT "the budget of work is spent"

typedef struct {
    uint64_t left;
    bool exhausted;
} lw_effort;

/* Fails once the budget is exhausted. NULL is no limit, and only that may be shared by threads. */
static inline bool lw_effort_spend(lw_effort *effort, uint64_t amount, lw_error *err)
{
    if (!effort)
        return true;
    effort->exhausted |= amount > effort->left;
    if (effort->exhausted)
        return lw_unsupported(err, LW_NOWHERE, LW_EFFORT_SPENT);
    effort->left -= amount;
    return true;
}

/* Whether a failure is that of lw_effort_spend, and not a later one. */
static inline bool lw_effort_ran_out(const lw_error *err)
{
    return strncmp(err->message, LW_EFFORT_SPENT, strlen(LW_EFFORT_SPENT)) == 0;
}

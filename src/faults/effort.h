/* A budget of work. It is a count, so results do not depend on the clock or the machine. A unit is
 * about what one transition costs. */
#ifndef LW_FAULTS_EFFORT_H
#define LW_FAULTS_EFFORT_H

#include "base/error.h"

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
        return lw_unsupported(err, LW_NOWHERE, "the budget of work is spent");
    effort->left -= amount;
    return true;
}

#endif

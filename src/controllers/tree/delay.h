/* The delay of a policy: its expected number of steps in the states where it must not stay for
 * ever. An unbounded objective does not mind a controller that gets there only by rare slips, but
 * whoever ships it does. */
#pragma once

#include "checker/task.h"
#include "controllers/controller.h"
#include "controllers/synthesis.h"

/* Whether the policy has a choice in a state that is not terminal, and that a run may come to. */
static inline bool lw_synthesis_decides(const lw_synthesis *synthesis, uint32_t state)
{
    return lw_set_admits(synthesis->reachable, state) &&
           !lw_synthesis_is_terminal(synthesis, state) && synthesis->policy[state] != LW_NONE;
}

/* A tree may have this many times the least delay. */
#define LW_MOST_SLOWDOWN 3

/* All zero is empty. It may not be moved. */
typedef struct {
    const lw_space *space;
    lw_graph_objective posed;
    lw_rewards steps;
    lw_set *done;     /* the other states */
    lw_bounds *least; /* by state, among the optimal choices; NULL if no run can be delayed */
    uint32_t *policy; /* which attains that */
} lw_delay;

/* `synthesis` is solved. `optimal` has its optimal choices, or is NULL if it is of a closed loop.
 * Clear the delay whatever happens. */
bool lw_delay_init(lw_delay *delay, const lw_synthesis *synthesis, const lw_set *optimal,
                   lw_error *err);
void lw_delay_clear(lw_delay *delay);

static inline bool lw_delay_counts(const lw_delay *delay, uint32_t state)
{
    return delay->least && !lw_set_has(delay->done, state);
}

/* The steps that a choice adds to the least delay of a state that counts. */
double lw_delay_of_choice(const lw_delay *delay, uint32_t state, uint32_t choice);

/* Whether the policy that takes these choices is not too slow from any start. */
bool lw_delay_is_short(const lw_delay *delay, const lw_set *taken, bool *is_short, lw_error *err);

/* The delay of a controller under a task, summed over the starts. */
bool lw_fsc_delay(const lw_fsc *fsc, const lw_task *task, double *steps, lw_error *err);

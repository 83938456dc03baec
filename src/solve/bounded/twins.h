/* Finds states that have the same value at every step because they have the same choices, as when
 * a variable is overwritten before anything reads it. */
#ifndef LW_SOLVE_BOUNDED_TWINS_H
#define LW_SOLVE_BOUNDED_TWINS_H

#include "solve/bounded/subproblem.h"

/* For each state in `among`, the first of its twins there, which may be itself. It may miss some,
 * but not by the threads' timing. `rewards` is NULL, or what each step earns or spends. Returns
 * NULL and fills `err` on failure. Release with lw_free. */
uint32_t *lw_twins_find(const lw_phase *phase, const lw_rewards *rewards, const lw_set *among,
                        lw_error *err);

enum { LW_AHEAD = 8 };

/* For a loop over `left` scattered states: asks for the rows of those ahead, link by link. Unless
 * it is inlined early, GCC drops the call as having no effect. */
LW_INLINE void lw_prefetch_rows(const lw_mdp *mdp, const uint32_t *states, size_t left)
{
    if (left <= 3 * LW_AHEAD)
        return;
    __builtin_prefetch(&mdp->first_choice[states[3 * LW_AHEAD]]);
    __builtin_prefetch(&mdp->first_entry[mdp->first_choice[states[2 * LW_AHEAD]]]);
    uint32_t entry = lw_first_entry_of(mdp, states[LW_AHEAD]);
    __builtin_prefetch(&mdp->target[entry]);
    __builtin_prefetch(&mdp->weight[entry]);
}

#endif

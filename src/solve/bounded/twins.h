/* Finds states that have the same value at every step because they have the same choices, as when
 * a variable is overwritten before anything reads it. */
#ifndef LW_SOLVE_BOUNDED_TWINS_H
#define LW_SOLVE_BOUNDED_TWINS_H

#include "solve/bounded/phase.h"

/* Start with `phase` and `rewards`, and the rest zero. */
typedef struct {
    const lw_phase *phase;
    const lw_rewards *rewards; /* that are earned or spent on each step, or NULL */
    struct lw_twin_slot *slots; /* the first state with each key, by linear probing */
    size_t slot_count, used;
    uint32_t *of; /* each state of the latest batch, an earlier twin or LW_NONE */
} lw_twins;

/* Sets `of` for a batch of new states. It may miss twins, but not by the threads' timing. */
bool lw_twins_find(lw_twins *twins, const uint32_t *states, size_t count, lw_error *err);
void lw_twins_clear(lw_twins *twins);

#endif

/* Writing an mdp down row by row, without a model. */
#pragma once

#include "space/mdp.h"

typedef struct {
    lw_mdp mdp;
    lw_rewards rewards; /* has all three arrays */
} sketch;

sketch sketch_new(bool rates);
void sketch_clear(sketch *s);

/* Each appends to the latest state or choice. Rewards are whole numbers. */
void sketch_state(sketch *s, long reward);
uint32_t sketch_choice(sketch *s, long reward);
void sketch_entry(sketch *s, uint32_t target, long numerator, unsigned long denominator);

/* Appends a state that loops forever. */
void sketch_sink(sketch *s);

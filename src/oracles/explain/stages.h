/* The decisions of a controller, such that whoever runs it can tell which one applies. */
#pragma once

#include "controllers/induced_chain.h"

/* The stages number the states of an automaton, and are 0 without one. A run starts at stage 0. In
 * the chain state's state and at the stage `before`, it takes the chain state's choice and goes on
 * to `after`.
 */
typedef struct {
    uint32_t chain_state, before, after;
} lw_staged_decision;

/* Every chain state that has a choice, once for each stage that it is entered from. Returns NULL
 * and fills `err` on failure. Release with lw_free. */
lw_staged_decision *lw_list_decisions(const lw_induced_chain *chain, size_t *count, lw_error *err);

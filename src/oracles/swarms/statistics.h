/* What is counted on a swarm's states while they are still packed as local states and counts. */
#pragma once

#include "oracles/swarms/build.h"
#include "oracles/swarms/successors.h"

/* Warns of the variables that leave their declared ranges in some state. */
bool lw_warn_out_of_range(const lw_packing *packing, const lw_space *space, lw_error *err);

/* The states of the plain product that one with exact counts stands for: a multinomial coefficient
 * for each type. It saturates at UINT64_MAX. */
uint64_t lw_count_arrangements(const lw_locals *locals, const lw_counter_state *state);

/* The counts must be exact, and the space whole. */
bool lw_measure_product(const lw_packing *packing, const lw_space *space, lw_product_size *size,
                        lw_error *err);

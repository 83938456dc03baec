/* Weak fairness on counted states, by SCC decomposition (as in Emerson and Lei, 1987). A *unit* is
 * an individual, or a local state of the crowd. An SCC has a fair cycle unless some unit is enabled
 * in all its states and takes part in none of its edges. That is exact, since the agents in a local
 * state can take turns. */
#pragma once

#include "oracles/faults/system.h"

/* The states of the SCCs of `within` in which a fair path can stay for ever. Returns NULL and
 * fills `err` on failure. Release with lw_free. */
lw_set *lw_fair_sccs(const lw_system *system, const lw_set *within, lw_error *err);

/* Units are numbered with the individuals first. These read the state that `edges` has listed. */

/* Appends the units that are enabled. */
void lw_units_enabled(const lw_edges *edges, GArray *units);
bool lw_unit_is_enabled(const lw_edges *edges, uint32_t unit);
bool lw_unit_takes_part(const lw_edges *edges, uint32_t edge, uint32_t unit);

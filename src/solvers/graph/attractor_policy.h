/* Attractor policies: choosing so that runs come to a set of states. */
#ifndef LW_SOLVERS_GRAPH_ATTRACTOR_POLICY_H
#define LW_SOLVERS_GRAPH_ATTRACTOR_POLICY_H

#include "solvers/graph/graph.h"

/* Gives each state that has a path to `attracted` by `choices` (NULL for all) the first choice of
 * such a path in `policy`, and adds it to `attracted`. A choice that is not in `preferred` (NULL
 * for all) is taken only when no state can go on with one that is. */
bool lw_attractor_policy(lw_graph *graph, const lw_set *choices, const lw_set *preferred,
                         lw_set *attracted, uint32_t *policy, lw_error *err);

#endif

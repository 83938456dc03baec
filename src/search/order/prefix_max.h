/* Prefix maxima over a complete lattice, by dynamic programming along a linear extension:
 *
 *     best(n) = max over the direct neighbours m on one side of n of max(score(m), best(m)).
 *
 * One linear scan so replaces a k-d tree query for each node. */
#pragma once

#include "search/node_table.h"

/* A node of the table, and the one with the greatest score among the others on one side of it. */
typedef struct {
    uint32_t number;
    uint32_t best; /* LW_NO_ITEM if there is no other */
} lw_prefix_max;

/* One for each node of a complete table, from that side's end of lw_order_index. `scores` has an
 * item per node. Release with lw_free. */
lw_prefix_max *lw_prefix_maxima(lw_context *context, const lw_node_table *table,
                                const lw_order *order, lw_side side, const double *scores,
                                lw_error *err);

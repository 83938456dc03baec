/* When every node has been computed, one walk through the lattice answers for all nodes what a tree
 * would be asked for each. */
#ifndef LW_SEARCH_ORDER_PREFIX_MAX_H
#define LW_SEARCH_ORDER_PREFIX_MAX_H

#include "search/node_table.h"

/* A node of the ledger, and the one with the greatest score among the others on one side of it. */
typedef struct {
    uint32_t number;
    uint32_t rival; /* LW_NO_ITEM if there is no other */
} lw_prefix_max;

/* One for each node of a complete ledger, from that side's end of lw_order_index. `scores` has an
 * item per node. Release with lw_free. */
lw_prefix_max *lw_prefix_maxima(lw_context *context, const lw_node_table *ledger,
                                const lw_order *order, lw_side side, const double *scores,
                                lw_error *err);

#endif

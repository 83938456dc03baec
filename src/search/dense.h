/* When every node has been computed, one walk through the lattice answers for all nodes what a tree
 * would be asked for each. */
#ifndef LW_SEARCH_DENSE_H
#define LW_SEARCH_DENSE_H

#include "search/ledger.h"

/* A node of the ledger, and the one with the greatest score among the others on one side of it. */
typedef struct {
    uint32_t number;
    uint32_t rival; /* LW_NO_ITEM if there is no other */
} lw_rivalry;

/* One for each node of a complete ledger, from that side's end of lw_order_index. `scores` has an
 * item per node. Release with lw_free. */
lw_rivalry *lw_find_rivals(lw_context *context, const lw_ledger *ledger, const lw_order *order,
                           lw_side side, const double *scores, lw_error *err);

#endif

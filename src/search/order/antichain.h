/* The strongest or the weakest of a set of nodes. */
#ifndef LW_SEARCH_ORDER_ANTICHAIN_H
#define LW_SEARCH_ORDER_ANTICHAIN_H

#include "search/node_table.h"

/* Fills an empty tree with the computed nodes of one verdict that have no other such node on `side`
 * of them, in the tree's order. */
bool lw_antichain_of_table(lw_kdtree *tree, const lw_node_table *ledger, lw_verdict verdict,
                           lw_side side, lw_error *err);

/* Adds those of `nodes` that have no stronger one among them or in the tree. They may repeat. */
bool lw_antichain_add_strongest(lw_kdtree *tree, const lw_ranks *nodes, size_t count,
                                lw_error *err);

#endif

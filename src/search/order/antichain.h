/* Antichains: the strongest or the weakest of a set of nodes. */
#pragma once

#include "search/node_table.h"

/* A growing list of nodes. All zero is empty. */
typedef struct {
    lw_ranks *nodes;
    size_t count;
} lw_node_list;

bool lw_node_list_add(lw_context *context, lw_node_list *list, const lw_ranks *node, lw_error *err);
void lw_node_list_clear(lw_node_list *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_node_list, lw_node_list_clear)

/* Fills an empty tree with the strongest computed nodes that hold, or the weakest that fail. */
bool lw_antichain_of_table(lw_kdtree *tree, const lw_node_table *table, lw_verdict verdict,
                           lw_error *err);

/* Adds the listed nodes that have no stronger one in the list or the tree. They may repeat. */
bool lw_antichain_add_strongest(lw_kdtree *tree, const lw_node_list *list, lw_error *err);

/* The tree's nodes as points, sorted by lw_listed_index. Release with lw_free. */
uint32_t *lw_antichain_points(const lw_kdtree *tree, lw_error *err);

/* Nodes whose verdicts imply others: all nodes weaker than one of `holding` hold, and all nodes
 * stronger than one of `failing` fail. */
typedef struct {
    lw_kdtree holding, failing;
} lw_certificate;

lw_certificate lw_certificate_empty(lw_context *context, const lw_order *order);
void lw_certificate_clear(lw_certificate *certificate);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_certificate, lw_certificate_clear)

/* Fills an empty certificate with the fewest computed nodes that imply all that the table does. */
bool lw_certificate_of_table(lw_certificate *certificate, const lw_node_table *table,
                             lw_error *err);

/* LW_UNDECIDED if it implies no verdict. */
lw_verdict lw_certificate_verdict(const lw_certificate *certificate, const lw_ranks *node);

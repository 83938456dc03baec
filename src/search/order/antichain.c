/* Nodes are taken from the extreme end of a linear extension, so none has to be removed again. */
#include "search/order/antichain.h"

#include "search/order/prefix_max.h"

static bool add_unless_covered(lw_kdtree *tree, const lw_ranks *node, lw_side side, lw_error *err)
{
    return lw_keep_going(tree->context, err) &&
           (lw_kdtree_has(tree, node, side) || lw_kdtree_add(tree, node, err));
}

static bool add_unrivalled(lw_kdtree *tree, const lw_node_table *ledger, lw_verdict verdict,
                           lw_side side, lw_error *err)
{
    LW_AUTO double *has_verdict = LW_NEW(tree->context, double, ledger->count, err);
    if (!has_verdict)
        return false;
    for (uint32_t i = 0; i < ledger->count; i++)
        has_verdict[i] = lw_node_table_node(ledger, i).verdict == verdict;
    LW_AUTO lw_prefix_max *nodes =
        lw_prefix_maxima(tree->context, ledger, &tree->order, side, has_verdict, err);
    for (uint32_t i = 0; nodes && i < ledger->count; i++) {
        lw_prefix_max node = nodes[i];
        if (!has_verdict[node.number] || (node.rival != LW_NO_ITEM && has_verdict[node.rival]))
            continue;
        lw_ranks ranks = lw_node_table_ranks(ledger, node.number);
        if (!lw_kdtree_add(tree, &ranks, err))
            return false;
    }
    return nodes != NULL;
}

bool lw_antichain_of_table(lw_kdtree *tree, const lw_node_table *ledger, lw_verdict verdict,
                           lw_side side, lw_error *err)
{
    if (lw_node_table_is_complete(ledger))
        return add_unrivalled(tree, ledger, verdict, side, err);
    LW_AUTO lw_keyed *sorted = LW_NEW(tree->context, lw_keyed, ledger->count, err);
    if (!sorted)
        return false;
    size_t count = 0;
    for (uint32_t i = 0; i < ledger->count; i++)
        if (lw_node_table_node(ledger, i).verdict == verdict)
            sorted[count++] = (lw_keyed){lw_node_table_index(ledger, i), i};
    lw_keyed_sort(sorted, count);
    for (size_t i = 0; i < count; i++) {
        lw_ranks node =
            lw_node_table_ranks(ledger, sorted[side == LW_STRONGER ? i : count - 1 - i].number);
        if (!add_unless_covered(tree, &node, side, err))
            return false;
    }
    return true;
}

bool lw_antichain_add_strongest(lw_kdtree *tree, const lw_ranks *nodes, size_t count, lw_error *err)
{
    LW_AUTO lw_keyed *sorted = LW_NEW(tree->context, lw_keyed, count, err);
    if (!sorted)
        return false;
    for (size_t i = 0; i < count; i++)
        sorted[i] = (lw_keyed){lw_order_index(&tree->order, &nodes[i]), i};
    lw_keyed_sort(sorted, count);
    for (size_t i = 0; i < count; i++)
        if (!add_unless_covered(tree, &nodes[sorted[i].number], LW_STRONGER, err))
            return false;
    return true;
}

/* Nodes are taken from the extreme end of a linear extension, so none has to be removed again. */
#include "search/antichain.h"

#include "search/dense.h"

static bool add_unless_covered(lw_tree *tree, const lw_ranks *node, lw_side side, lw_error *err)
{
    return lw_keep_going(tree->context, err) &&
           (lw_tree_has(tree, node, side) || lw_tree_add(tree, node, err));
}

static bool add_unrivalled(lw_tree *tree, const lw_ledger *ledger, lw_verdict verdict, lw_side side,
                           lw_error *err)
{
    LW_AUTO double *has_verdict = LW_NEW(tree->context, double, ledger->count, err);
    if (!has_verdict)
        return false;
    for (uint32_t i = 0; i < ledger->count; i++)
        has_verdict[i] = lw_ledger_node(ledger, i).verdict == verdict;
    LW_AUTO lw_rivalry *nodes =
        lw_find_rivals(tree->context, ledger, &tree->order, side, has_verdict, err);
    for (uint32_t i = 0; nodes && i < ledger->count; i++) {
        lw_rivalry node = nodes[i];
        if (!has_verdict[node.number] || (node.rival != LW_NO_ITEM && has_verdict[node.rival]))
            continue;
        lw_ranks ranks = lw_ledger_ranks(ledger, node.number);
        if (!lw_tree_add(tree, &ranks, err))
            return false;
    }
    return nodes != NULL;
}

bool lw_antichain_of_store(lw_tree *tree, const lw_ledger *ledger, lw_verdict verdict, lw_side side,
                           lw_error *err)
{
    if (lw_ledger_is_complete(ledger))
        return add_unrivalled(tree, ledger, verdict, side, err);
    LW_AUTO lw_keyed *sorted = LW_NEW(tree->context, lw_keyed, ledger->count, err);
    if (!sorted)
        return false;
    size_t count = 0;
    for (uint32_t i = 0; i < ledger->count; i++)
        if (lw_ledger_node(ledger, i).verdict == verdict)
            sorted[count++] = (lw_keyed){lw_ledger_index(ledger, i), i};
    lw_keyed_sort(sorted, count);
    for (size_t i = 0; i < count; i++) {
        lw_ranks node =
            lw_ledger_ranks(ledger, sorted[side == LW_STRONGER ? i : count - 1 - i].number);
        if (!add_unless_covered(tree, &node, side, err))
            return false;
    }
    return true;
}

bool lw_antichain_add_strongest(lw_tree *tree, const lw_ranks *nodes, size_t count, lw_error *err)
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

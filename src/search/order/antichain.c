/* Nodes are visited along a linear extension, from the end that is wanted. So a node that is added
 * is never covered by a later one, and none has to be removed again. */
#include "search/order/antichain.h"

#include <assert.h>

#include "search/order/prefix_max.h"

bool lw_node_list_add(lw_context *context, lw_node_list *list, const lw_ranks *node, lw_error *err)
{
    if (!LW_RESERVE(context, list->nodes, list->count + 1, err))
        return false;
    list->nodes[list->count++] = *node;
    return true;
}

void lw_node_list_clear(lw_node_list *list)
{
    lw_free(list->nodes);
}

static bool add_unless_covered(lw_kdtree *tree, const lw_ranks *node, lw_side side, lw_error *err)
{
    return lw_keep_going(tree->context, err) &&
           (lw_kdtree_has(tree, node, side) || lw_kdtree_add(tree, node, err));
}

static bool add_from_complete_table(lw_kdtree *tree, const lw_node_table *table, lw_verdict verdict,
                                    lw_side side, lw_error *err)
{
    LW_AUTO double *has_verdict = LW_NEW(tree->context, double, table->count, err);
    if (!has_verdict)
        return false;
    for (uint32_t i = 0; i < table->count; i++)
        has_verdict[i] = lw_node_table_node(table, i).verdict == verdict;
    LW_AUTO lw_prefix_max *nodes =
        lw_prefix_maxima(tree->context, table, &tree->order, side, has_verdict, err);
    for (uint32_t i = 0; nodes && i < table->count; i++) {
        lw_prefix_max node = nodes[i];
        if (!has_verdict[node.number] || (node.best != LW_NO_ITEM && has_verdict[node.best]))
            continue;
        lw_ranks ranks = lw_node_table_ranks(table, node.number);
        if (!lw_kdtree_add(tree, &ranks, err))
            return false;
    }
    return nodes != NULL;
}

bool lw_antichain_of_table(lw_kdtree *tree, const lw_node_table *table, lw_verdict verdict,
                           lw_error *err)
{
    assert(tree->count == 0 && verdict != LW_UNDECIDED);
    lw_side side = verdict == LW_HOLDS ? LW_STRONGER : LW_WEAKER;
    if (lw_node_table_is_complete(table))
        return add_from_complete_table(tree, table, verdict, side, err);
    LW_AUTO lw_keyed *sorted = LW_NEW(tree->context, lw_keyed, table->count, err);
    if (!sorted)
        return false;
    size_t count = 0;
    for (uint32_t i = 0; i < table->count; i++)
        if (lw_node_table_node(table, i).verdict == verdict)
            sorted[count++] = (lw_keyed){lw_node_table_index(table, i), i};
    lw_keyed_sort(sorted, count);
    for (size_t i = 0; i < count; i++) {
        lw_ranks node =
            lw_node_table_ranks(table, sorted[side == LW_STRONGER ? i : count - 1 - i].number);
        if (!add_unless_covered(tree, &node, side, err))
            return false;
    }
    return true;
}

bool lw_antichain_add_strongest(lw_kdtree *tree, const lw_node_list *list, lw_error *err)
{
    LW_AUTO lw_keyed *sorted = LW_NEW(tree->context, lw_keyed, list->count, err);
    if (!sorted)
        return false;
    for (size_t i = 0; i < list->count; i++)
        sorted[i] = (lw_keyed){lw_order_index(&tree->order, &list->nodes[i]), i};
    lw_keyed_sort(sorted, list->count);
    for (size_t i = 0; i < list->count; i++)
        if (!add_unless_covered(tree, &list->nodes[sorted[i].number], LW_STRONGER, err))
            return false;
    return true;
}

uint32_t *lw_antichain_points(const lw_kdtree *tree, lw_error *err)
{
    const lw_lattice *lattice = tree->order.lattice;
    size_t width = lattice->axis_count;
    LW_AUTO lw_keyed *sorted = LW_NEW(tree->context, lw_keyed, tree->count, err);
    if (!sorted)
        return NULL;
    for (uint32_t i = 0; i < tree->count; i++) {
        uint32_t point[LW_MAX_AXES];
        lw_ranks node = lw_kdtree_item(tree, i);
        lw_point_of(lattice, &node, point);
        sorted[i] = (lw_keyed){lw_listed_index(lattice, point), i};
    }
    lw_keyed_sort(sorted, tree->count);
    uint32_t *points = LW_NEW(tree->context, uint32_t, tree->count * width, err);
    for (uint32_t i = 0; points && i < tree->count; i++) {
        lw_ranks node = lw_kdtree_item(tree, sorted[i].number);
        lw_point_of(lattice, &node, points + i * width);
    }
    return points;
}

lw_certificate lw_certificate_empty(lw_context *context, const lw_order *order)
{
    return (lw_certificate){lw_kdtree_empty(context, order), lw_kdtree_empty(context, order)};
}

void lw_certificate_clear(lw_certificate *certificate)
{
    lw_kdtree_clear(&certificate->holding);
    lw_kdtree_clear(&certificate->failing);
}

bool lw_certificate_of_table(lw_certificate *certificate, const lw_node_table *table, lw_error *err)
{
    return lw_antichain_of_table(&certificate->holding, table, LW_HOLDS, err) &&
           lw_antichain_of_table(&certificate->failing, table, LW_FAILS, err);
}

lw_verdict lw_certificate_verdict(const lw_certificate *certificate, const lw_ranks *node)
{
    if (lw_kdtree_has(&certificate->holding, node, LW_STRONGER))
        return LW_HOLDS;
    return lw_kdtree_has(&certificate->failing, node, LW_WEAKER) ? LW_FAILS : LW_UNDECIDED;
}

#include "search/region.h"

#include <inttypes.h>
#include <string.h>

#include "search/order/antichain.h"
#include "search/search.h"

static bool is_strongest(const lw_order *order, const lw_ranks *node)
{
    uint32_t stronger[LW_MAX_NAMED_VALUES];
    for (uint32_t i = 0; i < order->width; i++) {
        const lw_axis *axis = &order->lattice->axes[i];
        if (lw_axes_have(order->partial, i) &&
            lw_axis_next_stronger(axis, lw_axis_position(axis, node->at[i]), stronger))
            return false;
    }
    return true;
}

bool lw_region_init(lw_region *region, lw_context *context, const lw_order *order,
                    bool breadth_first, lw_error *err)
{
    lw_kdtree empty = lw_kdtree_empty(context, order);
    *region = (lw_region){.corners = empty, .holding = empty, .breadth_first = breadth_first};
    lw_axes listed = ~order->linked | order->partial;
    uint64_t count = lw_order_combinations(order, listed);
    if (count > LW_MAX_SWEEP_NODES)
        return lw_unsupported(err, LW_NOWHERE,
                              "the scenarios and the attributes along which nothing can be "
                              "inferred have %" PRIu64 " combinations, and a search takes at most "
                              "%d; mark an attribute `monotone` if it is, or search a part with "
                              "--only",
                              count, LW_MAX_SWEEP_NODES);
    lw_axes one_pass = lw_varying(order->lattice).one_pass & listed;
    lw_ranks node = {{0}};
    do { /* the slices of one pass follow each other */
        if (!lw_keep_going(context, err) ||
            (is_strongest(order, &node) && !lw_kdtree_add(&region->corners, &node, err)))
            return false;
    } while (lw_order_advance(order, one_pass, node.at) ||
             lw_order_advance(order, listed & ~one_pass, node.at));
    region->initial = region->corners.count;
    region->stride = breadth_first ? lw_spreading_stride(region->initial) : 1;
    return true;
}

void lw_region_clear(lw_region *region)
{
    lw_kdtree_clear(&region->corners);
    lw_kdtree_clear(&region->holding);
    lw_free(region->queue);
    *region = (lw_region){0};
}

bool lw_region_holds(const lw_region *region, const lw_ranks *node)
{
    return lw_kdtree_has(&region->holding, node, LW_STRONGER);
}

bool lw_region_excludes(const lw_region *region, const lw_ranks *node)
{
    return !lw_kdtree_has(&region->corners, node, LW_STRONGER);
}

bool lw_region_is_open(const lw_region *region, uint32_t corner)
{
    lw_ranks node = lw_kdtree_item(&region->corners, corner);
    return !lw_kdtree_was_removed(&region->corners, corner) && !lw_region_holds(region, &node);
}

uint32_t lw_region_take(lw_region *region)
{
    for (;;) {
        bool queued = region->head < region->tail;
        uint32_t corner;
        if (region->admitted < region->initial && (region->breadth_first || !queued))
            corner = (uint64_t)region->admitted++ * region->stride % region->initial;
        else if (queued)
            corner = region->queue[region->head++];
        else
            return LW_NO_ITEM;
        if (lw_region_is_open(region, corner))
            return corner;
    }
}

bool lw_region_put_back(lw_region *region, uint32_t corner, lw_error *err)
{
    if (region->head > region->tail / 2) {
        region->tail -= region->head;
        memmove(region->queue, region->queue + region->head, region->tail * sizeof *region->queue);
        region->head = 0;
    }
    if (!LW_RESERVE(region->corners.context, region->queue, region->tail + 1, err))
        return false;
    region->queue[region->tail++] = corner;
    return true;
}

/* Adds the ways to weaken `corner`, on one axis, just enough to get past `failing`. */
static bool add_successors(const lw_kdtree *corners, const lw_ranks *corner,
                           const lw_ranks *failing, lw_node_list *found, lw_error *err)
{
    const lw_order *order = &corners->order;
    for (uint32_t i = 0; i < order->width; i++) {
        bool partial = lw_axes_have(order->partial, i);
        uint32_t rank = (partial ? corner->at[i] : failing->at[i]) + 1;
        for (; lw_axes_have(order->linked, i) && rank < order->size[i]; rank++) {
            if (!lw_order_rank_implies(order, i, corner->at[i], rank) ||
                lw_order_rank_implies(order, i, rank, failing->at[i]))
                continue;
            lw_ranks weaker = *corner;
            weaker.at[i] = rank;
            if (!lw_node_list_add(corners->context, found, &weaker, err))
                return false;
            if (!partial)
                break;
        }
    }
    return true;
}

/* Replaces each corner that `failing` excludes by its successors, and keeps the strongest of those.
 * This is one step of Berge's algorithm for minimal transversals. */
static bool exclude(lw_region *region, const lw_ranks *failing, lw_error *err)
{
    lw_kdtree *corners = &region->corners;
    g_auto(lw_node_list) found = {0};
    bool ok = true;
    for (uint32_t item;
         ok && (item = lw_kdtree_take(corners, failing, LW_STRONGER)) != LW_NO_ITEM;) {
        lw_ranks corner = lw_kdtree_item(corners, item);
        ok = add_successors(corners, &corner, failing, &found, err);
    }
    uint32_t first_new = corners->count;
    ok = ok && lw_antichain_add_strongest(corners, &found, err);
    for (uint32_t item = first_new; ok && item < corners->count; item++)
        ok = lw_region_put_back(region, item, err);
    return ok;
}

bool lw_region_add_verdict(lw_region *region, const lw_ranks *node, lw_verdict verdict,
                           lw_error *err)
{
    if (verdict == LW_FAILS)
        return exclude(region, node, err);
    return verdict == LW_UNDECIDED || lw_region_holds(region, node) ||
           lw_kdtree_add(&region->holding, node, err);
}

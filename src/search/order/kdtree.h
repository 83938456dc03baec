/* A set of distinct nodes in a k-d tree, which finds the stronger, the weaker and the nearest ones
 * without looking at them all. Threads may share a tree that is no longer changed. */
#pragma once

#include <glib.h>

#include "base/memory.h"
#include "search/order/order.h"

#define LW_NO_ITEM UINT32_MAX

typedef enum { LW_STRONGER, LW_WEAKER } lw_side;

/* Items are numbered from 0 as they are added, and keep their number and ranks when removed. */
typedef struct {
    lw_context *context;
    lw_order order;
    uint32_t count; /* of the items ever added */
    uint32_t *items;
    uint32_t cell_count;
    uint32_t *cells;
} lw_kdtree;

lw_kdtree lw_kdtree_empty(lw_context *context, const lw_order *order);
void lw_kdtree_clear(lw_kdtree *tree);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_kdtree, lw_kdtree_clear)

/* `node` must not be in the tree. */
bool lw_kdtree_add(lw_kdtree *tree, const lw_ranks *node, lw_error *err);

lw_ranks lw_kdtree_item(const lw_kdtree *tree, uint32_t index);
bool lw_kdtree_was_removed(const lw_kdtree *tree, uint32_t index);

/* Some item that is `node` or on that side of it, or LW_NO_ITEM. */
uint32_t lw_kdtree_find(const lw_kdtree *tree, const lw_ranks *node, lw_side side);

static inline bool lw_kdtree_has(const lw_kdtree *tree, const lw_ranks *node, lw_side side)
{
    return lw_kdtree_find(tree, node, side) != LW_NO_ITEM;
}

/* The same as lw_kdtree_find, but it also removes the item. */
uint32_t lw_kdtree_take(lw_kdtree *tree, const lw_ranks *node, lw_side side);

#define LW_MAX_NEAREST 64

/* Writes the `wanted` items that are nearest to `node`, nearest first, and returns how many there
 * are. A step along axis i has length `step[i]`. */
uint32_t lw_kdtree_nearest(const lw_kdtree *tree, const lw_ranks *node, const double *step,
                           uint32_t wanted, uint32_t *found);

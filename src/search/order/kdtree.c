/* A bucket k-d tree (Bentley, 1975) with midpoint splits. A cell is halved at the middle of its
 * span, not at the median of its items, so the depth is at most the number of bits in a node,
 * whatever the order of insertion. Each cell keeps its items' bounding box, which prunes searches.
 */
#include "search/order/kdtree.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#define LEAF_ITEMS 8
#define REMOVED (LW_NO_ITEM - 1)

/* Items and cells are rows of 32-bit words, as wide as the lattice needs. */
typedef struct {
    uint32_t next; /* in its leaf; or REMOVED */
    uint32_t at[];
} item;

typedef struct {
    uint32_t count;    /* of the items in it */
    uint32_t first;    /* of a leaf's items */
    uint32_t children; /* the first of two adjacent cells; 0 in a leaf */
    uint32_t axis, middle;
    uint32_t box[]; /* the least ranks, then the greatest */
} cell;

static size_t item_words(const lw_kdtree *tree)
{
    return sizeof(item) / sizeof(uint32_t) + tree->order.width;
}

static size_t cell_words(const lw_kdtree *tree)
{
    return sizeof(cell) / sizeof(uint32_t) + 2 * (size_t)tree->order.width;
}

static item *item_at(const lw_kdtree *tree, uint32_t index)
{
    return (item *)(tree->items + index * item_words(tree));
}

static cell *cell_at(const lw_kdtree *tree, uint32_t index)
{
    return (cell *)(tree->cells + index * cell_words(tree));
}

lw_kdtree lw_kdtree_empty(lw_context *context, const lw_order *order)
{
    return (lw_kdtree){.context = context, .order = *order};
}

void lw_kdtree_clear(lw_kdtree *tree)
{
    lw_free(tree->items);
    lw_free(tree->cells);
    *tree = lw_kdtree_empty(tree->context, &tree->order);
}

lw_ranks lw_kdtree_item(const lw_kdtree *tree, uint32_t index)
{
    assert(index < tree->count);
    lw_ranks ranks = {{0}};
    memcpy(ranks.at, item_at(tree, index)->at, tree->order.width * sizeof *ranks.at);
    return ranks;
}

bool lw_kdtree_was_removed(const lw_kdtree *tree, uint32_t index)
{
    return item_at(tree, index)->next == REMOVED;
}

/* Counts `count` more items, all between `low` and `high`. */
static void enclose(const lw_kdtree *tree, cell *outer, const uint32_t *low, const uint32_t *high,
                    uint32_t count)
{
    uint32_t width = tree->order.width;
    for (uint32_t i = 0; count && i < width; i++) {
        outer->box[i] = outer->count ? MIN(outer->box[i], low[i]) : low[i];
        outer->box[width + i] = outer->count ? MAX(outer->box[width + i], high[i]) : high[i];
    }
    outer->count += count;
}

static void put_in_leaf(const lw_kdtree *tree, cell *leaf, uint32_t index)
{
    item *added = item_at(tree, index);
    added->next = leaf->first;
    leaf->first = index;
    enclose(tree, leaf, added->at, added->at, 1);
}

static bool add_leaves(lw_kdtree *tree, uint32_t count, lw_error *err)
{
    size_t words = ((size_t)tree->cell_count + count) * cell_words(tree);
    if (!LW_RESERVE(tree->context, tree->cells, words, err))
        return false;
    while (count--)
        cell_at(tree, tree->cell_count++)->first = LW_NO_ITEM;
    return true;
}

/* Slices are told apart first, since a search for comparable nodes stays within one. */
static uint32_t axis_to_halve(const lw_order *order, const uint32_t *span)
{
    uint32_t best = 0;
    double greatest = 0;
    for (uint32_t i = 0; i < order->width; i++) {
        double share = (double)span[i] / order->size[i] + !lw_axes_have(order->linked, i);
        if (span[i] > 1 && share > greatest) {
            greatest = share;
            best = i;
        }
    }
    return best;
}

static bool split(lw_kdtree *tree, uint32_t index, const uint32_t *from, const uint32_t *span,
                  lw_error *err)
{
    if (!add_leaves(tree, 2, err))
        return false;
    cell *parent = cell_at(tree, index);
    parent->children = tree->cell_count - 2;
    parent->axis = axis_to_halve(&tree->order, span);
    assert(span[parent->axis] > 1); /* or a node was added twice */
    parent->middle = from[parent->axis] + span[parent->axis] / 2;
    for (uint32_t moved = parent->first, next; moved != LW_NO_ITEM; moved = next) {
        next = item_at(tree, moved)->next;
        bool upper = item_at(tree, moved)->at[parent->axis] >= parent->middle;
        put_in_leaf(tree, cell_at(tree, parent->children + upper), moved);
    }
    return true;
}

bool lw_kdtree_add(lw_kdtree *tree, const lw_ranks *node, lw_error *err)
{
    if (tree->count == REMOVED)
        return lw_unsupported(err, LW_NOWHERE, "the search has too many nodes to keep track of");
    if (!LW_RESERVE(tree->context, tree->items, (tree->count + 1) * item_words(tree), err) ||
        (!tree->cell_count && !add_leaves(tree, 1, err)))
        return false;
    memcpy(item_at(tree, tree->count)->at, node->at, tree->order.width * sizeof *node->at);

    uint32_t from[LW_MAX_AXES] = {0}, span[LW_MAX_AXES];
    memcpy(span, tree->order.size, sizeof span);
    uint32_t index = 0;
    while (cell_at(tree, index)->children || cell_at(tree, index)->count >= LEAF_ITEMS) {
        if (!cell_at(tree, index)->children && !split(tree, index, from, span, err))
            return false;
        cell *inner = cell_at(tree, index);
        enclose(tree, inner, node->at, node->at, 1);
        uint32_t axis = inner->axis, lower_span = inner->middle - from[axis];
        bool upper = node->at[axis] >= inner->middle;
        span[axis] = upper ? span[axis] - lower_span : lower_span;
        from[axis] = upper ? inner->middle : from[axis];
        index = inner->children + upper;
    }
    put_in_leaf(tree, cell_at(tree, index), tree->count++);
    return true;
}

static bool may_contain(const lw_kdtree *tree, const cell *within, const uint32_t *at, lw_side side)
{
    uint32_t width = tree->order.width;
    for (uint32_t i = 0; i < width; i++) {
        bool unlinked = !lw_axes_have(tree->order.linked, i);
        if ((unlinked || side == LW_STRONGER) && within->box[i] > at[i])
            return false;
        if ((unlinked || side == LW_WEAKER) && within->box[width + i] < at[i])
            return false;
    }
    return within->count > 0;
}

static uint32_t find_in(const lw_kdtree *tree, uint32_t index, const uint32_t *at, lw_side side)
{
    const cell *within = cell_at(tree, index);
    if (!may_contain(tree, within, at, side))
        return LW_NO_ITEM;
    if (within->children) {
        bool upper = at[within->axis] >= within->middle;
        uint32_t found = find_in(tree, within->children + upper, at, side);
        return found != LW_NO_ITEM ? found : find_in(tree, within->children + !upper, at, side);
    }
    for (uint32_t i = within->first; i != LW_NO_ITEM; i = item_at(tree, i)->next) {
        const uint32_t *other = item_at(tree, i)->at;
        if (side == LW_STRONGER ? lw_order_implies(&tree->order, other, at)
                                : lw_order_implies(&tree->order, at, other))
            return i;
    }
    return LW_NO_ITEM;
}

uint32_t lw_kdtree_find(const lw_kdtree *tree, const lw_ranks *node, lw_side side)
{
    return tree->cell_count ? find_in(tree, 0, node->at, side) : LW_NO_ITEM;
}

/* The boxes shrink, so that emptied parts of the tree cost later searches nothing. */
static void remove_from(const lw_kdtree *tree, cell *within, uint32_t removed)
{
    within->count = 0;
    if (!within->children) {
        uint32_t kept = within->first;
        within->first = LW_NO_ITEM;
        for (uint32_t next; kept != LW_NO_ITEM; kept = next) {
            next = item_at(tree, kept)->next;
            if (kept != removed)
                put_in_leaf(tree, within, kept);
        }
        item_at(tree, removed)->next = REMOVED;
        return;
    }
    bool upper = item_at(tree, removed)->at[within->axis] >= within->middle;
    remove_from(tree, cell_at(tree, within->children + upper), removed);
    for (uint32_t half = 0; half < 2; half++) {
        const cell *child = cell_at(tree, within->children + half);
        enclose(tree, within, child->box, child->box + tree->order.width, child->count);
    }
}

uint32_t lw_kdtree_take(lw_kdtree *tree, const lw_ranks *node, lw_side side)
{
    uint32_t found = lw_kdtree_find(tree, node, side);
    if (found != LW_NO_ITEM)
        remove_from(tree, cell_at(tree, 0), found);
    return found;
}

typedef struct {
    const uint32_t *at;
    const double *step;
    uint32_t wanted, count;
    uint32_t *found;
    double distances[LW_MAX_NEAREST]; /* squared, in rising order */
} neighbours;

static double distance_to_box(const lw_kdtree *tree, const neighbours *near, const uint32_t *low,
                              const uint32_t *high)
{
    double sum = 0;
    for (uint32_t i = 0; i < tree->order.width; i++) {
        double gap = ((double)CLAMP(near->at[i], low[i], high[i]) - near->at[i]) * near->step[i];
        sum += gap * gap;
    }
    return sum;
}

static double distance_to_beat(const neighbours *near)
{
    return near->count < near->wanted ? INFINITY : near->distances[near->count - 1];
}

static void insert_neighbour(neighbours *near, uint32_t index, double distance)
{
    if (distance >= distance_to_beat(near))
        return;
    uint32_t place = near->count < near->wanted ? near->count++ : near->count - 1;
    for (; place && near->distances[place - 1] > distance; place--) {
        near->distances[place] = near->distances[place - 1];
        near->found[place] = near->found[place - 1];
    }
    near->distances[place] = distance;
    near->found[place] = index;
}

static void search_nearest(const lw_kdtree *tree, uint32_t index, neighbours *near)
{
    const cell *within = cell_at(tree, index);
    const uint32_t *high = within->box + tree->order.width;
    if (!within->count || distance_to_box(tree, near, within->box, high) >= distance_to_beat(near))
        return;
    if (within->children) {
        bool upper = near->at[within->axis] >= within->middle;
        search_nearest(tree, within->children + upper, near);
        search_nearest(tree, within->children + !upper, near);
        return;
    }
    for (uint32_t i = within->first; i != LW_NO_ITEM; i = item_at(tree, i)->next)
        insert_neighbour(near, i,
                         distance_to_box(tree, near, item_at(tree, i)->at, item_at(tree, i)->at));
}

uint32_t lw_kdtree_nearest(const lw_kdtree *tree, const lw_ranks *node, const double *step,
                           uint32_t wanted, uint32_t *found)
{
    assert(wanted > 0 && wanted <= LW_MAX_NEAREST);
    neighbours near = {.at = node->at, .step = step, .wanted = wanted, .found = found};
    if (tree->cell_count)
        search_nearest(tree, 0, &near);
    return near.count;
}

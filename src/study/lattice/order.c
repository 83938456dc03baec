/* The order of an axis. */
#include <glib.h>

#include "base/compare.h"
#include "study/lattice/axis.h"

/* One block, so that g_free releases it. */
struct lw_axis_order {
    uint32_t *ranks, *positions; /* NULL if the order is the listing reversed */
    bool *implies;               /* by positions; NULL unless the order is partial */
};

static void set_order(lw_axis *axis, struct lw_axis_order *order)
{
    g_free(axis->order);
    axis->order = order;
    axis->partial = order && order->implies;
}

/* `implies` is NULL for a chain. */
static void set_ranks(lw_axis *axis, const uint32_t *strongest_first, const bool *implies)
{
    size_t size = axis->size, pairs = implies ? size * size : 0;
    struct lw_axis_order *order = g_malloc0(sizeof *order + 2 * size * sizeof(uint32_t) + pairs);
    order->ranks = (uint32_t *)(order + 1);
    order->positions = order->ranks + size;
    for (uint32_t rank = 0; rank < size; rank++) {
        order->positions[rank] = strongest_first[rank];
        order->ranks[strongest_first[rank]] = rank;
    }
    if (implies)
        order->implies = memcpy(order->positions + size, implies, pairs);
    set_order(axis, order);
}

static int compare_keys(const void *a, const void *b, void *keys)
{
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    double x = ((const double *)keys)[first], y = ((const double *)keys)[second];
    return x != y ? LW_COMPARE(x, y) : LW_COMPARE(first, second);
}

static void rank_by_keys(lw_axis *axis, double *keys, const bool *implies)
{
    g_autofree uint32_t *positions = g_new(uint32_t, axis->size);
    for (uint32_t i = 0; i < axis->size; i++)
        positions[i] = i;
    qsort_r(positions, axis->size, sizeof *positions, compare_keys, keys);
    set_ranks(axis, positions, implies);
}

void lw_axis_order_by_value(lw_axis *axis, bool least_is_strongest)
{
    bool ascends = lw_axis_ascends(axis), descends = lw_axis_descends(axis);
    if (ascends || descends) {
        bool as_listed = least_is_strongest ? ascends : descends;
        set_order(axis, as_listed ? NULL : g_new0(struct lw_axis_order, 1));
        return;
    }
    g_autofree double *keys = g_new(double, axis->size);
    for (uint32_t i = 0; i < axis->size; i++)
        keys[i] = least_is_strongest ? lw_axis_number(axis, i) : -lw_axis_number(axis, i);
    rank_by_keys(axis, keys, NULL);
}

lw_axis lw_axis_by_value(const lw_axis *axis)
{
    lw_axis view = *axis;
    view.order = NULL;
    lw_axis_order_by_value(&view, true);
    return view;
}

static bool listed_weakest_first(uint32_t size, const bool *implies)
{
    bool forward = false, backward = false;
    for (uint32_t a = 0; a < size; a++) {
        for (uint32_t b = a + 1; b < size; b++) {
            forward |= implies[a * size + b] && !implies[b * size + a];
            backward |= implies[b * size + a] && !implies[a * size + b];
        }
    }
    return backward && !forward;
}

void lw_axis_order_by_relation(lw_axis *axis, const bool *implies)
{
    uint32_t size = axis->size;
    bool reversed = listed_weakest_first(size, implies), partial = false;
    g_autofree bool *order = g_new(bool, (size_t)size *size);
    g_autofree double *stronger_count = g_new0(double, size);
    for (uint32_t a = 0; a < size; a++) {
        for (uint32_t b = 0; b < size; b++) {
            bool there = implies[a * size + b], back = implies[b * size + a];
            order[a * size + b] = there && (!back || (reversed ? a >= b : a <= b));
            stronger_count[b] += order[a * size + b];
            partial |= !there && !back;
        }
    }
    rank_by_keys(axis, stronger_count, partial ? order : NULL);
}

uint32_t lw_axis_rank(const lw_axis *axis, uint32_t position)
{
    if (!axis->order)
        return position;
    return axis->order->ranks ? axis->order->ranks[position] : axis->size - 1 - position;
}

uint32_t lw_axis_position(const lw_axis *axis, uint32_t rank)
{
    if (!axis->order)
        return rank;
    return axis->order->positions ? axis->order->positions[rank] : axis->size - 1 - rank;
}

bool lw_axis_implies(const lw_axis *axis, uint32_t a, uint32_t b)
{
    if (axis->role != LW_AXIS_ATTRIBUTE)
        return a == b;
    if (axis->partial)
        return axis->order->implies[a * axis->size + b];
    return lw_axis_rank(axis, a) <= lw_axis_rank(axis, b);
}

static bool lies_beyond(const lw_axis *axis, uint32_t from, uint32_t to, int direction)
{
    return direction > 0 ? lw_axis_implies(axis, from, to) : lw_axis_implies(axis, to, from);
}

/* Ranks are visited from the nearest, so whatever lies between is found first. */
static uint32_t neighbours(const lw_axis *axis, uint32_t position, int direction, uint32_t *found)
{
    if (axis->role != LW_AXIS_ATTRIBUTE)
        return 0;
    uint32_t count = 0;
    for (uint32_t rank = lw_axis_rank(axis, position) + direction;
         rank < axis->size && (axis->partial || count == 0); rank += direction) {
        uint32_t candidate = lw_axis_position(axis, rank);
        bool direct = lies_beyond(axis, position, candidate, direction);
        for (uint32_t i = 0; direct && i < count; i++)
            direct = !lies_beyond(axis, found[i], candidate, direction);
        if (direct)
            found[count++] = candidate;
    }
    return count;
}

uint32_t lw_axis_next_weaker(const lw_axis *axis, uint32_t position, uint32_t *found)
{
    return neighbours(axis, position, 1, found);
}

uint32_t lw_axis_next_stronger(const lw_axis *axis, uint32_t position, uint32_t *found)
{
    return neighbours(axis, position, -1, found);
}

#include "search/candidates.h"

#include <glib.h>

typedef bool node_test(const void *user, const lw_ranks *node);

/* In a partial order a path keeps to one chain, which always takes the first weaker value. Returns
 * the steps that could be taken. */
static uint32_t weaken(const lw_order *order, uint32_t axis, uint32_t *rank, uint32_t steps)
{
    if (!lw_axes_have(order->partial, axis)) {
        steps = MIN(steps, order->size[axis] - 1 - *rank);
        *rank += steps;
        return steps;
    }
    uint32_t taken = 0;
    for (uint32_t next = *rank + 1; taken < steps && next < order->size[axis]; next++) {
        if (lw_order_rank_implies(order, axis, *rank, next)) {
            *rank = next;
            taken++;
        }
    }
    return taken;
}

static lw_monotone_path path_along(const lw_order *order, const lw_ranks *from, uint32_t axis)
{
    lw_monotone_path along = {.order = order, .from = *from};
    uint32_t end = from->at[axis];
    along.length = along.extent[axis] = weaken(order, axis, &end, UINT32_MAX);
    return along;
}

/* The steps on one axis within `distance`. The axes are out of phase, so that short ones do not all
 * move at the very end. */
static uint32_t steps_on(const lw_monotone_path *path, uint32_t axis, uint64_t distance)
{
    uint64_t phase = path->length * (2 * axis + 1) / (2 * (uint64_t)path->order->width);
    return path->extent[axis] ? (path->extent[axis] * distance + phase) / path->length : 0;
}

static lw_ranks node_at(const lw_monotone_path *path, uint64_t distance)
{
    lw_ranks node = path->from;
    for (uint32_t i = 0; i < path->order->width; i++)
        weaken(path->order, i, &node.at[i], steps_on(path, i, distance));
    return node;
}

/* How far a path goes before `stops` is true, which it is not at the start. This is a galloping
 * search, because most paths are short. */
static uint64_t distance_before(const lw_monotone_path *path, node_test *stops, const void *user)
{
    uint64_t passed = 0, stopped = path->length + 1;
    while (passed + 1 < stopped) {
        uint64_t next = MIN(2 * passed + 1, (passed + stopped) / 2);
        lw_ranks node = node_at(path, next);
        *(stops(user, &node) ? &stopped : &passed) = next;
    }
    return passed;
}

static bool is_known_to_hold(const void *region, const lw_ranks *node)
{
    return lw_region_holds(region, node);
}

static bool is_not_excluded(const void *region, const lw_ranks *node)
{
    return !lw_region_excludes(region, node);
}

static uint32_t first_where(const lw_monotone_path *path, node_test *test, const void *user)
{
    return test(user, &path->from) ? 0 : distance_before(path, test, user) + 1;
}

lw_open_ranks lw_open_part_of_line(const lw_region *region, lw_ranks node, uint32_t axis)
{
    node.at[axis] = 0;
    lw_monotone_path line = path_along(&region->corners.order, &node, axis);
    uint32_t first = first_where(&line, is_not_excluded, region);
    uint32_t end = first_where(&line, is_known_to_hold, region);
    return (lw_open_ranks){first, MAX(first, end)};
}

/* The path from `from` to a weakest node at which `stops` is false. It goes diagonally at first, so
 * that it ends in the middle of the gap between known nodes, where a verdict settles the most. */
static lw_monotone_path maximal_path(const lw_region *region, const lw_ranks *from,
                                     node_test *stops, const void *user)
{
    const lw_order *order = &region->corners.order;
    lw_monotone_path diagonal = {.order = order, .from = *from}, whole = diagonal;
    for (uint32_t i = 0; i < order->width; i++) {
        if (!lw_axes_have(order->linked, i))
            continue;
        lw_monotone_path along = path_along(order, from, i);
        diagonal.extent[i] = distance_before(&along, is_known_to_hold, region);
        diagonal.length += diagonal.extent[i];
    }
    uint64_t distance = distance_before(&diagonal, stops, user);
    lw_ranks node = node_at(&diagonal, distance);
    for (uint32_t i = 0; i < order->width; i++) {
        whole.extent[i] = steps_on(&diagonal, i, distance);
        if (whole.extent[i] < diagonal.extent[i]) {
            lw_monotone_path along = path_along(order, &node, i);
            whole.extent[i] += weaken(order, i, &node.at[i], distance_before(&along, stops, user));
        }
        whole.length += whole.extent[i];
    }
    return whole;
}

lw_path_bisection lw_path_bisection_from(const lw_region *region, const lw_ranks *from)
{
    lw_monotone_path across = maximal_path(region, from, is_known_to_hold, region);
    return (lw_path_bisection){.path = across, .end = across.length + 1};
}

bool lw_path_bisection_next(lw_path_bisection *bisection, const lw_region *region,
                            const lw_node_table *table, lw_ranks *node)
{
    for (;;) {
        while (bisection->first < bisection->end) {
            uint64_t middle = (bisection->first + bisection->end - !bisection->first) / 2;
            *node = node_at(&bisection->path, middle);
            if (lw_region_holds(region, node))
                bisection->end = middle;
            else if (lw_region_excludes(region, node) ||
                     lw_node_table_find(table, node) != LW_NO_ITEM)
                bisection->first = middle + 1;
            else
                return true;
        }
        if (!bisection->first)
            return false;
        lw_ranks failing = node_at(&bisection->path, bisection->first - 1);
        *bisection = lw_path_bisection_from(region, &failing);
        bisection->first = 1;
        if (!bisection->path.length)
            return false;
    }
}

typedef struct {
    const lw_region *region;
    lw_surrogate *surrogate;
} predictor;

static bool is_expected_to_hold(const void *user, const lw_ranks *node)
{
    const predictor *known = user;
    return lw_region_holds(known->region, node) ||
           lw_surrogate_expects_to_hold(known->surrogate, node);
}

lw_ranks lw_predicted_candidate(const lw_region *region, lw_surrogate *surrogate,
                                const lw_ranks *from)
{
    if (lw_surrogate_expects_to_hold(surrogate, from))
        return *from;
    lw_monotone_path up =
        maximal_path(region, from, is_expected_to_hold, &(predictor){region, surrogate});
    return node_at(&up, up.length);
}

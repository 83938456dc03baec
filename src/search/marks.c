#include "search/marks.h"

#include <glib.h>
#include <string.h>

#include "search/outcome.h"

lw_marks lw_marks_of(const lw_lattice *lattice)
{
    return (lw_marks){.standing = lw_attributes_grounded(lattice, LW_GROUND_MARKED)};
}

/* A key that falls as the number rises. */
static uint64_t falling_key(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits >> 63 ? bits : ~bits ^ (uint64_t)1 << 63;
}

/* Goes through the nodes by falling upper bound, with a tree of all whose lower bound is greater:
 * none of those may be stronger than the node at hand. */
static bool refute_requirement(lw_tree *better, const lw_store *store, lw_axes suspects,
                               lw_refutation *found, lw_error *err)
{
    LW_AUTO lw_keyed *by_least = LW_NEW(better->context, lw_keyed, store->count, err);
    LW_AUTO lw_keyed *by_most = LW_NEW(better->context, lw_keyed, store->count, err);
    if (!by_least || !by_most)
        return false;
    for (uint32_t i = 0; i < store->count; i++) {
        lw_node node = lw_store_node(store, i);
        lw_margin_bounds bounds = lw_outcome_bounds(&node.outcomes[found->requirement]);
        by_least[i] = (lw_keyed){falling_key(bounds.least), i};
        by_most[i] = (lw_keyed){falling_key(bounds.most), i};
    }
    lw_keyed_sort(by_least, store->count);
    lw_keyed_sort(by_most, store->count);
    for (uint32_t i = 0; i < store->count; i++) {
        while (better->count < store->count && by_least[better->count].key < by_most[i].key) {
            lw_ranks added = lw_store_ranks(store, by_least[better->count].number);
            if (!lw_tree_add(better, &added, err))
                return false;
        }
        if (!lw_keep_going(better->context, err))
            return false;
        lw_ranks weaker = lw_store_ranks(store, by_most[i].number);
        uint32_t item = lw_tree_find(better, &weaker, LW_STRONGER);
        if (item == LW_NO_ITEM)
            continue;
        lw_ranks stronger = lw_tree_item(better, item);
        if (lw_order_difference(&better->order, &stronger, &weaker) & suspects) {
            found->stronger = by_least[item].number;
            found->weaker = by_most[i].number;
            break;
        }
    }
    return true;
}

bool lw_find_refutation(lw_context *context, const lw_store *store, const lw_order *order,
                        lw_axes suspects, lw_refutation *found, lw_error *err)
{
    found->stronger = LW_NO_ITEM;
    for (uint32_t r = 0; suspects && r < store->lattice->requirement_count; r++) {
        found->requirement = r;
        lw_tree better = lw_tree_empty(context, order);
        bool ok = refute_requirement(&better, store, suspects, found, err);
        lw_tree_clear(&better);
        if (!ok || found->stronger != LW_NO_ITEM)
            return ok;
    }
    return true;
}

static bool refutes(const lw_store *store, lw_refutation pair)
{
    return lw_outcome_beats(&lw_store_node(store, pair.stronger).outcomes[pair.requirement],
                            &lw_store_node(store, pair.weaker).outcomes[pair.requirement]);
}

/* Walks from the stronger node to the weaker, one axis at a time, and narrows the pair to the step
 * along a mark at which the margin falls. The pair stays if the bounds show no such step. */
static bool narrow(lw_store *store, const lw_order *order, lw_axes marks, uint64_t most_nodes,
                   lw_refutation *pair, lw_error *err)
{
    lw_ranks path[LW_MAX_AXES + 1] = {lw_store_ranks(store, pair->stronger)};
    lw_ranks end = lw_store_ranks(store, pair->weaker);
    size_t steps = 0, missing = 0;
    for (uint32_t i = 0; i < order->width; i++) {
        if (path[steps].at[i] == end.at[i])
            continue;
        path[steps + 1] = path[steps];
        path[++steps].at[i] = end.at[i];
        missing += lw_store_find(store, &path[steps]) == LW_NO_ITEM;
    }
    if (missing && store->count + missing > most_nodes)
        return true;
    if (!lw_store_compute(store, path, steps + 1, false, err))
        return false;
    for (size_t i = 0; i < steps; i++) {
        lw_refutation step = {lw_store_find(store, &path[i]), lw_store_find(store, &path[i + 1]),
                              pair->requirement};
        if (lw_order_difference(order, &path[i], &path[i + 1]) & marks && refutes(store, step)) {
            *pair = step;
            break;
        }
    }
    return true;
}

static char *describe(const lw_store *store, uint32_t number)
{
    return lw_lattice_describe(store->lattice, lw_store_node(store, number).point);
}

void lw_marks_warn(const lw_marks *marks, const lw_store *store)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t i = 0; i < store->lattice->axis_count; i++) {
        if (!lw_axes_have(marks->dropped, i))
            continue;
        g_autofree char *stronger = describe(store, marks->refutations[i].stronger);
        g_autofree char *weaker = describe(store, marks->refutations[i].weaker);
        g_string_append_printf(text,
                               "%s'%s' is marked monotone, but (%s) fares better than the weaker "
                               "(%s), so the mark is not used",
                               text->len ? "; " : "", store->lattice->axes[i].name, stronger,
                               weaker);
    }
    if (text->len) /* one warning, since the context keeps only one of a kind */
        lw_warn(store->context, LW_NOWHERE, "the study is wrong about an order: %s", text->str);
}

bool lw_marks_test(lw_marks *marks, lw_store *store, uint64_t most_nodes, lw_error *err)
{
    for (;;) {
        lw_order order = lw_order_inferring(store->lattice, marks->standing);
        lw_refutation pair;
        if (!lw_find_refutation(store->context, store, &order, marks->standing, &pair, err))
            return false;
        if (pair.stronger == LW_NO_ITEM)
            return true;
        if (!narrow(store, &order, marks->standing, most_nodes, &pair, err))
            return false;
        lw_ranks stronger = lw_store_ranks(store, pair.stronger);
        lw_ranks weaker = lw_store_ranks(store, pair.weaker);
        lw_axes blamed = lw_order_difference(&order, &stronger, &weaker) & marks->standing;
        marks->standing &= ~blamed;
        marks->dropped |= blamed;
        for (uint32_t i = 0; i < order.width; i++)
            if (lw_axes_have(blamed, i))
                marks->refutations[i] = pair;
    }
}

#include "search/batches.h"

#include <assert.h>
#include <glib.h>
#include <stdlib.h>

#include "base/compare.h"
#include "search/candidates.h"

/* A batch is a share of the nodes so far, so that the surrogate's data is never far behind. It
 * has room for all the slices that share a pass. */
#define LEAST_BATCH 4
#define MOST_BATCH 256
#define BATCH_SHARE 8

/* The values of `in_lanes` axes that still cost about as much as one. */
#define MOST_LANES 16

/* The corners that a round looks at, per node that it asks for. */
#define CORNERS_PER_NODE 4

/* Each failing node that is not maximal multiplies the corners, so few bisections run at once until
 * many have ended. */
#define LEAST_BISECTIONS 2
#define LEAST_BISECTED_BOX 256

/* A surrogate that gets more verdicts wrong than this leaves the large boxes to bisections. */
#define WRONG_AT_FIRST 4
#define WRONG_SHARE 0.125

typedef struct {
    lw_ranks node;
    lw_verdict expected; /* LW_UNDECIDED if there is no surrogate to ask */
    bool in_full;
    double uncertainty;
    uint32_t place; /* in the order in which they were proposed */
} proposal;

typedef struct {
    lw_region_search search;
    const lw_order *order;
    lw_axes one_pass;
    uint32_t seen; /* the table's nodes that the region knows of */
    size_t count;
    proposal batch[MOST_BATCH * CORNERS_PER_NODE];
    uint32_t taken[MOST_BATCH * CORNERS_PER_NODE];
    lw_ranks nodes[MOST_BATCH];
    size_t predictions, wrong_predictions; /* of the verdicts in earlier batches */
    size_t bisection_count, bisections_ended;
    lw_path_bisection bisections[MOST_BATCH];
} planner;

static bool is_computed(const planner *plan, const lw_ranks *node)
{
    return lw_node_table_find(plan->search.table, node) != LW_NO_ITEM;
}

static bool has_surrogate(const planner *plan)
{
    return plan->search.surrogate && lw_surrogate_is_ready(plan->search.surrogate);
}

static bool take_in_verdicts(planner *plan, lw_error *err)
{
    const lw_node_table *table = plan->search.table;
    for (; plan->seen < table->count; plan->seen++) {
        lw_ranks node = lw_node_table_ranks(table, plan->seen);
        lw_verdict verdict = lw_node_table_node(table, plan->seen).verdict;
        if (!lw_region_add_verdict(plan->search.region, &node, verdict, err))
            return false;
    }
    for (size_t i = 0; i < plan->count; i++) {
        const proposal *asked = &plan->batch[i];
        if (asked->expected == LW_UNDECIDED)
            continue;
        plan->predictions++;
        plan->wrong_predictions +=
            lw_node_table_node(table, lw_node_table_find(table, &asked->node)).verdict !=
            asked->expected;
    }
    return !plan->search.surrogate || lw_surrogate_update(plan->search.surrogate, err);
}

static bool is_comparable_with_batch(const planner *plan, const lw_ranks *node)
{
    for (size_t i = 0; i < plan->count; i++)
        if (lw_order_implies(plan->order, node->at, plan->batch[i].node.at) ||
            lw_order_implies(plan->order, plan->batch[i].node.at, node->at))
            return true;
    return false;
}

/* A node that may be on the frontier is computed in full at once. So is one that the surrogate
 * learns from: near the threshold, bounds that just settle a verdict say nothing of the slope. One
 * pass serves many nodes, so there is no point in cutting it short. */
static bool add_proposal(planner *plan, const lw_ranks *node)
{
    if (is_comparable_with_batch(plan, node))
        return false;
    lw_surrogate *surrogate = plan->search.surrogate;
    proposal added = {.node = *node, .in_full = plan->one_pass || surrogate, .place = plan->count};
    if (has_surrogate(plan)) {
        added.expected = lw_surrogate_expects_to_hold(surrogate, node) ? LW_HOLDS : LW_FAILS;
        added.in_full = plan->one_pass || added.expected == LW_HOLDS ||
                        lw_surrogate_is_reliable(surrogate, node);
        added.uncertainty =
            plan->search.budget == UINT64_MAX ? 0 : lw_surrogate_uncertainty(surrogate, node);
    }
    assert(plan->count < G_N_ELEMENTS(plan->batch));
    plan->batch[plan->count++] = added;
    return true;
}

static bool can_rely_on_surrogate(const planner *plan, const lw_ranks *node)
{
    return has_surrogate(plan) && lw_surrogate_is_reliable(plan->search.surrogate, node);
}

static bool is_often_wrong(const planner *plan)
{
    return plan->wrong_predictions > WRONG_AT_FIRST + plan->predictions * WRONG_SHARE;
}

/* In a plane or a small box, the middle of each new box does better than the rest of a bisection.
 * With more axes it would halve them in every combination. */
static bool is_worth_continuing(const lw_path_bisection *bisection)
{
    double box = 1;
    for (uint32_t i = 0; i < bisection->path.order->width; i++)
        box *= bisection->path.extent[i] + 1;
    return __builtin_popcount(bisection->path.order->linked) > 2 && box >= LEAST_BISECTED_BOX;
}

static void propose_from(planner *plan, const lw_ranks *from)
{
    const lw_region_search *search = &plan->search;
    if (is_comparable_with_batch(plan, from))
        return;
    lw_ranks node = has_surrogate(plan)
                        ? lw_predicted_candidate(search->region, search->surrogate, from)
                        : *from;
    bool usable = can_rely_on_surrogate(plan, &node) && !is_computed(plan, &node);
    lw_path_bisection bisection = {0};
    if (!usable || is_often_wrong(plan)) {
        bisection = lw_path_bisection_from(search->region, from);
        usable &= !is_worth_continuing(&bisection);
    }
    if (usable)
        add_proposal(plan, &node);
    else if (!lw_path_bisection_next(&bisection, search->region, search->table, &node))
        add_proposal(plan, from); /* the rest of its path is undecided */
    else if (add_proposal(plan, &node) && is_worth_continuing(&bisection))
        plan->bisections[plan->bisection_count++] = bisection;
}

static void continue_bisections(planner *plan)
{
    size_t kept = 0;
    for (size_t i = 0; i < plan->bisection_count; i++) {
        lw_ranks node;
        if (!lw_path_bisection_next(&plan->bisections[i], plan->search.region, plan->search.table,
                                    &node) ||
            (can_rely_on_surrogate(plan, &node) && !is_often_wrong(plan))) {
            plan->bisections_ended++;
            continue;
        }
        add_proposal(plan, &node);
        plan->bisections[kept++] = plan->bisections[i];
    }
    plan->bisection_count = kept;
}

static bool visit_corners(planner *plan, size_t wanted, size_t most_corners, lw_error *err)
{
    lw_region *region = plan->search.region;
    size_t taken = 0,
           most_bisections = MIN(LEAST_BISECTIONS + plan->bisections_ended / 4, MOST_BATCH);
    for (uint32_t corner; plan->count < wanted && taken < most_corners &&
                          plan->bisection_count < most_bisections &&
                          (corner = lw_region_take(region)) != LW_NO_ITEM;) {
        lw_ranks from = lw_kdtree_item(&region->corners, corner);
        if (is_computed(plan, &from)) { /* and yet open, so it is undecided */
            if (!lw_region_add_verdict(region, &from, LW_FAILS, err))
                return false;
            continue;
        }
        plan->taken[taken++] = corner;
        propose_from(plan, &from);
    }
    for (size_t i = 0; i < taken; i++)
        if (!lw_region_put_back(region, plan->taken[i], err))
            return false;
    return true;
}

static int compare_uncertainty(const void *left, const void *right)
{
    const proposal *a = left, *b = right;
    if (a->uncertainty > b->uncertainty || a->uncertainty < b->uncertainty)
        return LW_COMPARE(b->uncertainty, a->uncertainty);
    return LW_COMPARE(a->place, b->place);
}

/* Under a budget it looks at more nodes than it asks for, and takes those that it is least sure of.
 */
static bool plan_batch(planner *plan, lw_error *err)
{
    uint64_t done = plan->search.table->count, budget = plan->search.budget;
    uint64_t together = lw_order_combinations(plan->order, plan->one_pass & ~plan->order->linked);
    size_t wanted = CLAMP(MAX(done / BATCH_SHARE, together), LEAST_BATCH, MOST_BATCH);
    size_t corners = wanted * CORNERS_PER_NODE;
    plan->count = 0;
    continue_bisections(plan);
    if (!visit_corners(plan, budget == UINT64_MAX ? wanted : corners, corners, err))
        return false;
    qsort(plan->batch, plan->count, sizeof *plan->batch, compare_uncertainty);
    plan->count = MIN(plan->count, MIN(wanted, budget - MIN(done, budget)));
    return true;
}

static bool compute_part(planner *plan, bool in_full, lw_error *err)
{
    size_t count = 0;
    for (size_t i = 0; i < plan->count; i++)
        if (plan->batch[i].in_full == in_full)
            plan->nodes[count++] = plan->batch[i].node;
    return lw_node_table_compute(plan->search.table, plan->nodes, count, !in_full, err);
}

/* Where each model needs only one pass if all of it is asked for at once, it would be a waste to
 * ask bit by bit. So the first batch has every lane and every slice of the pass once. */
static bool compute_first_passes(planner *plan, lw_error *err)
{
    const lw_order *order = plan->order;
    lw_axes lanes = lw_varying(order->lattice).in_lanes, slices = plan->one_pass & ~order->linked;
    lw_axes costly = ~(lanes | plan->one_pass);
    uint64_t lane_count = lw_order_combinations(order, lanes);
    uint64_t count = MAX(lane_count, lw_order_combinations(order, slices));
    uint64_t models = lw_order_combinations(order, costly);
    if (costly & order->linked || count == 1 || lane_count > MOST_LANES ||
        count > MOST_BATCH / models || plan->search.budget != UINT64_MAX)
        return true;
    for (uint64_t i = 0; i < models * count; i++) {
        uint32_t *at = plan->nodes[i].at;
        for (uint32_t axis = 0; axis < order->width; axis++)
            at[axis] = order->size[axis] / 2;
        lw_order_combination(order, costly, i / count, at);
        lw_order_combination(order, lanes, i % count, at);
        lw_order_combination(order, slices, i % count, at);
    }
    return lw_node_table_compute(plan->search.table, plan->nodes, models * count, false, err);
}

bool lw_close_region(const lw_region_search *search, lw_error *err)
{
    lw_context *context = search->table->context;
    LW_AUTO planner *plan = LW_NEW(context, planner, 1, err);
    if (!plan)
        return false;
    plan->search = *search;
    plan->order = &search->region->corners.order;
    plan->one_pass = lw_varying(plan->order->lattice).one_pass;
    if (!compute_first_passes(plan, err))
        return false;
    do {
        lw_progress(context, "nodes", search->table->count, 0);
        if (!take_in_verdicts(plan, err) || !plan_batch(plan, err) ||
            !compute_part(plan, true, err) || !compute_part(plan, false, err))
            return false;
    } while (plan->count);
    return true;
}

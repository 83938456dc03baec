#include "search/batches.h"

#include <glib.h>
#include <stdlib.h>

#include "base/compare.h"
#include "search/candidates.h"

/* A batch is a share of the nodes so far, so that the guide's data is never far behind. It
 * has room for all the slices that share a pass. */
#define LEAST_BATCH 4
#define MOST_BATCH 256
#define BATCH_SHARE 8

/* The values of `in_lanes` axes that still cost about as much as one. */
#define MOST_LANES 16

/* The corners that a round looks at, per node that it asks for. */
#define CORNERS_PER_NODE 4

/* Each failing node that is not maximal multiplies the corners, so few chases run at once until
 * many have ended. */
#define LEAST_CHASES 2
#define LEAST_CHASED_BOX 256

/* A guide that gets more verdicts wrong than this leaves the large boxes to chases. */
#define WRONG_AT_FIRST 4
#define WRONG_SHARE 0.125

typedef struct {
    lw_ranks node;
    lw_verdict expected; /* LW_UNDECIDED if there is no guide to ask */
    bool in_full;
    double doubt;
    uint32_t place; /* in the order in which they were proposed */
} proposal;

typedef struct {
    lw_region_search quest;
    const lw_order *order;
    lw_axes one_pass;
    uint32_t settled; /* the ledger's nodes that the region knows of */
    size_t count;
    proposal batch[MOST_BATCH * CORNERS_PER_NODE];
    uint32_t taken[MOST_BATCH * CORNERS_PER_NODE];
    lw_ranks nodes[MOST_BATCH];
    size_t guesses, wrong_guesses; /* of the guide, about the verdicts in earlier batches */
    size_t chase_count, chases_ended;
    lw_path_bisection chases[MOST_BATCH];
} planner;

static bool is_computed(const planner *plan, const lw_ranks *node)
{
    return lw_node_table_find(plan->quest.ledger, node) != LW_NO_ITEM;
}

static bool is_guided(const planner *plan)
{
    return plan->quest.guide && lw_surrogate_is_ready(plan->quest.guide);
}

static bool catch_up(planner *plan, lw_error *err)
{
    const lw_node_table *ledger = plan->quest.ledger;
    for (; plan->settled < ledger->count; plan->settled++) {
        lw_ranks node = lw_node_table_ranks(ledger, plan->settled);
        lw_verdict verdict = lw_node_table_node(ledger, plan->settled).verdict;
        if (!lw_region_add_verdict(plan->quest.region, &node, verdict, err))
            return false;
    }
    for (size_t i = 0; i < plan->count; i++) {
        const proposal *asked = &plan->batch[i];
        if (asked->expected == LW_UNDECIDED)
            continue;
        plan->guesses++;
        plan->wrong_guesses +=
            lw_node_table_node(ledger, lw_node_table_find(ledger, &asked->node)).verdict !=
            asked->expected;
    }
    return !plan->quest.guide || lw_surrogate_update(plan->quest.guide, err);
}

/* Whether the verdict of a node in the batch might settle `node`. */
static bool is_anticipated(const planner *plan, const lw_ranks *node)
{
    for (size_t i = 0; i < plan->count; i++)
        if (lw_order_implies(plan->order, node->at, plan->batch[i].node.at) ||
            lw_order_implies(plan->order, plan->batch[i].node.at, node->at))
            return true;
    return false;
}

/* A node that may be on the frontier is computed in full at once. So is one that the guide learns
 * from: near the threshold, bounds that just settle a verdict say nothing of the slope. One pass
 * serves many nodes, so there is no point in cutting it short. */
static bool add_proposal(planner *plan, const lw_ranks *node)
{
    if (is_anticipated(plan, node))
        return false;
    lw_surrogate *guide = plan->quest.guide;
    proposal added = {.node = *node, .in_full = plan->one_pass || guide, .place = plan->count};
    if (is_guided(plan)) {
        added.expected = lw_surrogate_expects_to_hold(guide, node) ? LW_HOLDS : LW_FAILS;
        added.in_full =
            plan->one_pass || added.expected == LW_HOLDS || lw_surrogate_is_reliable(guide, node);
        added.doubt = plan->quest.budget == UINT64_MAX ? 0 : lw_surrogate_uncertainty(guide, node);
    }
    plan->batch[plan->count++] = added;
    return true;
}

static bool can_rely_on_guide(const planner *plan, const lw_ranks *node)
{
    return is_guided(plan) && lw_surrogate_is_reliable(plan->quest.guide, node);
}

static bool is_often_wrong(const planner *plan)
{
    return plan->wrong_guesses > WRONG_AT_FIRST + plan->guesses * WRONG_SHARE;
}

/* In a plane or a small box, the middle of each new box does better than the rest of a chase. With
 * more axes it would halve them in every combination. */
static bool is_worth_following(const lw_path_bisection *chase)
{
    double box = 1;
    for (uint32_t i = 0; i < chase->path.order->width; i++)
        box *= chase->path.extent[i] + 1;
    return __builtin_popcount(chase->path.order->linked) > 2 && box >= LEAST_CHASED_BOX;
}

static void propose_from(planner *plan, const lw_ranks *from)
{
    const lw_region_search *quest = &plan->quest;
    if (is_anticipated(plan, from))
        return;
    lw_ranks node =
        is_guided(plan) ? lw_predicted_candidate(quest->region, quest->guide, from) : *from;
    bool usable = can_rely_on_guide(plan, &node) && !is_computed(plan, &node);
    lw_path_bisection chase = {0};
    if (!usable || is_often_wrong(plan)) {
        chase = lw_path_bisection_from(quest->region, from);
        usable &= !is_worth_following(&chase);
    }
    if (usable)
        add_proposal(plan, &node);
    else if (!lw_path_bisection_next(&chase, quest->region, quest->ledger, &node))
        add_proposal(plan, from); /* the rest of its way is undecided */
    else if (add_proposal(plan, &node) && is_worth_following(&chase))
        plan->chases[plan->chase_count++] = chase;
}

static void follow_chases(planner *plan)
{
    size_t kept = 0;
    for (size_t i = 0; i < plan->chase_count; i++) {
        lw_ranks node;
        if (!lw_path_bisection_next(&plan->chases[i], plan->quest.region, plan->quest.ledger,
                                    &node) ||
            (can_rely_on_guide(plan, &node) && !is_often_wrong(plan))) {
            plan->chases_ended++;
            continue;
        }
        add_proposal(plan, &node);
        plan->chases[kept++] = plan->chases[i];
    }
    plan->chase_count = kept;
}

static bool visit_corners(planner *plan, size_t wanted, size_t most_corners, lw_error *err)
{
    lw_region *region = plan->quest.region;
    size_t taken = 0, most_chases = MIN(LEAST_CHASES + plan->chases_ended / 4, MOST_BATCH);
    for (uint32_t corner; plan->count < wanted && taken < most_corners &&
                          plan->chase_count < most_chases &&
                          (corner = lw_region_take(region)) != LW_NO_ITEM;) {
        lw_ranks from = lw_kdtree_item(&region->corners, corner);
        if (is_computed(plan, &from)) {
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

static int compare_doubts(const void *left, const void *right)
{
    const proposal *a = left, *b = right;
    if (a->doubt > b->doubt || a->doubt < b->doubt)
        return LW_COMPARE(b->doubt, a->doubt);
    return LW_COMPARE(a->place, b->place);
}

/* Under a budget it looks at more nodes than it asks for, and takes those that it doubts most. */
static bool plan_batch(planner *plan, lw_error *err)
{
    uint64_t done = plan->quest.ledger->count, budget = plan->quest.budget;
    uint64_t together = lw_order_combinations(plan->order, plan->one_pass & ~plan->order->linked);
    size_t wanted = CLAMP(MAX(done / BATCH_SHARE, together), LEAST_BATCH, MOST_BATCH);
    size_t corners = wanted * CORNERS_PER_NODE;
    plan->count = 0;
    follow_chases(plan);
    if (!visit_corners(plan, budget == UINT64_MAX ? wanted : corners, corners, err))
        return false;
    qsort(plan->batch, plan->count, sizeof *plan->batch, compare_doubts);
    plan->count = MIN(plan->count, MIN(wanted, budget - MIN(done, budget)));
    return true;
}

static bool compute_part(planner *plan, bool in_full, lw_error *err)
{
    size_t count = 0;
    for (size_t i = 0; i < plan->count; i++)
        if (plan->batch[i].in_full == in_full)
            plan->nodes[count++] = plan->batch[i].node;
    return lw_node_table_compute(plan->quest.ledger, plan->nodes, count, !in_full, err);
}

/* Where each model needs only one pass if all of it is asked for at once, it would be a waste to
 * ask bit by bit. So the first batch has every lane and every slice of the pass once. */
static bool open_passes(planner *plan, lw_error *err)
{
    const lw_order *order = plan->order;
    lw_axes lanes = lw_lane_axes(order->lattice), slices = plan->one_pass & ~order->linked;
    lw_axes costly = ~(lanes | plan->one_pass);
    uint64_t lane_count = lw_order_combinations(order, lanes);
    uint64_t count = MAX(lane_count, lw_order_combinations(order, slices));
    uint64_t models = lw_order_combinations(order, costly);
    if (costly & order->linked || count == 1 || lane_count > MOST_LANES ||
        count > MOST_BATCH / models || plan->quest.budget != UINT64_MAX)
        return true;
    for (uint64_t i = 0; i < models * count; i++) {
        uint32_t *at = plan->nodes[i].at;
        for (uint32_t axis = 0; axis < order->width; axis++)
            at[axis] = order->size[axis] / 2;
        lw_order_combination(order, costly, i / count, at);
        lw_order_combination(order, lanes, i % count, at);
        lw_order_combination(order, slices, i % count, at);
    }
    return lw_node_table_compute(plan->quest.ledger, plan->nodes, models * count, false, err);
}

bool lw_close_region(const lw_region_search *quest, lw_error *err)
{
    lw_context *context = quest->ledger->context;
    LW_AUTO planner *plan = LW_NEW(context, planner, 1, err);
    if (!plan)
        return false;
    plan->quest = *quest;
    plan->order = &quest->region->corners.order;
    plan->one_pass = lw_one_pass_axes(plan->order->lattice);
    if (!open_passes(plan, err))
        return false;
    do {
        lw_progress(context, "nodes", quest->ledger->count, 0);
        if (!catch_up(plan, err) || !plan_batch(plan, err) || !compute_part(plan, true, err) ||
            !compute_part(plan, false, err))
            return false;
    } while (plan->count);
    return true;
}

/* The frontier search: it closes the open region, tests and verifies the marks that this rested on,
 * and starts over, with all that it has computed, if one of them falls. */
#include <glib.h>
#include <math.h>

#include "search/batches.h"
#include "search/marks/verify.h"
#include "search/order/antichain.h"
#include "search/search.h"
#include "search/surrogate/prediction.h"

static bool compute_design(lw_node_table *ledger, const lw_design *design, lw_error *err)
{
    const lw_lattice *lattice = ledger->lattice;
    lw_order order = lw_order_linking(lattice, 0);
    lw_axes open = 0;
    for (uint32_t i = 0; i < order.width; i++)
        if (design->point[i] == LW_ANY_POSITION)
            open |= lw_axes_of(i);
    uint64_t count = lw_order_combinations(&order, open);
    LW_AUTO lw_ranks *nodes = LW_NEW(ledger->context, lw_ranks, count, err);
    if (!nodes)
        return false;
    lw_design fixed = *design;
    for (uint64_t i = 0; i < count; i++) {
        lw_order_combination(&order, open, i, fixed.point);
        nodes[i] = lw_ranks_of(lattice, fixed.point);
    }
    return lw_node_table_compute(ledger, nodes, count, false, err);
}

static bool compute_given(lw_node_table *ledger, const lw_search_options *options, uint64_t budget,
                          lw_error *err)
{
    for (uint32_t i = 0; i < ledger->lattice->design_count; i++)
        if (!compute_design(ledger, &ledger->lattice->designs[i], err))
            return false;
    size_t hints = MIN(options->hint_count, budget - MIN(ledger->count, budget));
    return lw_node_table_compute_points(ledger, options->hints, hints, err);
}

static bool compute_frontier_in_full(lw_node_table *ledger, lw_error *err)
{
    lw_order product = lw_order_linking(ledger->lattice, lw_attributes(ledger->lattice));
    lw_kdtree frontier = lw_kdtree_empty(ledger->context, &product);
    bool ok = lw_antichain_of_table(&frontier, ledger, LW_HOLDS, LW_STRONGER, err);
    lw_ranks batch[256];
    for (uint32_t next = 0; ok && next < frontier.count;) {
        size_t count = 0;
        while (count < G_N_ELEMENTS(batch) && next < frontier.count)
            batch[count++] = lw_kdtree_item(&frontier, next++);
        ok = lw_node_table_compute(ledger, batch, count, false, err);
    }
    lw_kdtree_clear(&frontier);
    return ok;
}

/* `verification` is NULL if the marks are exempt. */
static bool search(lw_search_state *conclusion, lw_region *region, const lw_search_options *options,
                   lw_verification *verification, lw_error *err)
{
    lw_node_table *ledger = &conclusion->ledger;
    lw_marks *marks = &conclusion->marks;
    lw_region_search quest = {ledger, region, NULL, options->budget ? options->budget : UINT64_MAX};
    lw_axes relied_on;
    do {
        relied_on = marks->standing;
        lw_order order = lw_order_inferring(ledger->lattice, relied_on);
        bool has_choice = order.linked || options->budget;
        quest.guide = has_choice && !options->bisect_only ? conclusion->guide : NULL;
        lw_region_clear(region);
        if (!lw_region_init(region, ledger->context, &order, options->budget, err) ||
            !compute_given(ledger, options, quest.budget, err) || !lw_close_region(&quest, err) ||
            !compute_frontier_in_full(ledger, err) ||
            !lw_marks_probe(marks, ledger, quest.budget, err) ||
            (verification && relied_on &&
             !lw_verification_note_search(verification, ledger, err)) ||
            !lw_marks_test(marks, ledger, quest.budget, err))
            return false;
        if (verification && marks->standing == relied_on &&
            !lw_verify_marks(verification, marks, ledger, quest.budget, err))
            return false;
    } while (marks->standing != relied_on);
    return !options->budget || (lw_surrogate_update(conclusion->guide, err) &&
                                lw_predict_open_region(conclusion, region, err));
}

static void count_assumed(lw_search_state *conclusion, const lw_verification *verification)
{
    lw_findings *findings = &conclusion->findings;
    const lw_node_table *ledger = &conclusion->ledger;
    uint64_t unverified = conclusion->marks.standing ? ledger->node_count - ledger->count : 0;
    if (verification) {
        findings->verified = verification->verified;
        unverified = verification->assumed;
    }
    conclusion->rests_on_marks = unverified > 0;
    /* The open nodes have no verdict to assume. Their share may come from a sample. */
    uint64_t open = (uint64_t)round(findings->open_share * (double)ledger->node_count);
    findings->assumed = unverified - MIN(open, unverified);
}

static lw_findings *find_frontier(lw_context *context, const lw_lattice *lattice,
                                  const lw_oracle *oracle, const lw_search_options *options,
                                  lw_verification *verification, lw_error *err)
{
    lw_search_state *conclusion = lw_search_state_new(context, lattice, oracle);
    lw_region region = {0};
    conclusion->guide = lw_surrogate_new(&conclusion->ledger, err);
    bool ok = conclusion->guide && search(conclusion, &region, options, verification, err);
    count_assumed(conclusion, verification);
    lw_region_clear(&region);
    if (!options->budget)
        g_clear_pointer(&conclusion->guide, lw_surrogate_free);
    ok = ok && lw_search_list_nodes(conclusion, err) && lw_search_list_frontier(conclusion, err);
    return lw_search_finish(conclusion, ok);
}

lw_findings *lw_search_frontier(lw_context *context, const lw_lattice *lattice,
                                const lw_oracle *oracle, const lw_search_options *options,
                                lw_error *err)
{
    return find_frontier(context, lattice, oracle, options, NULL, err);
}

lw_findings *lw_search_and_verify(lw_context *context, const lw_lattice *lattice,
                                  const lw_oracle *oracle, const lw_search_options *options,
                                  double least_work, lw_error *err)
{
    lw_verification verification = {.least_work = least_work};
    return find_frontier(context, lattice, oracle, options, &verification, err);
}

#include "search/findings.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

#include "base/compare.h"
#include "search/order/antichain.h"
#include "search/state.h"

lw_search_state *lw_search_state_new(lw_context *context, const lw_lattice *lattice,
                                     const lw_oracle *oracle)
{
    lw_search_state *conclusion = g_new0(lw_search_state, 1);
    conclusion->findings.lattice = lattice;
    conclusion->ledger = lw_node_table_empty(context, lattice, oracle);
    conclusion->marks = lw_marks_of(lattice);
    lw_order product = lw_order_linking(lattice, lw_attributes(lattice));
    conclusion->open = conclusion->predicted = lw_kdtree_empty(context, &product);
    return conclusion;
}

void lw_findings_free(lw_findings *findings)
{
    lw_search_state *conclusion = (lw_search_state *)findings;
    if (!conclusion)
        return;
    lw_node_table_release(&conclusion->ledger);
    lw_kdtree_clear(&conclusion->holding);
    lw_kdtree_clear(&conclusion->failing);
    lw_surrogate_free(conclusion->guide);
    lw_kdtree_clear(&conclusion->open);
    lw_kdtree_clear(&conclusion->predicted);
    lw_free(conclusion->nodes);
    lw_free(conclusion->scenarios);
    lw_free(conclusion->frontier);
    lw_free(conclusion->points);
    g_free(conclusion);
}

lw_findings *lw_search_finish(lw_search_state *conclusion, bool ok)
{
    if (ok)
        return &conclusion->findings;
    lw_findings_free(&conclusion->findings);
    return NULL;
}

typedef struct {
    const lw_lattice *lattice;
    uint64_t index;
} sought_node;

static int compare_to_node(const void *key, const void *element)
{
    const sought_node *sought = key;
    uint64_t index = lw_listed_index(sought->lattice, ((const lw_node *)element)->point);
    return LW_COMPARE(sought->index, index);
}

const lw_node *lw_findings_node(const lw_findings *findings, const uint32_t *point)
{
    sought_node sought = {findings->lattice, lw_listed_index(findings->lattice, point)};
    if (findings->node_count == lw_lattice_node_count(findings->lattice))
        return &findings->nodes[sought.index];
    return bsearch(&sought, findings->nodes, findings->node_count, sizeof *findings->nodes,
                   compare_to_node);
}

lw_verdict lw_findings_verdict(const lw_findings *findings, const uint32_t *point)
{
    const lw_node *node = lw_findings_node(findings, point);
    if (node && node->verdict != LW_UNDECIDED)
        return node->verdict;
    const lw_search_state *conclusion = (const lw_search_state *)findings;
    lw_ranks ranks = lw_ranks_of(findings->lattice, point);
    if (lw_kdtree_has(&conclusion->holding, &ranks, LW_STRONGER))
        return LW_HOLDS;
    return lw_kdtree_has(&conclusion->failing, &ranks, LW_WEAKER) ? LW_FAILS : LW_UNDECIDED;
}

lw_belief lw_findings_belief(const lw_findings *findings, const uint32_t *point)
{
    const lw_surrogate *guide = ((const lw_search_state *)findings)->guide;
    const lw_node *node = lw_findings_node(findings, point);
    lw_ranks ranks = lw_ranks_of(findings->lattice, point);
    lw_belief belief =
        guide ? lw_surrogate_belief(guide, &ranks) : (lw_belief){0.5, NAN, NAN, NAN, 0};
    if (node && node->outcomes[node->binding].numeric) {
        const lw_outcome *outcome = &node->outcomes[node->binding];
        belief = (lw_belief){belief.probability, outcome->value, outcome->lower, outcome->upper,
                             node->binding};
    }
    lw_verdict verdict = lw_findings_verdict(findings, point);
    if (verdict != LW_UNDECIDED)
        belief.probability = verdict == LW_HOLDS;
    return belief;
}

bool lw_findings_certificate(lw_context *context, const lw_findings *findings, size_t marked,
                             size_t *count, lw_error *err)
{
    const lw_search_state *conclusion = (const lw_search_state *)findings;
    const lw_node_table *ledger = &conclusion->ledger;
    *count = 0;
    if (findings->out_of_budget)
        return true;
    lw_axes supposed = marked == SIZE_MAX ? 0 : lw_axes_of(marked);
    lw_order order = lw_order_inferring(findings->lattice, conclusion->marks.standing | supposed);
    lw_refutation refutation;
    if (!lw_find_refutation(context, ledger, &order, supposed, &refutation, err))
        return false;
    if (refutation.stronger != LW_NO_ITEM)
        return true;
    lw_kdtree holding = lw_kdtree_empty(context, &order), failing = holding;
    bool ok = lw_antichain_of_table(&holding, ledger, LW_HOLDS, LW_STRONGER, err) &&
              lw_antichain_of_table(&failing, ledger, LW_FAILS, LW_WEAKER, err);
    *count = (size_t)holding.count + failing.count;
    lw_kdtree_clear(&holding);
    lw_kdtree_clear(&failing);
    return ok;
}

/* Turning the computed nodes into findings. */
#ifndef LW_SEARCH_CONCLUDE_H
#define LW_SEARCH_CONCLUDE_H

#include "search/guide.h"
#include "search/marks.h"

/* Findings, with what they own. */
typedef struct {
    lw_findings findings; /* first, so that a pointer to it is a pointer to the whole */
    lw_ledger ledger;
    lw_marks marks;
    bool rests_on_marks;      /* some node may, which is certain unless the budget ran out */
    lw_tree holding, failing; /* the two antichains, unless every node has a computed verdict */
    lw_guide *guide;          /* NULL unless there was a budget */
    lw_tree open, predicted;  /* if it ran out: the open corners, and nodes expected to hold */
    lw_node *nodes;
    lw_scenario *scenarios;
    lw_frontier_node *frontier;
    uint32_t *points; /* of the scenarios, then of the frontier */
    lw_contradiction contradictions[LW_MAX_AXES];
} lw_conclusion;

/* With nothing computed yet. Release with lw_findings_free. */
lw_conclusion *lw_conclusion_new(lw_context *context, const lw_lattice *lattice,
                                 const lw_oracle *oracle);

/* Lists the computed nodes and the contradictions. Nothing may be computed after it. */
bool lw_conclude_nodes(lw_conclusion *conclusion, lw_error *err);

/* Then lists the scenarios and their frontiers. */
bool lw_conclude_frontier(lw_conclusion *conclusion, lw_error *err);

/* The findings if `ok`. Otherwise it releases them and returns NULL. */
lw_findings *lw_conclusion_deliver(lw_conclusion *conclusion, bool ok);

#endif

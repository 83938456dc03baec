/* Closing an open region, a batch at a time. */
#ifndef LW_SEARCH_ROUNDS_H
#define LW_SEARCH_ROUNDS_H

#include "search/guide.h"
#include "search/region.h"

typedef struct {
    lw_ledger *ledger;
    lw_region *region;
    lw_guide *guide; /* NULL to bisect */
    uint64_t budget; /* the most nodes in the ledger; UINT64_MAX for no limit */
} lw_quest;

/* Settles what the ledger's nodes imply, and computes more until no corner is open or the budget is
 * spent. An undecided corner is excluded, so that the search goes on to the weaker nodes. */
bool lw_run_rounds(const lw_quest *quest, lw_error *err);

#endif

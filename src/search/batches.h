/* Closing an open region, a batch at a time. */
#ifndef LW_SEARCH_BATCHES_H
#define LW_SEARCH_BATCHES_H

#include "search/region.h"
#include "search/surrogate/surrogate.h"

typedef struct {
    lw_node_table *ledger;
    lw_region *region;
    lw_surrogate *guide; /* NULL to bisect */
    uint64_t budget;     /* the most nodes in the ledger; UINT64_MAX for no limit */
} lw_region_search;

/* Settles what the ledger's nodes imply, and computes more until no corner is open or the budget is
 * spent. An undecided corner is excluded, so that the search goes on to the weaker nodes. */
bool lw_close_region(const lw_region_search *quest, lw_error *err);

#endif

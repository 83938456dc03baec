/* The main loop of the search: it plans a batch of nodes, computes it, and updates the region.
 *
 * Each open corner proposes one node (candidates.h): the surrogate's, where that is reliable, and
 * otherwise the next of a bisection. No two nodes of a batch are comparable, since the verdict of
 * one might imply the other's. */
#pragma once

#include "search/region.h"
#include "search/surrogate/surrogate.h"

typedef struct {
    lw_node_table *table;
    lw_region *region;
    lw_surrogate *surrogate; /* NULL to bisect */
    uint64_t budget;         /* the most nodes in the table; UINT64_MAX for no limit */
} lw_region_search;

/* Takes in what the table's nodes imply, and computes more until no corner is open or the budget is
 * spent. An undecided corner is excluded, so that the search goes on to the weaker nodes. */
bool lw_close_region(const lw_region_search *search, lw_error *err);

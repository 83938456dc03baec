/* The nodes whose verdicts are not yet known, kept by their boundary, as in "dualize and advance"
 * (Gunopulos, Khardon, Mannila and Toivonen, 1997).
 *
 * A failing node EXCLUDES itself and all stronger ones. The CORNERS are the strongest nodes that
 * are not excluded, and a node is OPEN if it is neither excluded nor known to hold. Once no corner
 * is open, the corners are the minimal holding nodes.
 *
 * The region also queues the open corners, so that a search visits them in turn. */
#pragma once

#include "leeway/oracle.h"
#include "search/order/kdtree.h"

typedef struct {
    lw_kdtree corners, holding;
    uint32_t initial;  /* the number of corners at first: one or more per slice */
    uint32_t admitted; /* how many of those have been taken */
    uint32_t stride;   /* they are taken in steps of this, modulo `initial` */
    bool breadth_first;
    uint32_t *queue; /* the new corners, and those that were put back */
    size_t head, tail;
} lw_region;

/* All of the lattice. Slices take turns a few at a time, which lets an oracle reuse its models, or
 * if `breadth_first` all at once and evenly spread. Clear it even after a failure. */
bool lw_region_init(lw_region *region, lw_context *context, const lw_order *order,
                    bool breadth_first, lw_error *err);
void lw_region_clear(lw_region *region);

/* Closes the nodes that a verdict implies: none, if it is LW_UNDECIDED. */
bool lw_region_add_verdict(lw_region *region, const lw_ranks *node, lw_verdict verdict,
                           lw_error *err);

bool lw_region_holds(const lw_region *region, const lw_ranks *node);
bool lw_region_excludes(const lw_region *region, const lw_ranks *node);

/* Whether an item of `corners` is still an open corner. */
bool lw_region_is_open(const lw_region *region, uint32_t corner);

/* Takes the open corner whose turn it is. LW_NO_ITEM if all are taken. */
uint32_t lw_region_take(lw_region *region);

/* Gives a corner that was taken another turn, after the others. */
bool lw_region_put_back(lw_region *region, uint32_t corner, lw_error *err);

/* Two ways to choose the next node, starting from an open corner: bisection and prediction. */
#pragma once

#include "search/region.h"
#include "search/surrogate/surrogate.h"

/* A straight line towards weaker nodes, one rank on one axis at a time. */
typedef struct {
    const lw_order *order;
    lw_ranks from;
    uint32_t extent[LW_MAX_AXES]; /* the steps on each axis */
    uint64_t length;              /* their sum */
} lw_monotone_path;

/* Bisects a path across a box of open nodes, and then new paths from the last failing
 * node, until it has a minimal holding node or a maximal failing one. So each node that a proof
 * needs costs at most about one bisection per axis. */
typedef struct {
    lw_monotone_path path;
    uint64_t first, end; /* the distances at which the verdict may be unknown */
} lw_path_bisection;

lw_path_bisection lw_path_bisection_from(const lw_region *region, const lw_ranks *from);

/* Writes an open node that is not computed, or returns false once there is none. */
bool lw_path_bisection_next(lw_path_bisection *bisection, const lw_region *region,
                            const lw_node_table *table, lw_ranks *node);

/* A node that a proof needs if the surrogate is right: `from`, if that is expected to hold, and
 * otherwise a weakest node that is expected to fail. */
lw_ranks lw_predicted_candidate(const lw_region *region, lw_surrogate *surrogate,
                                const lw_ranks *from);

typedef struct {
    uint32_t first, end;
} lw_open_ranks;

/* The open nodes of the line through `node` along a linked chain. */
lw_open_ranks lw_open_part_of_line(const lw_region *region, lw_ranks node, uint32_t axis);

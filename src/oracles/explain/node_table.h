/* The table of a node's controller, which serves several points of a study. */
#pragma once

#include "controllers/table.h"
#include "oracles/prism/untold.h"

typedef struct {
    const lw_prism_study *prism;
    uint32_t requirement;
    const uint32_t *point; /* the first to be served; rows have its values where it needs them */
    uint32_t open_axes;    /* it serves all values of those that it is not told */
    const lw_untold_cases *cases; /* and all of these; or NULL */
} lw_node_request;

/* Fills an empty table. It is LW_UNSUPPORTED if no one controller is known for all those. */
bool lw_node_table(lw_table *table, const lw_node_request *request, lw_error *err);

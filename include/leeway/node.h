/* What a search says of nodes and scenarios. A node is given as a point (see lw_batch). */
#ifndef LEEWAY_NODE_H
#define LEEWAY_NODE_H

#include "leeway/oracle.h"

/* A computed node. Its arrays belong to the results. */
typedef struct {
    const uint32_t *point;      /* on `forall` axes: where the binding requirement fares worst */
    const lw_outcome *outcomes; /* per requirement, the worst over the `forall` axes */
    size_t binding;             /* the requirement with the least relative margin */
    lw_verdict verdict;         /* of all requirements together */
} lw_node;

/* The distance from the threshold, positive where the requirement holds. NaN unless the outcome is
 * numeric and precise. */
double lw_margin(const lw_outcome *outcome);

/* From the firmest to the least firm. */
typedef enum {
    LW_BASIS_PROVED,
    LW_BASIS_ASSUMED,   /* it rests on a `monotone` mark */
    LW_BASIS_OPEN,      /* a stronger node is undecided */
    LW_BASIS_PREDICTED, /* the budget ran out */
} lw_basis;

typedef struct {
    const uint32_t *point;
    const lw_node *node; /* NULL if it was not computed, as only a predicted one can be */
    lw_basis basis;
    double probability; /* that the node holds; 1 unless it is predicted */
} lw_frontier_node;

typedef enum {
    LW_NONE_HOLD,
    LW_SOME_HOLD,
    LW_ALL_HOLD,
    LW_EXTENT_UNKNOWN, /* none is known to hold, yet some may: they are undecided or still open */
} lw_extent;

typedef struct {
    const uint32_t *point; /* the scenario's coordinates; the others are 0 */
    const lw_node *nodes;  /* its part of the computed nodes */
    size_t node_count;
    const lw_frontier_node *frontier; /* in listed order */
    size_t frontier_count;
    const lw_frontier_node *recommended; /* by `priority`; NULL if the frontier is empty */
    lw_extent extent;
} lw_scenario;

#endif

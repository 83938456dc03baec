/* Growing a set of states backwards, the step that every qualitative analysis is made of. */
#ifndef LW_SOLVERS_GRAPH_ATTRACTOR_H
#define LW_SOLVERS_GRAPH_ATTRACTOR_H

#include "solvers/graph/graph.h"

/* What draws a state into the set. A state without an allowed choice is never drawn in. */
typedef enum {
    LW_PULL_ANY_ENTRY,   /* some allowed choice may lead into it */
    LW_PULL_EACH_CHOICE, /* each allowed choice may lead into it */
    LW_PULL_EACH_ENTRY,  /* each allowed choice surely leads into it */
} lw_pull;

typedef struct {
    lw_pull pull;
    const lw_set *within;        /* the states that may be drawn in, or NULL for all */
    const lw_set *allowed;       /* NULL for all choices */
    const lw_components *groups; /* NULL, or parts of `within` that each act as one state */
} lw_attraction;

/* Adds states to `set` until no more are drawn in. It takes linear time. */
bool lw_attract(lw_graph *graph, lw_attraction how, lw_set *set, lw_error *err);

#endif

/* An unbounded objective on a graph, and its solution. Checking, the synthesis of a controller and
 * policy evaluation all come down to this. */
#pragma once

#include "checker/column.h"
#include "solvers/graph/product.h"
#include "solvers/unbounded.h"

/* It owns nothing, so a copy with another objective is another problem on the same graph. It has no
 * weights, so it serves all the spaces of one graph. */
typedef struct {
    lw_graph *graph;
    const lw_product *product; /* whose graph that is; NULL if it is no product */
    lw_objective objective;
    const lw_rewards *rewards; /* on `graph`; NULL for a probability */
    const uint32_t *starts;    /* the states of `graph` whose values are asked for */
    size_t start_count;
} lw_graph_objective;

/* Then it is for solvers/signed.h, which takes no plan. */
static inline bool lw_objective_is_signed(const lw_graph_objective *posed)
{
    return posed->rewards && posed->rewards->negative;
}

/* Fills `values`, one for each state of the graph, as lw_plan_solve does. */
bool lw_objective_solve(const lw_graph_objective *posed, const lw_space *space,
                        const lw_solve_options *options, lw_bounds *values, lw_error *err);

/* All zero is a plain solve. */
typedef struct {
    lw_accuracy accuracy;
    bool exactly;        /* in rationals too, unless that is too hard */
    const lw_plan *plan; /* NULL, or one that was made for this objective */
    /* NULL, or where an iteration finds its start and leaves its solution. */
    lw_warm_start *history;
    size_t slot;
} lw_start_options;

/* Fills `column`, which has an item for each start. */
bool lw_objective_solve_starts(const lw_graph_objective *posed, const lw_space *space,
                               const lw_start_options *options, lw_column *column, lw_error *err);

/* The same by Prob0 and Prob1 alone, for an until or its negation. Each value is 0, 1, or has the
 * bounds [0, 1]. */
bool lw_objective_solve_qualitatively(const lw_graph_objective *posed, lw_column *column,
                                      lw_error *err);

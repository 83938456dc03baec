/* Solves one weighted sum of the objectives, and evaluates its policy on each of them. An objective
 * that minimises counts negatively in the sum. */
#pragma once

#include "solvers/multi/duplicates.h"
#include "solvers/unbounded.h"

/* The stochastic shortest path problem of a model, after its horizon. Its states are the model's,
 * and a sink. The first state of each final MEC has one more choice, which goes to the sink. */
typedef struct {
    lw_mdp rows;
    lw_graph *graph;
    uint32_t *origin; /* per choice: the model's, or LW_NONE */
    lw_set *sink, *wanted;
    lw_rewards costs;
    lw_plan *plan; /* of the last solve, unless that had negative costs */
} lw_multi_ssp;

/* Start it as all zero, but for the model. */
typedef struct {
    const lw_multi_model *model;
    bool prepared, underflows;
    uint32_t longest_row;
    uint32_t *order, order_count; /* of `last_states`, if their only cycles are self-loops */
    lw_set *looping;              /* the states that have those */
    lw_multi_ssp ssp;             /* otherwise */
    double *sum[2], *values[2];   /* of two layers */
    lw_multi_duplicates duplicates;
} lw_weighted_solver;

void lw_weighted_solver_clear(lw_weighted_solver *solver);

typedef struct {
    const double *weights;
    double precision;
    /* NULL, or per start: an upper bound on the sum, and bounds on each objective. */
    double *sums;
    lw_bounds *points;
    lw_multi_policy *policy; /* NULL, or gets the policy */
} lw_weighted_query;

/* The same query always gives the same policy. */
bool lw_weighted_solve(lw_weighted_solver *solver, const lw_weighted_query *query, lw_error *err);

/* The part after the horizon, where there are cycles. It fills `policy` for the `last_states`, and
 * `sums` for the last layer. */
bool lw_ssp_solve_weighted(lw_multi_ssp *ssp, const lw_multi_model *model, const double *weights,
                           double precision, uint32_t *policy, double *sums, lw_error *err);

/* The same sums in rationals. Clears `*solved` if that is too hard. */
bool lw_ssp_solve_weighted_exactly(lw_multi_ssp *ssp, const lw_multi_model *model, mpq_t *weights,
                                   mpq_t *sums, bool *solved, lw_error *err);
void lw_multi_ssp_clear(lw_multi_ssp *ssp);

/* One objective after the horizon, under the choices in `taken`. */
typedef struct {
    lw_objective objective;
    lw_rewards rewards;
    bool borrowed;
} lw_chain_objective;

/* Returns false with `err` filled on failure. Clear it in either case. */
bool lw_chain_objective_of(const lw_multi_model *model, size_t objective, const lw_set *taken,
                           lw_chain_objective *chain, lw_error *err);
void lw_chain_objective_clear(lw_chain_objective *chain);

/* The choices of a memoryless policy. */
lw_set *lw_policy_choices(const lw_multi_model *model, const uint32_t *policy, lw_error *err);

/* exact.c. These clear `*solved` if rationals are too hard. */

/* Sets `point`, with a number per objective, to what `policy` attains from `start`. */
bool lw_exact_point(const lw_multi_model *model, const lw_multi_policy *policy, uint32_t start,
                    mpq_t *point, bool *solved, lw_error *err);

/* Sets `sum` to the greatest weighted sum from `start`. */
bool lw_exact_weighted_sum(lw_weighted_solver *solver, mpq_t *weights, uint32_t start, mpq_ptr sum,
                           bool *solved, lw_error *err);

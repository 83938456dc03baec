/* The stochastic shortest path problem (Bertsekas and Tsitsiklis, 1991): the least expected cost,
 * of either sign, among the policies that reach a sink almost surely. */
#pragma once

#include "solvers/signed.h"
#include "solvers/unbounded/exact/rational.h"

/* With so few states, rationals are the quickest way to settle a cancellation. */
enum { LW_SIGNED_FEW_STATES = 128 };

typedef struct {
    /* What the caller sets, in terms of the query's rows. A run ends when it leaves `states`, and
     * from each of them some policy must end it almost surely. */
    const lw_signed_query *query;
    const lw_solve_options *options;
    bool negated; /* the cost is minus the reward */
    const lw_set *states, *choices;
    const lw_set *stops;  /* NULL, or the states in which a run may also end for nothing */
    const lw_set *wanted; /* NULL to learn only where the cost is minus infinity */

    /* The problem's own rows. States keep their numbers, and the sink is added. */
    lw_context *context;
    lw_mdp rows;
    lw_graph *graph;
    uint32_t *origin; /* the query's choice, or LW_NONE for one that stops */
    lw_set *sink, *preferred;
    lw_set *zero_reward; /* choices */

    /* A potential h, and each choice's reduced cost: cost + sum of weight * (h[target] - h[state]).
     * That is `positive` minus `negative`, which share a table, and its exact sign is `sign`. */
    lw_rational_vector potential;
    lw_rewards positive, negative;
    int8_t *sign;

    /* The results */
    lw_set *finite; /* `states` without those whose cost is minus infinity */
    lw_bounds *values;
    uint32_t *policy;
    bool exact; /* the potential is the value */
    bool irrational;
} lw_ssp;

/* Makes the rows, and the reduced costs of the potential 0. Clear it whatever happens. */
bool lw_ssp_build(lw_ssp *ssp, lw_error *err);
void lw_ssp_clear(lw_ssp *ssp);

/* Brings the reduced costs up to date with the potential. */
bool lw_ssp_reduce(lw_ssp *ssp, lw_error *err);

/* If every choice whose cost has this `sign` may end the run, sets the one potential for all states
 * that just makes up for them. That suits a prize or a penalty at the goal. The potential must be
 * 0. */
bool lw_ssp_offset_final_costs(lw_ssp *ssp, int sign, lw_error *err);

/* Fails where the sum of costs has no expectation. The potential must have given a lower bound. */
bool lw_ssp_check_values_exist(const lw_ssp *ssp, lw_error *err);

bool lw_ssp_solve(lw_ssp *ssp, lw_error *err);

/* All that a choice of the query earns, in a step or a unit of time. Returns whether that is
 * irrational. */
bool lw_signed_reward(const lw_signed_query *query, uint32_t state, uint32_t choice, mpq_ptr reward,
                      mpq_ptr scratch);

/* Bounds on `offset` plus a number within `bounds`. */
lw_bounds lw_signed_add(mpq_srcptr offset, lw_bounds bounds);

/* Whether bounds meet the precision relative to their magnitude, or are too small to have to. */
bool lw_signed_precise(lw_bounds bounds, double precision);

/* Solves for rewards that are not negative, with a plan that is used once. */
bool lw_solve_once(lw_graph *graph, const lw_objective *objective, const lw_weights *weights,
                   const lw_rewards *rewards, const lw_solve_options *options, lw_bounds *values,
                   lw_error *err);

/* The same in rationals: adds `sign` times each wanted value, which must be finite, to `sums`.
 * Clears `*solved` if that is too hard. */
bool lw_add_exact_values(lw_graph *graph, const lw_objective *objective, const lw_weights *weights,
                         const lw_rewards *rewards, int sign, mpq_t *sums, bool *solved,
                         lw_error *err);

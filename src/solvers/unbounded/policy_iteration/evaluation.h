/* Policy evaluation: solves the linear equations of one policy after another, by the cheaper of
 * sparse and multifrontal elimination. */
#pragma once

#include "solvers/unbounded/elimination/multifrontal.h"

/* Start it as all zero. It keeps its memory from one SCC to the next. */
typedef struct {
    lw_equations *eq;
    double precision; /* that the values need */
    int64_t effort;   /* what is left, in the units of lw_sweep_cost */
    uint64_t spent;   /* in all, without the discounts that `effort` gets */
    int64_t cost;     /* of the last evaluation */

    lw_linear_system system; /* has the results */
    lw_fill_pattern pattern;
    lw_dissection dissection;  /* it has no fronts if they are of no use */
    bool dissected;            /* that has been done, or is of no use */
    int64_t dissection_effort; /* with which it was last tried */
    bool frontal;              /* the last evaluation was */
    bool fronts_won;           /* against some policy's pattern, so no other is tried */
} lw_policy_evaluator;

void lw_policy_evaluator_start(lw_policy_evaluator *evaluator, lw_equations *eq, double precision);
void lw_policy_evaluator_clear(lw_policy_evaluator *evaluator);

/* Solves for the equations' `policy`. In a MEC it first makes that unichain. */
lw_attempt lw_evaluate_policy(lw_policy_evaluator *evaluator, lw_error *err);

/* The same with a reward of any sign per vertex. It also sets `net` and `system.size`. In an open
 * system, each step takes a time of 1. */
lw_attempt lw_evaluate_policy_precisely(lw_policy_evaluator *evaluator, const long double *rewards,
                                        lw_precise_vector *net, lw_error *err);

/* Turns to sparse elimination, whose numbers have no limit on their range. Returns false if the
 * last evaluation used that already. */
bool lw_policy_evaluator_widen(lw_policy_evaluator *evaluator);

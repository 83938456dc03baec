/* Policy iteration in floating point, for equations on which value iteration is slow. */
#pragma once

#include "solvers/unbounded/policy_iteration/evaluation.h"

typedef struct {
    lw_policy_evaluator *evaluator; /* has the equations, and the effort that may be spent */
    double precision;               /* that is asked for */
    double tolerable;               /* the precision that will do where rounding is in the way */
    int nesting;                    /* 0, except for a quotient */
    bool guessed; /* it did not finish, but has left a better guess in `x` or `bias` */
} lw_policy_iteration;

/* Starts from the equations' `policy`, which must be proper. If it gets a tolerable
 * precision, it sets `x`, and `policy` attains that. */
lw_attempt lw_iterate_policies(lw_policy_iteration *run, lw_error *err);

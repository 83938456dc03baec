/* The Bellman residuals of a vector x, and the bound on the optimum that follows from them.
 *
 *   residual(c of s) = reward + sum of P[t] * (x[t] - x[s]) - exit * x[s] - duration * mean
 *
 * If no choice's residual favours the controller, no policy does better than x, or in a closed
 * system than `mean`. A residual that is e times the sum of its terms' sizes vanishes if the
 * choice's numbers change by a relative e: that is its componentwise backward error (Oettli and
 * Prager, 1964). Such changes move no policy's value by more than lw_perturbation_bound. So the
 * bound does not depend on how long runs can linger, nor on how x was found. */
#pragma once

#include "solvers/unbounded/elimination/precise_vector.h"
#include "solvers/unbounded/equations.h"

typedef struct {
    /* What the caller sets. */
    const lw_equations *eq;
    double tolerance;    /* the backward error that a choice may have */
    lw_precise_vector x; /* the values, or in a MEC the bias */
    long double mean;    /* the long-run value of a MEC */
    long double *noise;  /* per vertex: an estimate of the error of x */

    /* Per choice: by how much its residual favours the controller, less tolerance and noise. */
    long double *advantage;
    long double
        *of_policy;       /* per vertex: its residual, or 0 if that is well within the tolerance */
    long double greatest; /* of those, in size */
    double
        backward_error; /* the sum over the vertices of the greatest that favours the controller */
    bool lacks_digits;  /* some residual is too large only because x is rounded */

    /* Working memory, per vertex. */
    struct lw_difference *differences;
    long double *gain; /* for improvement.h */
} lw_residuals;

/* Returns false and fills `err` on failure. Clear it in either case. */
bool lw_residuals_start(lw_residuals *residuals, const lw_equations *eq, double tolerance,
                        lw_error *err);
void lw_residuals_clear(lw_residuals *residuals);

void lw_residuals_find(lw_residuals *residuals);

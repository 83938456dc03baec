/* Gaussian-process regression on a few samples. After Rasmussen and Williams, "Gaussian Processes
 * for Machine Learning" (2006), algorithm 2.1.
 *
 * With the Matérn 5/2 kernel k(r) = (1 + s + s^2/3) exp(-s), where s = sqrt(5) r, and K + noise = L
 * L':
 *
 *     mean(x)     = prior_mean + k(x)' (L L')^-1 (y - prior_mean)
 *     variance(x) = variance * (1 - |L^-1 k(x)|^2) */
#pragma once

#include "search/order/kdtree.h"

#define LW_GP_SAMPLES LW_MAX_NEAREST

/* The caller sets the first five fields. Coordinates are in units of the length scales. */
typedef struct {
    uint32_t count, width;
    double x[LW_GP_SAMPLES][LW_MAX_AXES];
    double y[LW_GP_SAMPLES];
    double noise[LW_GP_SAMPLES]; /* a variance, as a share of the process's */

    double prior_mean, variance; /* the prior mean, and the likeliest prior variance */
    double weights[LW_GP_SAMPLES];
    double factor[LW_GP_SAMPLES][LW_GP_SAMPLES]; /* Cholesky's, in the lower triangle */
} lw_gp;

/* Conditions on at least one sample, and returns the logarithm of the marginal likelihood, up to a
 * constant. */
double lw_gp_fit(lw_gp *gp);

/* Conditions on new values in `y`, at the same `x`. */
void lw_gp_set_values(lw_gp *gp);

/* The posterior at `x`. */
double lw_gp_mean(const lw_gp *gp, const double *x);
double lw_gp_deviation(const lw_gp *gp, const double *x);

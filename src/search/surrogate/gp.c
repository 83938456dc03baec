#include "search/surrogate/gp.h"

#include <assert.h>
#include <gsl/gsl_cblas.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* The least noise, which is well above what rounding does to the factor. */
#define NUGGET 1e-12
#define LEAST_VARIANCE 1e-30

static double kernel(const double *a, const double *b, uint32_t width)
{
    double squared = 0;
    for (uint32_t i = 0; i < width; i++)
        squared += (a[i] - b[i]) * (a[i] - b[i]);
    double r = sqrt(5 * squared);
    return (1 + r + r * r / 3) * exp(-r);
}

static void solve_triangular(const lw_gp *gp, enum CBLAS_TRANSPOSE transpose, uint32_t count,
                             double *vector)
{
    cblas_dtrsv(CblasRowMajor, CblasLower, transpose, CblasNonUnit, count, gp->factor[0],
                LW_GP_SAMPLES, vector, 1);
}

/* The share of the variance at `x` that the first `count` samples leave. Writes the row by which
 * `x` would extend their factor. */
static double residual_variance(const lw_gp *gp, uint32_t count, const double *x, double *row)
{
    for (uint32_t i = 0; i < count; i++)
        row[i] = kernel(gp->x[i], x, gp->width);
    solve_triangular(gp, CblasNoTrans, count, row);
    return fmax(1 - cblas_ddot(count, row, 1, row, 1), 0);
}

void lw_gp_set_values(lw_gp *gp)
{
    gp->prior_mean = gsl_stats_mean(gp->y, 1, gp->count);
    for (uint32_t i = 0; i < gp->count; i++)
        gp->weights[i] = gp->y[i] - gp->prior_mean;
    solve_triangular(gp, CblasNoTrans, gp->count, gp->weights);
    double squared_norm = cblas_ddot(gp->count, gp->weights, 1, gp->weights, 1);
    gp->variance = fmax(squared_norm / gp->count, LEAST_VARIANCE);
    solve_triangular(gp, CblasTrans, gp->count, gp->weights);
}

/* The factor grows a row at a time. Unlike gsl_linalg_cholesky_decomp1, that cannot fail, and so
 * cannot reach GSL's error handler. */
double lw_gp_fit(lw_gp *gp)
{
    assert(gp->count > 0 && gp->count <= LW_GP_SAMPLES);
    double log_determinant = 0;
    for (uint32_t i = 0; i < gp->count; i++) {
        double pivot = residual_variance(gp, i, gp->x[i], gp->factor[i]) + gp->noise[i] + NUGGET;
        gp->factor[i][i] = sqrt(pivot);
        log_determinant += log(pivot);
    }
    lw_gp_set_values(gp);
    return -(gp->count * log(gp->variance) + log_determinant) / 2;
}

double lw_gp_mean(const lw_gp *gp, const double *x)
{
    double mean = gp->prior_mean;
    for (uint32_t i = 0; i < gp->count; i++)
        mean += gp->weights[i] * kernel(gp->x[i], x, gp->width);
    return mean;
}

double lw_gp_deviation(const lw_gp *gp, const double *x)
{
    double row[LW_GP_SAMPLES];
    return sqrt(gp->variance * (residual_variance(gp, gp->count, x, row) + NUGGET));
}

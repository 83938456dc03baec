#include "controllers/simulation/confidence.h"

#include <gsl/gsl_cdf.h>

enum { HALVINGS = 80 };

/* The least probability under which so many successes are not too rare. GSL's own inverse may fail
 * to converge, which would call its error handler. Where the distribution function gives NaN, close
 * to the mean of a huge sample, the interval only gets wider. */
static double least_share(uint64_t successes, uint64_t runs, double tail)
{
    double low = 0, high = (double)successes / (double)runs;
    for (int i = 0; successes && i < HALVINGS; i++) {
        double middle = (low + high) / 2;
        if (gsl_cdf_beta_P(middle, (double)successes, (double)(runs - successes + 1)) <= tail)
            low = middle;
        else
            high = middle;
    }
    return low;
}

lw_bounds lw_clopper_pearson_interval(uint64_t least, uint64_t most, uint64_t runs,
                                      double confidence)
{
    double tail = (1 - confidence) / 2;
    return (lw_bounds){least_share(least, runs, tail), 1 - least_share(runs - most, runs, tail)};
}

lw_bounds lw_student_interval(double mean, double squares, uint64_t runs, double confidence)
{
    if (runs < 2)
        return (lw_bounds){-INFINITY, INFINITY};
    double freedom = (double)(runs - 1);
    double reach =
        gsl_cdf_tdist_Qinv((1 - confidence) / 2, freedom) * sqrt(squares / freedom / (double)runs);
    return (lw_bounds){mean - reach, mean + reach};
}

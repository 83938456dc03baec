#include "workflows/monitor/evidence.h"

#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <math.h>

#define MIN_VALUE 1e-15
#define MAX_VALUE (1 - 1e-9)
#define DIGITS 4

/* Faults that have faded away are still possible, so a shape is at least that of Jeffreys' prior.
 */
#define MIN_SHAPE 0.5

/* GSL's continued fraction gives up on large shapes. Beyond this one, the normal distribution has
 * the same quantiles to about DIGITS digits. */
#define NORMAL_SHAPE 2e4

#define MAX_LOGIT 40.0
#define LOGIT_PRECISION 1e-6

lw_evidence lw_evidence_prior(double mean, double weight)
{
    return (lw_evidence){mean * weight, weight, weight};
}

bool lw_evidence_is_valid(lw_evidence evidence)
{
    return evidence.faults >= 0 && evidence.faults <= evidence.attempts && evidence.attempts > 0 &&
           evidence.exposure > 0 && isfinite(evidence.attempts + evidence.exposure);
}

void lw_evidence_discount(lw_evidence *evidence, double factor)
{
    evidence->faults *= factor;
    evidence->attempts *= factor;
    evidence->exposure *= factor;
}

void lw_evidence_count(lw_evidence *evidence, double attempts, double faults, double scale,
                       double half_life)
{
    if (attempts == 0)
        return;
    /* The attempts of one event fade each other, as if they had come one by one. */
    double decay = -M_LN2 / half_life;
    double share = isinf(half_life) ? 1 : expm1(decay * attempts) / (expm1(decay) * attempts);
    lw_evidence_discount(evidence, exp(decay * attempts));
    evidence->faults += share * faults;
    evidence->attempts += share * attempts;
    evidence->exposure += share * attempts * scale;
}

double lw_evidence_rate(lw_evidence evidence, double scale)
{
    return CLAMP(scale * evidence.faults / evidence.exposure, MIN_VALUE, MAX_VALUE);
}

/* The posterior is a mixture of those after a fault and after none. This keeps its mean and its
 * variance, so a symptom that says nothing adds no certainty. */
void lw_evidence_count_uncertain(lw_evidence *evidence, double probability, double scale,
                                 double half_life)
{
    lw_evidence_count(evidence, 1, probability, scale, half_life);
    double attempts = evidence->attempts, rate = lw_evidence_rate(*evidence, scale);
    double doubt = probability * (1 - probability) / (attempts * rate * (1 - rate));
    double matched = (attempts + 1) / (1 + doubt) - 1;
    lw_evidence_discount(evidence, fmax(matched, 1) / attempts);
}

static double rounded(double value, double (*to_integer)(double))
{
    value = CLAMP(value, MIN_VALUE, MAX_VALUE);
    double unit = pow(10, DIGITS - 1 - floor(log10(fmin(value, 1 - value))));
    return to_integer(value * unit) / unit;
}

double lw_evidence_mean(lw_evidence evidence)
{
    return rounded(evidence.faults / evidence.exposure, round);
}

/* By bisection, because gsl_cdf_beta_Pinv calls the error handler where it does not converge. */
static double beta_quantile(double a, double b, double level)
{
    if (a > b)
        return 1 - beta_quantile(b, a, 1 - level);
    if (a > NORMAL_SHAPE) {
        double mean = a / (a + b);
        return mean + gsl_cdf_gaussian_Pinv(level, sqrt(mean * (1 - mean) / (a + b + 1)));
    }
    /* The quantile is inversely proportional to so large a shape. */
    double most = NORMAL_SHAPE * a * 1e3;
    if (b > most)
        return beta_quantile(a, most, level) * most / b;
    double low = -MAX_LOGIT, high = MAX_LOGIT;
    while (high - low > LOGIT_PRECISION) {
        double middle = (low + high) / 2;
        *(gsl_cdf_beta_P(1 / (1 + exp(-middle)), a, b) < level ? &low : &high) = middle;
    }
    return 1 / (1 + exp(-(level < 0.5 ? low : high)));
}

double lw_evidence_quantile(lw_evidence evidence, double level)
{
    double rate = beta_quantile(fmax(evidence.faults, MIN_SHAPE),
                                fmax(evidence.attempts - evidence.faults, MIN_SHAPE), level);
    return rounded(rate * evidence.attempts / evidence.exposure, level < 0.5 ? floor : ceil);
}

void lw_evidence_decimal(mpq_ptr exact, double value)
{
    double places = 13 - floor(log10(value));
    mpz_set_d(mpq_numref(exact), round(value * pow(10, places)));
    mpz_ui_pow_ui(mpq_denref(exact), 10, (unsigned long)places);
    mpq_canonicalize(exact);
}

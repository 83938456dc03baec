#include "search/surrogate/score.h"

#include <math.h>

/* Scores level off at the logarithm of this ratio. Otherwise a probability of 0 or an infinite cost
 * would be infinitely far from the threshold. */
#define LEAST_RATIO 1e-12
#define GREATEST_PLAIN 1e100

/* A smooth process need not pass exactly through 1 and -1. */
#define VERDICT_ERROR 0.3

lw_value_scale lw_value_scale_for(const lw_outcome *outcome)
{
    double value = outcome->value, threshold = outcome->threshold;
    if (!outcome->numeric || isnan(value) || !isfinite(threshold))
        return LW_SCALE_VERDICT;
    if (value < 0 || threshold < 0)
        return LW_SCALE_PLAIN;
    if (threshold == 0 || (threshold == 1 && value == 1))
        return LW_SCALE_VERDICT;
    return value <= 1 && threshold < 1 ? LW_SCALE_LOGIT : LW_SCALE_LOG;
}

static double score_at(lw_value_scale scale, const lw_outcome *outcome, double value)
{
    double threshold = outcome->threshold, sign = outcome->at_most ? -1 : 1;
    if (scale == LW_SCALE_PLAIN)
        return sign * fmax(fmin(value - threshold, GREATEST_PLAIN), -GREATEST_PLAIN);
    double ratio = fmax(value, 0) / threshold;
    if (scale == LW_SCALE_LOGIT)
        ratio *= (1 - threshold) / fmax(1 - value, 0);
    ratio = fmin(ratio, GREATEST_PLAIN);
    return sign * log((ratio + LEAST_RATIO) / (1 + ratio * LEAST_RATIO));
}

double lw_score(lw_value_scale scale, const lw_outcome *outcome)
{
    if (scale == LW_SCALE_VERDICT)
        return (outcome->verdict == LW_HOLDS) - (outcome->verdict == LW_FAILS);
    return score_at(scale, outcome, outcome->value);
}

bool lw_score_is_extreme(lw_value_scale scale, double score)
{
    return scale < LW_SCALE_PLAIN && fabs(score) > -log(2 * LEAST_RATIO);
}

double lw_score_error(lw_value_scale scale, const lw_outcome *outcome)
{
    if (scale == LW_SCALE_VERDICT)
        return VERDICT_ERROR;
    return fabs(score_at(scale, outcome, outcome->upper) -
                score_at(scale, outcome, outcome->lower)) /
           2;
}

double lw_score_value(lw_value_scale scale, double score, double threshold, bool at_most)
{
    double rise = at_most ? -score : score;
    if (scale >= LW_SCALE_PLAIN)
        return scale == LW_SCALE_PLAIN ? threshold + rise : NAN;
    double ratio = fmax(exp(rise) - LEAST_RATIO, 0) / fmax(1 - exp(rise) * LEAST_RATIO, 0);
    if (scale == LW_SCALE_LOG)
        return threshold * ratio;
    return threshold / (threshold + (1 - threshold) / ratio);
}

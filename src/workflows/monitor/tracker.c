/* Page's CUSUM test (1954) among Beta filters with different discounts.
 *
 * A filter with the memory N takes the rate for a random walk. Before n attempts it discounts its
 * weight W as a Kalman filter would, to 1 / (1/W + n/N^2), so that W settles near N. Its statistic
 * is S = max(0, S + log(P(event | this filter) / P(event | the filter in use))). */
#include "workflows/monitor/tracker.h"

#include <math.h>

#define SHORTEST_MEMORY 8
#define MEMORY_RATIO 4

/* Limits on S, chosen by simulation; bench/drift.py measures their effect. At the first, a shorter
 * memory widens the bounds, and at the second it comes into use. At the third, a longer one does.
 */
#define WARNING_LIMIT 0.5
#define CHANGE_LIMIT 12.0
#define RETURN_LIMIT 6.0

#define FEW_FAULTS 4.0

/* Jeffreys' prior is added for predictions, or a memory too short to hold a fault would predict
 * best between rare faults. */
#define JEFFREYS_SHAPE 0.5

/* Beyond this, a difference of two log-gammas has lost more digits than Stirling's formula. */
#define STIRLING_SHAPE 1e5

lw_tracker lw_tracker_start(lw_evidence evidence)
{
    lw_tracker tracker = {0};
    for (size_t i = 0; i < LW_FILTERS; i++)
        tracker.filters[i].evidence = evidence;
    return tracker;
}

bool lw_rate_filter_equal(lw_rate_filter a, lw_rate_filter b)
{
    return lw_evidence_equal(a.evidence, b.evidence) && a.cusum == b.cusum;
}

bool lw_tracker_equal(const lw_tracker *a, const lw_tracker *b)
{
    for (size_t i = 0; i < LW_FILTERS; i++)
        if (!lw_rate_filter_equal(a->filters[i], b->filters[i]))
            return false;
    return a->in_use == b->in_use;
}

/* A filter forgets nothing until its memory is full, so most are copies of the first. */
static void allow_drift(lw_tracker *tracker, double attempts)
{
    double memory = SHORTEST_MEMORY;
    for (size_t i = LW_FILTERS - 1; i > 0; i--, memory *= MEMORY_RATIO) {
        lw_evidence *evidence = &tracker->filters[i].evidence;
        if (evidence->attempts + attempts > memory)
            lw_evidence_discount(evidence,
                                 1 / (1 + evidence->attempts * attempts / (memory * memory)));
    }
}

/* log(a (a + 1) ... (a + n - 1)) */
static double log_rising_factorial(double a, double n)
{
    int sign;
    return a > STIRLING_SHAPE ? (a - 0.5) * log1p(n / a) + n * (log(a + n) - 1)
                              : lgamma_r(a + n, &sign) - lgamma_r(a, &sign);
}

/* The beta-binomial probability, without the coefficient that all filters share. */
static double log_prediction(lw_evidence evidence, double attempts, double faults, double scale)
{
    double a = evidence.faults + JEFFREYS_SHAPE;
    double b = fmax(evidence.exposure / scale - evidence.faults, 0) + JEFFREYS_SHAPE;
    return log_rising_factorial(a, faults) + log_rising_factorial(b, attempts - faults) -
           log_rising_factorial(a + b, attempts);
}

/* A memory that is too short for the rate gains much by a stray fault or two. This takes the gain
 * off, so that false alarms are as rare per fault at any rate. */
static double corrected_cusum(const lw_tracker *tracker, size_t index)
{
    lw_evidence in_use = lw_tracker_evidence(tracker);
    const lw_rate_filter *filter = &tracker->filters[index];
    double rarer = fmin(in_use.faults, in_use.attempts - in_use.faults) + JEFFREYS_SHAPE;
    double expected = rarer * filter->evidence.attempts / in_use.attempts;
    return filter->cusum + fmin(log(expected / FEW_FAULTS), 0);
}

/* Of the filters whose statistic has passed its limit, that with the greatest; or the one in use.
 * The short memory that follows a jump is noisy, so it is given up on less evidence. */
static size_t find_best(const lw_tracker *tracker)
{
    size_t best = tracker->in_use;
    double weight = lw_tracker_evidence(tracker).attempts;
    double return_limit = fmin(RETURN_LIMIT, 1.5 * log(weight / SHORTEST_MEMORY));
    for (size_t i = 0; i < LW_FILTERS; i++) {
        double cusum = tracker->filters[i].cusum;
        if (cusum > tracker->filters[best].cusum &&
            (i < tracker->in_use ? cusum > return_limit
                                 : corrected_cusum(tracker, i) > CHANGE_LIMIT))
            best = i;
    }
    return best;
}

static void test_for_change(lw_tracker *tracker, const double *log_predictions)
{
    lw_rate_filter *filters = tracker->filters;
    for (size_t i = 0; i < LW_FILTERS; i++)
        filters[i].cusum =
            fmax(filters[i].cusum + (log_predictions[i] - log_predictions[tracker->in_use]), 0);
    size_t best = find_best(tracker);
    if (best == tracker->in_use)
        return;
    /* Longer memories hold evidence from before the change, so they start again from here. */
    for (size_t i = 0; i < LW_FILTERS; i++)
        filters[i] = (lw_rate_filter){.evidence = filters[i < best ? best : i].evidence};
    tracker->in_use = best;
}

void lw_tracker_count(lw_tracker *tracker, double attempts, double faults, double scale,
                      double half_life)
{
    if (attempts == 0)
        return;
    allow_drift(tracker, attempts);
    double log_predictions[LW_FILTERS];
    for (size_t i = 0; i < LW_FILTERS; i++) {
        lw_evidence *evidence = &tracker->filters[i].evidence;
        log_predictions[i] = log_prediction(*evidence, attempts, faults, scale);
        lw_evidence_count(evidence, attempts, faults, scale, half_life);
    }
    test_for_change(tracker, log_predictions);
}

void lw_tracker_count_uncertain(lw_tracker *tracker, double probability, double scale,
                                double half_life)
{
    /* The likelihoods of the symptoms, up to a common factor, by Bayes' rule in reverse. */
    double assumed = lw_evidence_rate(lw_tracker_evidence(tracker), scale);
    double if_fault = probability / assumed, if_none = (1 - probability) / (1 - assumed);
    allow_drift(tracker, 1);
    double log_predictions[LW_FILTERS];
    for (size_t i = 0; i < LW_FILTERS; i++) {
        lw_evidence *evidence = &tracker->filters[i].evidence;
        double predicted = exp(log_prediction(*evidence, 1, 1, scale));
        log_predictions[i] =
            log(predicted * if_fault + exp(log_prediction(*evidence, 1, 0, scale)) * if_none);
        double rate = lw_evidence_rate(*evidence, scale);
        lw_evidence_count_uncertain(
            evidence, rate * if_fault / (rate * if_fault + (1 - rate) * if_none), scale, half_life);
    }
    test_for_change(tracker, log_predictions);
}

/* While the rate moves, its speed is known only roughly, so both neighbours count. A much shorter
 * memory has much wider bounds, so it needs more evidence. */
static bool is_plausible(const lw_tracker *tracker, size_t index)
{
    size_t in_use = tracker->in_use;
    if (in_use > 0 && (index == in_use + 1 || index == in_use - 1))
        return true;
    double ratio =
        lw_tracker_evidence(tracker).attempts / tracker->filters[index].evidence.attempts;
    return index > in_use && ratio > 1 &&
           corrected_cusum(tracker, index) > WARNING_LIMIT + log(ratio) / 2;
}

double lw_tracker_quantile(const lw_tracker *tracker, double level)
{
    double quantile = lw_evidence_quantile(lw_tracker_evidence(tracker), level);
    for (size_t i = 0; i < LW_FILTERS; i++) {
        if (!is_plausible(tracker, i))
            continue;
        double other = lw_evidence_quantile(tracker->filters[i].evidence, level);
        quantile = level < 0.5 ? fmin(quantile, other) : fmax(quantile, other);
    }
    return quantile;
}

/* What is known of one probability q, from attempts that each failed with the probability
 * scale * q. The rate over all attempts has the posterior Beta(faults, attempts - faults), and q is
 * that rate divided by the mean scale. The prior counts as attempts at the scale 1. */
#pragma once

#include <gmp.h>
#include <stdbool.h>

typedef struct {
    double faults, attempts;
    double exposure; /* the sum of the attempts' scales */
} lw_evidence;

lw_evidence lw_evidence_prior(double mean, double weight);

/* Whether the numbers could have come from the calls here. */
bool lw_evidence_is_valid(lw_evidence evidence);

static inline bool lw_evidence_equal(lw_evidence a, lw_evidence b)
{
    return a.faults == b.faults && a.attempts == b.attempts && a.exposure == b.exposure;
}

/* Keeps the mean, and multiplies the weight. */
void lw_evidence_discount(lw_evidence *evidence, double factor);

/* Evidence halves in weight with every `half_life` later attempts. That may be infinite. */
void lw_evidence_count(lw_evidence *evidence, double attempts, double faults, double scale,
                       double half_life);

/* One attempt, which was a fault with this posterior `probability`. It counts for less the
 * less it tells. */
void lw_evidence_count_uncertain(lw_evidence *evidence, double probability, double scale,
                                 double half_life);

/* The probability that the next attempt fails. */
double lw_evidence_rate(lw_evidence evidence, double scale);

/* These lie strictly between 0 and 1, which keeps the model's graph, and have four significant
 * digits (of 1 - q, above a half). A quantile is rounded away from the median. */
double lw_evidence_mean(lw_evidence evidence);
double lw_evidence_quantile(lw_evidence evidence, double level);

/* The decimal that such a result stands for. */
void lw_evidence_decimal(mpq_ptr exact, double value);

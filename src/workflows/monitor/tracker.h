/* Follows one probability that may change, in constant memory and time per event.
 *
 * A bank of filters sees every event. Each assumes another speed of drift, and so remembers another
 * number of attempts. The first assumes none. One filter is in use, and the others are tested
 * against it. */
#pragma once

#include <stddef.h>

#include "workflows/monitor/evidence.h"

#define LW_FILTERS 16

/* States store it as it is laid out here. */
typedef struct {
    lw_evidence evidence;
    double cusum; /* by how much it has lately predicted better than the filter in use, in nats */
} lw_rate_filter;

typedef struct {
    lw_rate_filter filters[LW_FILTERS]; /* from the longest memory to the shortest */
    size_t in_use;
} lw_tracker;

/* With no sign of a change. */
lw_tracker lw_tracker_start(lw_evidence evidence);

bool lw_rate_filter_equal(lw_rate_filter a, lw_rate_filter b);
bool lw_tracker_equal(const lw_tracker *a, const lw_tracker *b);

static inline lw_evidence lw_tracker_evidence(const lw_tracker *tracker)
{
    return tracker->filters[tracker->in_use].evidence;
}

/* As lw_evidence_count and lw_evidence_count_uncertain. `probability` is under the evidence in use.
 */
void lw_tracker_count(lw_tracker *tracker, double attempts, double faults, double scale,
                      double half_life);
void lw_tracker_count_uncertain(lw_tracker *tracker, double probability, double scale,
                                double half_life);

/* That of the evidence in use. While a change is suspected, it may be further from the median. */
double lw_tracker_quantile(const lw_tracker *tracker, double level);

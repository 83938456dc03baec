/* The CASES: values of the estimates at which nodes are checked.
 *
 * A marked estimate is taken at its worse bound. Nothing says where an unmarked one is worst, so
 * it is drawn from its posterior: n draws in all, with confidence^n <= 1 - confidence. That is
 * Wilks' tolerance limit, which holds for a function of any shape. The draws are the quantiles of
 * fixed random levels, so they move only as the evidence does. */
#pragma once

#include "leeway/monitor.h"
#include "workflows/monitor/config.h"

/* A row has a value per estimate. */
typedef struct {
    const lw_monitor_config *config;
    lw_tracker *trackers; /* that the rest follows from */
    lw_estimate *estimates;
    lw_effect *effects; /* the marks that still stand */
    double *expected;   /* a row of the means */
    double *cautious;   /* a row with the unmarked at their means, and then a row per draw */
    double *levels;     /* a row per draw */
    size_t draws;
} lw_cases;

/* Starts from the priors. Clear it even if this fails. Clearing accepts a zeroed one. */
bool lw_cases_init(lw_cases *cases, const lw_monitor_config *config, lw_error *err);
void lw_cases_clear(lw_cases *cases);

/* Returns whether any value has changed. */
bool lw_cases_update(lw_cases *cases, const lw_tracker *trackers);

void lw_cases_unmark(lw_cases *cases, size_t estimate);
size_t lw_cases_mark_count(const lw_cases *cases);

/* The rows of `cautious` that count. */
size_t lw_cases_cautious_count(const lw_cases *cases);

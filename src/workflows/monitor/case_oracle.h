/* An oracle for a study's nodes under other values of its estimates. The graphs are built once, and
 * only their weights change. */
#pragma once

#include "oracles/prism/untold.h"
#include "workflows/monitor/config.h"

/* It may not be moved. */
typedef struct {
    const lw_monitor_config *config;
    /* Copies of the study's, whose settings are the estimates and then those of --const. */
    lw_prism_study prism;
    lw_binding binding;
    lw_setting *settings;
    lw_number *exact;
    bool needs_witness; /* the best controller may change with the estimates */
    const double *cases;
    size_t case_count;
} lw_case_oracle;

/* Clearing accepts a zeroed one. */
void lw_case_oracle_init(lw_case_oracle *oracle, const lw_monitor_config *config);
void lw_case_oracle_clear(lw_case_oracle *oracle);

/* Until the next call, each node takes its worst over `count` CASES, with one controller for all of
 * them. A case is a row of a value per estimate. The rows are borrowed. */
lw_oracle lw_case_oracle_at(lw_case_oracle *oracle, const double *cases, size_t count);

/* The same cases, for finding that controller on `oracle->prism`. */
lw_untold_cases lw_case_oracle_cases(lw_case_oracle *oracle, const double *cases, size_t count);

/* Answering for a study's nodes under other values of its estimates. The graphs are built once,
 * and only their weights change. */
#ifndef LW_WORKFLOWS_MONITOR_CASE_ORACLE_H
#define LW_WORKFLOWS_MONITOR_CASE_ORACLE_H

#include "workflows/monitor/config.h"

typedef struct {
    const lw_monitor_config *watch;
    lw_setting *settings; /* the estimates', and then those of --const */
    lw_number *exact;
    /* Whether a model that the values make invalid only fails its nodes, with a warning. */
    bool lenient;
    lw_binding own_binding; /* the study's, to be put back */
    lw_neighbours own_neighbours;
} lw_bench;

/* The study's oracle answers for the bench until that is cleared. Clearing accepts a zeroed one. */
void lw_bench_init(lw_bench *bench, const lw_monitor_config *watch);
void lw_bench_clear(lw_bench *bench);

/* Each node takes its worst over `count` CASES, which are rows of a value per estimate. */
typedef struct {
    lw_bench *bench;
    const double *cases;
    size_t count;
} lw_trial;

/* It borrows the trial. */
lw_oracle lw_trial_oracle(lw_trial *trial);

#endif

/* What a study says to the monitor: its statements, checked against the model. */
#pragma once

#include "oracles/prism/study.h"
#include "workflows/monitor/tracker.h"

#define LW_MAX_ESTIMATES 1000
#define LW_MAX_SYMPTOMS 1000

typedef struct {
    lw_phrase name;
    uint32_t constant;
    lw_evidence prior;
    const lw_expr *scale; /* NULL for 1 */
    lw_effect effect;
} lw_estimate_config;

typedef struct {
    const char *name, *network;
    double otherwise; /* its probability under no fault, or under one that does not cause it */
    double *given;    /* per estimate, its probability under that fault; NaN if it is no cause */
} lw_symptom_config;

/* It lives in the study's arena. */
typedef struct {
    lw_prism_study *prism;
    size_t estimate_count, symptom_count;
    lw_estimate_config *estimates;
    lw_symptom_config *symptoms;
    double half_life, confidence;
    uint32_t scale_axes; /* a bit for each axis that some scale reads */
    bool *varying;       /* per constant: it is an estimate, or is derived from one */
} lw_monitor_config;

bool lw_monitor_config_read(lw_monitor_config *config, lw_open_study *study, lw_error *err);

/* The index of the estimate with that name. Failures blame `where`. */
bool lw_monitor_config_find(const lw_monitor_config *config, const char *name, lw_where where,
                            size_t *index, lw_error *err);

/* The scale of an estimate at a point, in which axes may be open. */
bool lw_monitor_config_scale(const lw_monitor_config *config, size_t index, const uint32_t *point,
                             double *scale, lw_error *err);

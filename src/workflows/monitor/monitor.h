/* What is behind the public lw_monitor. */
#pragma once

#include "workflows/monitor/decider.h"
#include "workflows/monitor/handover.h"
#include "workflows/monitor/learn.h"
#include "workflows/monitor/state_file.h"

typedef struct {
    bool greeted;
    uint64_t line;   /* the number of the last whole one */
    GString *text;   /* of the next, so far */
    bool overlong;   /* it has been rejected, and its rest is dropped */
    size_t warnings; /* how many there were at the last reply */
} lw_stream;

struct lw_monitor {
    lw_monitor_config config;
    lw_decider decider;
    lw_tracker *pending;  /* the evidence with the events that are not decided on yet */
    lw_state_file *state; /* may be NULL */
    /* By name, even of estimates that the study no longer has: the evidence in use, and all
     * filters. */
    json_t *saved, *saved_filters;
    lw_stream stream;
    lw_handover handover;
};

/* lw_monitor_new, for a study that is read from a file. */
lw_monitor *lw_monitor_start(lw_open_study *study, lw_monitor_options options, lw_error *err);

/* Copies the evidence so far to `pending`, for events to change. It counts only once committed. */
lw_learner lw_monitor_begin(lw_monitor *monitor);

/* Takes over the pending evidence, decides and saves. */
bool lw_monitor_commit(lw_monitor *monitor, lw_error *err);

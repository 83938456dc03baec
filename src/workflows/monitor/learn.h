/* Turning one event into evidence. `trackers` has an item per estimate, and `point` is the node
 * under which the event was seen. After a failure some of the evidence may have changed. */
#pragma once

#include "leeway/monitor.h"
#include "workflows/monitor/config.h"

typedef struct {
    const lw_monitor_config *config;
    const uint32_t *point;
    lw_tracker *trackers;
} lw_learner;

bool lw_learn_count(const lw_learner *learner, const char *estimate, uint64_t attempts,
                    uint64_t faults, lw_error *err);

/* One attempt at each fault of the network, of which at most one has occurred. */
bool lw_learn_symptoms(const lw_learner *learner, const char *network, const lw_symptom *symptoms,
                       size_t count, lw_error *err);

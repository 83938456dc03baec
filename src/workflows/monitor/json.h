/* Events, nodes and decisions as JSON. */
#pragma once

#include "reports/json.h"
#include "workflows/monitor/learn.h"

/* events.c: one event, or an array of them. */
bool lw_learn_json(const lw_learner *learner, json_t *events, lw_error *err);

/* json.c: an object with a value per axis, without open and `forall` axes; null for no point. */
json_t *lw_node_to_json(const lw_lattice *lattice, const uint32_t *point);

/* Changes the coordinates that the object names. */
bool lw_node_from_json(const lw_lattice *lattice, json_t *object, uint32_t *point, lw_error *err);

/* Adds the decision's keys to an object. */
void lw_decision_to_json(json_t *object, const lw_lattice *lattice, const lw_decision *decision);

/* On one line, with up to 15 digits. Release with g_free. */
char *lw_monitor_json_text(const json_t *value);

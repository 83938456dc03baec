/* result.json, and the parts of it that other reports use. Release each with json_decref. */
#pragma once

#include "reports/results.h"

#define LW_RECORD_FORMAT 1

json_t *lw_results_record(const lw_results *results);

/* The attributes and scenarios of a point, by name. */
json_t *lw_node_coordinates(const lw_lattice *lattice, const uint32_t *point);

/* The axes, the designs and the rest of the study as resolved. */
json_t *lw_study_record(const lw_results *results);

/* `ground` is the one that the search went by in the end. */
json_t *lw_axis_record(const lw_axis *axis, lw_ground ground);

/* A value of an axis, as text. */
json_t *lw_json_coordinate(const lw_axis *axis, uint32_t position);

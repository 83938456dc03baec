/* A lattice projected onto panels of two dimensions, for the terminal and for pictures. The two
 * longest attributes run across and up, from strong to weak. The values of the other attributes and
 * of the scenarios make the panels. Where there are more values or panels than fit, an even sample
 * is shown. */
#pragma once

#include <glib.h>

#include "search/findings.h"

enum { LW_ACROSS, LW_UP };

/* In place of an axis, if the study has too few attributes that vary. */
#define LW_NO_AXIS UINT32_MAX

typedef struct {
    const lw_findings *findings;
    uint32_t axis[2];            /* across and up */
    uint32_t cells[2];           /* in each direction; at least 1 */
    uint32_t shown[LW_MAX_AXES]; /* how many values of each other axis have panels */
    uint32_t panel_count;
    uint64_t all_panels; /* that the whole lattice would need */
} lw_view;

lw_view lw_view_of(const lw_findings *findings, uint32_t most_across, uint32_t most_up,
                   uint32_t most_panels);

/* The axis of a direction, or NULL. */
const lw_axis *lw_view_axis(const lw_view *view, int direction);

/* Whether a panel leaves out some of its nodes. */
bool lw_view_is_sampled(const lw_view *view);

/* Fills `point` for a panel's first cell, and returns its scenario. */
const lw_scenario *lw_view_panel(const lw_view *view, uint32_t panel, uint32_t *point);

/* Moves `point` to a cell of its panel. */
void lw_view_move(const lw_view *view, uint32_t across, uint32_t up, uint32_t *point);

/* Whether two points are in the same panel. */
bool lw_view_same_panel(const lw_view *view, const uint32_t *a, const uint32_t *b);

/* Where a point lies in a direction, in cells. It is a fraction if the sample leaves it out. */
double lw_view_place(const lw_view *view, int direction, const uint32_t *point);

/* What sets a point's panel apart: "charge=25", or with `labels` "Initial energy 25". It is empty
 * if there is only one panel. Release with g_free. */
char *lw_view_title(const lw_view *view, const uint32_t *point, bool labels);

/* Adds one to the count of values of each of `axes`, a bit each, in turn, for as long as the
 * product of all counts stays within `most`. Returns that product. */
uint32_t lw_grow_sample(const lw_lattice *lattice, uint32_t axes, uint32_t most, uint32_t *counts);

const lw_scenario *lw_scenario_at(const lw_findings *findings, const uint32_t *point);

/* The indices of about `most` members of a scenario's frontier, evenly spread, and of the
 * recommended one, in order. It is an array of size_t. */
GArray *lw_frontier_sample(const lw_scenario *scenario, size_t most);

/* The member of a scenario's frontier at `point`, or NULL. */
const lw_frontier_node *lw_frontier_find(const lw_lattice *lattice, const lw_scenario *scenario,
                                         const uint32_t *point);

/* The pictures of a study's results, and what they share. */
#pragma once

#include "reports/pictures/figure.h"
#include "reports/results.h"
#include "reports/view.h"

#define LW_MOST_PANELS 25

/* Each stages a script and its data. The caller knows that the picture suits the results. */
bool lw_stage_heatmap(const lw_results *results, lw_folder *folder, lw_error *err);
bool lw_stage_belief(const lw_results *results, lw_folder *folder, lw_error *err);
bool lw_stage_surface(const lw_results *results, lw_folder *folder, lw_error *err);
bool lw_stage_curve(const lw_results *results, lw_folder *folder, lw_error *err);
bool lw_stage_hasse(const lw_results *results, lw_folder *folder, lw_error *err);

/* What a baseline says of the present lattice. */
typedef struct {
    const void *self;
    lw_verdict (*verdict)(const void *self, const uint32_t *point);
    const uint32_t *frontier; /* a point per node */
    size_t frontier_count;
} lw_baseline_view;

/* regress.gp: both frontiers, and what was lost and gained. */
bool lw_stage_regress(const lw_results *results, const lw_baseline_view *baseline,
                      lw_folder *folder, lw_error *err);

/* The span of some numbers, on the scale that shows them and their thresholds best. */
typedef struct {
    double low, high, least_positive;
    double least_threshold, greatest_threshold;
    bool logarithmic;
} lw_scale;

/* Make an empty scale, add to it, and then finish it. Numbers that are not finite are ignored. */
lw_scale lw_scale_empty(void);
void lw_scale_add(lw_scale *scale, double value);
void lw_scale_add_threshold(lw_scale *scale, double threshold);
void lw_scale_finish(lw_scale *scale);

/* The finished scale of a requirement's computed values. */
lw_scale lw_scale_of(const lw_results *results, size_t requirement);

/* A round distance that parts `span` into three to six. */
double lw_tic_step(double span);

/* Sets the range of gnuplot's axis "y", "z" or "cb". */
void lw_scale_apply(const lw_scale *scale, lw_figure *figure, const char *axis);

/* `value`, moved into the scale if it is finite. */
double lw_scale_clamp(const lw_scale *scale, double value);

bool lw_is_numeric(const lw_results *results, size_t requirement);
uint32_t lw_numeric_count(const lw_results *results);

/* "Probability", "Expected reward" or "Value", or the name of one of several requirements. */
const char *lw_value_label(const lw_results *results, size_t requirement);

/* The study's name and requirements. Release with g_free. */
char *lw_picture_title(const lw_results *results);

/* A figure with `repeats` panels for each of the view's, which says what the view leaves out. */
lw_figure *lw_picture_start(const char *name, const lw_results *results, const lw_view *view,
                            uint32_t repeats, lw_panel_size size);

/* Where a layer's rows come from: adds the row of the node at `point`, if it has one. */
typedef void lw_marker_fn(void *picture, const uint32_t *point, const lw_node *node);

/* Layers of markers in the panel of `point`: the computed nodes by verdict, and the frontier. */
typedef struct {
    lw_figure *figure;
    const lw_view *view;
    const lw_scenario *scenario;
    const uint32_t *point;
    lw_marker_fn *add_marker;
    void *picture;
    const char *columns, *using;
} lw_marker_layers;

void lw_draw_computed_markers(const lw_marker_layers *markers);
void lw_draw_frontier_markers(const lw_marker_layers *markers);

/* The heat map with the frontier's staircase, and the posterior map of a search under a budget. */
#include <math.h>

#include "reports/pictures/pictures.h"

#define MOST_CELLS 120
#define MOST_CELLS_OF_MANY_PANELS 50
/* Up to this many in each direction, cells have room for a marker. */
#define MOST_CELLS_WITH_MARKERS 30
#define MOST_BOXES 2500
/* A verdict is uncertain unless it is this probable. */
#define CONFIDENCE 0.975

#define FAILS_COLOUR "'#fdf0e0'"
#define UNKNOWN_COLOUR "'#c4c4c4'"
#define HOLDS_COLOUR "'#4a98c9'"
#define SWATCH "boxes fs solid 1 border lc rgb '#404040' fc rgb "

typedef enum { VERDICT, VALUE, RELATIVE_MARGIN, MEAN, PROBABILITY } shading;

/* The sets of cells that are outlined or marked. HELD and COMPARED speak of the baseline. */
typedef enum {
    HOLDS,
    FAILS,
    UNKNOWN,
    LIKELY,
    UNCERTAIN,
    HELD,
    COMPARED,
    LOST,
    GAINED,
    REGIONS
} region;

typedef struct {
    double shade;
    bool in[REGIONS];
} cell;

typedef struct {
    const lw_results *results;
    const lw_baseline_view *baseline; /* may be NULL */
    lw_view view;
    shading shading;
    lw_scale scale;
    cell *cells; /* by panel, row and column */
    lw_figure *figure;
    uint32_t panel;
} map;

static bool shows_belief(const map *plot)
{
    return plot->shading == MEAN || plot->shading == PROBABILITY;
}

static cell *cell_at(const map *plot, uint32_t across, uint32_t up)
{
    const uint32_t *cells = plot->view.cells;
    return &plot->cells[((size_t)plot->panel * cells[LW_UP] + up) * cells[LW_ACROSS] + across];
}

static cell cell_of(const map *plot, const uint32_t *point)
{
    const lw_findings *findings = plot->results->findings;
    lw_verdict now = lw_findings_verdict(findings, point);
    lw_verdict before =
        plot->baseline ? plot->baseline->verdict(plot->baseline->self, point) : LW_UNDECIDED;
    cell found = {.in = {[HOLDS] = now == LW_HOLDS,
                         [FAILS] = now == LW_FAILS,
                         [UNKNOWN] = now == LW_UNDECIDED,
                         [HELD] = before == LW_HOLDS,
                         [COMPARED] = before != LW_UNDECIDED,
                         [LOST] = before == LW_HOLDS && now != LW_HOLDS,
                         [GAINED] = before == LW_FAILS && now == LW_HOLDS}};
    if (shows_belief(plot)) {
        lw_belief belief = lw_findings_belief(findings, point);
        found.in[LIKELY] = belief.probability >= 0.5;
        found.in[UNCERTAIN] =
            belief.probability < CONFIDENCE && belief.probability > 1 - CONFIDENCE;
        found.shade = plot->shading == MEAN ? belief.mean : belief.probability;
    } else if (plot->shading == VERDICT) {
        found.shade = now == LW_UNDECIDED ? 0.5 : now == LW_HOLDS;
    } else {
        const lw_node *node = lw_findings_node(findings, point);
        const lw_outcome *outcome = &node->outcomes[node->binding];
        double unit = outcome->threshold != 0 ? fabs(outcome->threshold) : 1;
        found.shade = plot->shading == VALUE ? outcome->value : lw_margin(outcome) / unit;
    }
    return found;
}

static void fill_cells(map *plot)
{
    const uint32_t *cells = plot->view.cells;
    plot->cells = g_new(cell, (size_t)plot->view.panel_count * cells[LW_ACROSS] * cells[LW_UP]);
    bool of_values = plot->shading == VALUE || plot->shading == MEAN;
    plot->scale = of_values ? lw_scale_of(plot->results, 0) : lw_scale_empty();
    for (plot->panel = 0; plot->panel < plot->view.panel_count; plot->panel++) {
        uint32_t point[LW_MAX_AXES];
        lw_view_panel(&plot->view, plot->panel, point);
        for (uint32_t up = 0; up < cells[LW_UP]; up++) {
            for (uint32_t across = 0; across < cells[LW_ACROSS]; across++) {
                lw_view_move(&plot->view, across, up, point);
                *cell_at(plot, across, up) = cell_of(plot, point);
                if (plot->shading == RELATIVE_MARGIN || plot->shading == MEAN)
                    lw_scale_add(&plot->scale, cell_at(plot, across, up)->shade);
            }
        }
    }
    if (plot->shading == RELATIVE_MARGIN) {
        lw_scale_add_threshold(&plot->scale, 0);
    } else if (!of_values) {
        lw_scale_add(&plot->scale, 0);
        lw_scale_add(&plot->scale, 1);
    }
    lw_scale_finish(&plot->scale);
}

static bool has_room_for_markers(const map *plot)
{
    return MAX(plot->view.cells[LW_ACROSS], plot->view.cells[LW_UP]) <= MOST_CELLS_WITH_MARKERS;
}

static double axis_value(const map *plot, int direction, const uint32_t *point)
{
    const lw_axis *axis = lw_view_axis(&plot->view, direction);
    return axis ? lw_axis_number(axis, point[plot->view.axis[direction]]) : 0;
}

static void add_shades(const map *plot)
{
    const uint32_t *cells = plot->view.cells;
    uint32_t point[LW_MAX_AXES];
    lw_view_panel(&plot->view, plot->panel, point);
    /* Viewers of SVG blur an image, so it is only for cells that are too many to list. */
    bool boxes =
        cells[LW_UP] == 1 || plot->view.panel_count * cells[LW_ACROSS] * cells[LW_UP] <= MOST_BOXES;
    for (uint32_t up = 0; up < cells[LW_UP]; up++) {
        for (uint32_t across = 0; across < cells[LW_ACROSS]; across++) {
            lw_view_move(&plot->view, across, up, point);
            double shade = cell_at(plot, across, up)->shade;
            if (isfinite(shade) || !boxes)
                LW_ROW(plot->figure, across, up, lw_scale_clamp(&plot->scale, shade),
                       axis_value(plot, LW_ACROSS, point), axis_value(plot, LW_UP, point));
            if (!isfinite(shade))
                lw_figure_key(plot->figure, SWATCH UNKNOWN_COLOUR,
                              isinf(shade) ? "infinite" : "no number");
        }
    }
    lw_figure_end_layer(plot->figure, "column row shade x y", boxes ? "1:2:(0.5):(0.5):3" : "1:2:3",
                        boxes ? "boxxyerror fs solid 1 lc palette" : "image", NULL);
}

/* The baseline says nothing of where its own lattice ended. */
static bool is_boundary_between(region inside, const cell *a, const cell *b)
{
    return a->in[inside] != b->in[inside] &&
           (inside != HELD || (a->in[COMPARED] && b->in[COMPARED]));
}

/* The sides that cells inside a region share with cells outside it. */
static void add_outline(const map *plot, region inside, const char *style, const char *key)
{
    const uint32_t *cells = plot->view.cells;
    for (uint32_t up = 0; up < cells[LW_UP]; up++) {
        for (uint32_t across = 0; across < cells[LW_ACROSS]; across++) {
            const cell *here = cell_at(plot, across, up);
            if (across && is_boundary_between(inside, here, cell_at(plot, across - 1, up)))
                LW_ROW(plot->figure, across - 0.5, up - 0.5, 0, 1);
            if (up && is_boundary_between(inside, here, cell_at(plot, across, up - 1)))
                LW_ROW(plot->figure, across - 0.5, up - 0.5, 1, 0);
        }
    }
    lw_figure_end_layer(plot->figure, "column row width height", "1:2:3:4", style, key);
}

static void add_region(const map *plot, region inside, const char *using, const char *style,
                       const char *key)
{
    for (uint32_t up = 0; up < plot->view.cells[LW_UP]; up++)
        for (uint32_t across = 0; across < plot->view.cells[LW_ACROSS]; across++)
            if (cell_at(plot, across, up)->in[inside])
                LW_ROW(plot->figure, across, up);
    lw_figure_end_layer(plot->figure, "column row", using, style, key);
}

static void add_marker(void *picture, const uint32_t *point, const lw_node *node)
{
    (void)node;
    const map *plot = picture;
    LW_ROW(plot->figure, lw_view_place(&plot->view, LW_ACROSS, point),
           lw_view_place(&plot->view, LW_UP, point));
}

static void add_baseline(map *plot, const uint32_t *point)
{
    add_region(plot, LOST, "1:2:(0.5):(0.5)",
               "boxxyerror fs transparent pattern 1 noborder fc rgb '#d95f02'", "lost");
    add_region(plot, GAINED, "1:2:(0.5):(0.5)",
               "boxxyerror fs transparent pattern 4 noborder fc rgb '#08306b'", "gained");
    add_outline(plot, HELD, "vectors nohead lw 4 lc rgb '#909090'", "old boundary");
    size_t width = plot->results->lattice->axis_count;
    for (size_t i = 0; i < plot->baseline->frontier_count; i++)
        if (lw_view_same_panel(&plot->view, point, plot->baseline->frontier + i * width))
            add_marker(plot, plot->baseline->frontier + i * width, NULL);
    lw_figure_end_layer(plot->figure, "column row", "1:2",
                        has_room_for_markers(plot) ? "points pt 4 ps 1.5 lw 1.3 lc rgb 'black'"
                                                   : "points pt 4 ps 0.75 lc rgb 'black'",
                        "old frontier");
}

static void add_panel(map *plot)
{
    uint32_t point[LW_MAX_AXES];
    const lw_scenario *scenario = lw_view_panel(&plot->view, plot->panel, point);
    lw_marker_layers markers = {plot->figure, &plot->view, scenario,     point,
                                add_marker,   plot,        "column row", "1:2"};
    add_shades(plot);
    if (plot->baseline)
        add_baseline(plot, point);
    if (shows_belief(plot)) {
        add_region(plot, UNCERTAIN, "1:2:(0.5):(0.5)",
                   "boxxyerror fs transparent pattern 4 noborder fc rgb '#303030'", "uncertain");
        add_outline(plot, LIKELY, "vectors nohead lw 2 lc rgb 'black'", "predicted boundary");
    } else {
        add_outline(plot, HOLDS, "vectors nohead lw 2.2 lc rgb 'black'",
                    plot->baseline ? "boundary" : "boundary of what holds");
    }
    if (!plot->baseline && !plot->results->swept) {
        lw_draw_computed_markers(&markers);
    } else if (!plot->baseline && has_room_for_markers(plot)) {
        add_region(plot, FAILS, "1:2", LW_STYLE_FAILS, "fails");
        add_region(plot, UNKNOWN, "1:2", LW_STYLE_UNDECIDED, "undecided");
    }
    lw_draw_frontier_markers(&markers);

    if (plot->shading != VERDICT && plot->panel == 0)
        lw_figure_colour_bar(plot->figure);
    g_autofree char *slice = lw_view_title(&plot->view, point, true);
    const char *extent = scenario->extent == LW_NONE_HOLD  ? "none holds"
                         : scenario->extent == LW_ALL_HOLD ? "all hold"
                                                           : NULL;
    g_autofree char *title = g_strjoin(slice[0] ? ": " : "", slice, extent, NULL);
    lw_figure_end_panel(plot->figure, "plot", title);
}

static void set_colours(const map *plot)
{
    lw_figure *figure = plot->figure;
    lw_scale_apply(&plot->scale, figure, "cb");
    lw_figure_line(figure, "set object rectangle from graph 0, 0 to graph 1, 1 behind "
                           "fs solid 1 noborder fc rgb " UNKNOWN_COLOUR);
    if (plot->shading == VERDICT) {
        lw_figure_line(figure, "set palette defined (0 " FAILS_COLOUR ", 1 " UNKNOWN_COLOUR
                               ", 2 " HOLDS_COLOUR ")");
        lw_figure_key(figure, SWATCH HOLDS_COLOUR, "holds");
        lw_figure_key(figure, SWATCH FAILS_COLOUR, "does not hold");
        if (plot->results->findings->out_of_budget)
            lw_figure_key(figure, SWATCH UNKNOWN_COLOUR, "open");
        return;
    }
    lw_figure_line(figure, "set palette defined " LW_PALETTE);
    const char *value = lw_value_label(plot->results, 0);
    g_autofree char *label = plot->shading == VALUE  ? g_strdup(value)
                             : plot->shading == MEAN ? g_strconcat(value, ", posterior mean", NULL)
                             : plot->shading == PROBABILITY ? g_strdup("Chance that it holds")
                                                            : g_strdup("Least relative margin");
    lw_figure_text(figure, "cblabel", label, 40, "offset 1");
}

static void set_axis(const map *plot, int direction, const lw_panel_size *size)
{
    char letter = direction == LW_ACROSS ? 'x' : 'y';
    const lw_axis *axis = lw_view_axis(&plot->view, direction);
    uint32_t cells = plot->view.cells[direction];

    lw_figure_line(plot->figure, "set %crange [-0.5:%u.5]", letter, cells - 1);
    if (!axis) {
        lw_figure_line(plot->figure, "unset %ctics", letter);
        return;
    }
    int length = direction == LW_ACROSS ? size->width : size->height;
    int pitch = direction == LW_ACROSS ? 8 * lw_tic_length(axis) + 8 : 18;
    lw_figure_tics(plot->figure, letter, axis, cells, (uint32_t)MIN(length / pitch, 12));
    lw_figure_axis_label(plot->figure, letter, axis, (size_t)length / 6, "");
}

static lw_panel_size panel_size(const map *plot)
{
    const lw_axis *up = lw_view_axis(&plot->view, LW_UP);
    bool many = plot->view.panel_count > 2;
    int height = many ? 170 : 360;
    return (lw_panel_size){.width = many ? 250 : 480,
                           .height = up                         ? height
                                     : plot->shading == VERDICT ? 50
                                                                : 110,
                           .left = up ? 48 + 8 * lw_tic_length(up) : 24,
                           .right = 18,
                           .top = 28,
                           .bottom = 52,
                           .side = plot->shading == VERDICT ? 0 : 110};
}

static bool stage(const char *name, map plot, lw_folder *folder, lw_error *err)
{
    const lw_results *results = plot.results;
    plot.view = lw_view_of(results->findings, MOST_CELLS, MOST_CELLS, LW_MOST_PANELS);
    if (plot.view.panel_count > 2)
        plot.view = lw_view_of(results->findings, MOST_CELLS_OF_MANY_PANELS,
                               MOST_CELLS_OF_MANY_PANELS, LW_MOST_PANELS);
    fill_cells(&plot);
    lw_panel_size size = panel_size(&plot);
    g_autoptr(lw_figure) figure = lw_picture_start(name, results, &plot.view, 1, size);
    plot.figure = figure;
    set_colours(&plot);
    set_axis(&plot, LW_ACROSS, &size);
    set_axis(&plot, LW_UP, &size);
    for (plot.panel = 0; plot.panel < plot.view.panel_count; plot.panel++)
        add_panel(&plot);
    g_free(plot.cells);
    return lw_figure_stage(figure, folder, err);
}

bool lw_stage_heatmap(const lw_results *results, lw_folder *folder, lw_error *err)
{
    uint32_t count = results->lattice->requirement_count;
    shading shade = !results->swept || lw_numeric_count(results) < count ? VERDICT
                    : count == 1                                         ? VALUE
                                                                         : RELATIVE_MARGIN;
    return stage("heatmap", (map){.results = results, .shading = shade}, folder, err);
}

bool lw_stage_belief(const lw_results *results, lw_folder *folder, lw_error *err)
{
    bool one_number = results->lattice->requirement_count == 1 && lw_is_numeric(results, 0);
    map plot = {.results = results, .shading = one_number ? MEAN : PROBABILITY};
    return stage("belief", plot, folder, err);
}

bool lw_stage_regress(const lw_results *results, const lw_baseline_view *baseline,
                      lw_folder *folder, lw_error *err)
{
    return stage("regress", (map){.results = results, .baseline = baseline, .shading = VERDICT},
                 folder, err);
}

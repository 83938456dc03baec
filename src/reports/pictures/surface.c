/* A requirement's value over two attributes, with its threshold. After a search there is no
 * surface to draw, only the computed nodes. */
#include <math.h>
#include <string.h>

#include "reports/pictures/pictures.h"

#define MOST_CELLS 40
#define MOST_CELLS_OF_MANY_PANELS 16

typedef struct {
    const lw_results *results;
    lw_view view;
    lw_figure *figure;
    size_t requirement;
    lw_scale scale;
    bool weak_in_front[2];       /* in each direction, the end that is nearer to the viewer */
    uint32_t point[LW_MAX_AXES]; /* in the current panel */
} surface;

/* After a sweep. */
static const lw_outcome *outcome_at(surface *plot, uint32_t across, uint32_t up)
{
    lw_view_move(&plot->view, across, up, plot->point);
    return &lw_results_node(plot->results, plot->point)->outcomes[plot->requirement];
}

static void add_mesh(surface *plot)
{
    for (uint32_t up = 0; up < plot->view.cells[LW_UP]; up++) {
        for (uint32_t across = 0; across < plot->view.cells[LW_ACROSS]; across++)
            LW_ROW(plot->figure, across, up,
                   lw_scale_clamp(&plot->scale, outcome_at(plot, across, up)->value));
        lw_figure_break(plot->figure);
    }
    lw_figure_end_layer(plot->figure, "column row value", "1:2:3", "pm3d", NULL);
}

/* Infinite values leave a gap in the mesh, and are marked at the top. */
static void add_infinities(surface *plot)
{
    for (uint32_t up = 0; up < plot->view.cells[LW_UP]; up++)
        for (uint32_t across = 0; across < plot->view.cells[LW_ACROSS]; across++)
            if (outcome_at(plot, across, up)->value == INFINITY)
                LW_ROW(plot->figure, across, up, plot->scale.high);
    lw_figure_end_layer(plot->figure, "column row top", "1:2:3", LW_STYLE_INFINITE, "infinite");
}

/* The heights of a corner's value and threshold, on the scale of the picture. */
typedef struct {
    double across, up, value, threshold;
    bool holds;
} corner;

static corner corner_at(surface *plot, uint32_t across, uint32_t up)
{
    const lw_outcome *outcome = outcome_at(plot, across, up);
    corner found = {across, up, lw_scale_clamp(&plot->scale, outcome->value), outcome->threshold,
                    outcome->verdict == LW_HOLDS};
    if (plot->scale.logarithmic) {
        found.value = log(found.value);
        found.threshold = log(found.threshold);
    }
    return found;
}

/* Marching squares: the piece of the line where the surface meets the threshold in one cell. */
static void add_crossing(surface *plot, uint32_t across, uint32_t up)
{
    corner corners[] = {corner_at(plot, across, up), corner_at(plot, across + 1, up),
                        corner_at(plot, across + 1, up + 1), corner_at(plot, across, up + 1)};
    if (isnan(corners[0].value + corners[1].value + corners[2].value + corners[3].value))
        return;
    double start[3] = {0};
    bool started = false;
    for (int i = 0; i < 4; i++) {
        corner a = corners[i], b = corners[(i + 1) % 4];
        if (a.holds == b.holds)
            continue;
        double from = a.value - a.threshold, to = b.value - b.threshold;
        double share = from != to ? CLAMP(from / (from - to), 0, 1) : 0.5;
        double height = a.value + share * (b.value - a.value);
        double end[] = {a.across + share * (b.across - a.across), a.up + share * (b.up - a.up),
                        plot->scale.logarithmic ? exp(height) : height};
        if (started)
            LW_ROW(plot->figure, start[0], start[1], start[2], end[0] - start[0], end[1] - start[1],
                   end[2] - start[2]);
        memcpy(start, end, sizeof start);
        started = !started;
    }
}

static void add_crossings(surface *plot)
{
    for (uint32_t up = 0; up + 1 < plot->view.cells[LW_UP]; up++)
        for (uint32_t across = 0; across + 1 < plot->view.cells[LW_ACROSS]; across++)
            add_crossing(plot, across, up);
    lw_figure_end_layer(plot->figure, "column row value, and their changes", "1:2:3:4:5:6",
                        "vectors nohead lw 2.2 lc rgb 'black'", "value = threshold");
}

/* The threshold of all the panel's computed nodes, or NaN if they differ. */
static double common_threshold(const surface *plot, const lw_scenario *scenario)
{
    double common = NAN;
    for (size_t i = 0; i < scenario->node_count; i++) {
        if (!lw_view_same_panel(&plot->view, plot->point, scenario->nodes[i].point))
            continue;
        double threshold = scenario->nodes[i].outcomes[plot->requirement].threshold;
        if (!isnan(common) && common != threshold)
            return NAN;
        common = threshold;
    }
    return common;
}

/* The threshold along the two sides of the panel that meet in the nearest or the furthest corner.
 */
static void add_threshold_edges(surface *plot, const lw_scenario *scenario, bool nearest)
{
    double common = common_threshold(plot, scenario);
    if (isnan(common) && !plot->results->swept)
        return;
    const uint32_t *cells = plot->view.cells;
    for (int along = LW_ACROSS; along <= LW_UP; along++) {
        uint32_t at[2], last = cells[along] - 1;
        at[!along] = plot->weak_in_front[!along] == nearest ? cells[!along] - 1 : 0;
        for (at[along] = 0; at[along] <= last; at[along] += isnan(common) ? 1 : last)
            LW_ROW(plot->figure, at[0], at[1],
                   isnan(common) ? outcome_at(plot, at[0], at[1])->threshold : common);
        lw_figure_end_layer(plot->figure, "column row threshold", "1:2:3", LW_STYLE_THRESHOLD,
                            "threshold");
    }
}

static void add_marker(void *picture, const uint32_t *point, const lw_node *node)
{
    const surface *plot = picture;
    const lw_outcome *outcome = node ? &node->outcomes[plot->requirement] : NULL;
    if (outcome && outcome->precise && isfinite(outcome->value))
        LW_ROW(plot->figure, lw_view_place(&plot->view, LW_ACROSS, point),
               lw_view_place(&plot->view, LW_UP, point),
               lw_scale_clamp(&plot->scale, outcome->value));
}

/* Looks from the lowest corner, so that the surface hides little of itself. */
static void set_viewpoint(surface *plot)
{
    static const int angles[2][2] = {{322, 232}, {52, 142}};
    double height[2][2] = {0};
    for (uint32_t x = 0; x < 2 && plot->results->swept; x++)
        for (uint32_t y = 0; y < 2; y++)
            height[x][y] = outcome_at(plot, x * (plot->view.cells[LW_ACROSS] - 1),
                                      y * (plot->view.cells[LW_UP] - 1))
                               ->value;
    bool *weak = plot->weak_in_front;
    weak[LW_ACROSS] = height[1][0] + height[1][1] < height[0][0] + height[0][1];
    weak[LW_UP] = height[0][1] + height[1][1] < height[0][0] + height[1][0];
    lw_figure_line(plot->figure, "set view 62, %d", angles[weak[LW_ACROSS]][weak[LW_UP]]);
}

static void add_panel(surface *plot, uint32_t panel)
{
    const lw_scenario *scenario = lw_view_panel(&plot->view, panel, plot->point);
    lw_marker_layers markers = {plot->figure, &plot->view, scenario,           plot->point,
                                add_marker,   plot,        "column row value", "1:2:3"};
    add_threshold_edges(plot, scenario, false);
    if (plot->results->swept) {
        add_mesh(plot);
        add_infinities(plot);
        add_crossings(plot);
    } else {
        lw_draw_computed_markers(&markers);
    }
    add_threshold_edges(plot, scenario, true);
    lw_draw_frontier_markers(&markers);
    g_autofree char *title = lw_view_title(&plot->view, plot->point, true);
    lw_figure_end_panel(plot->figure, "splot", title);
}

static void set_axes(const surface *plot, bool many)
{
    lw_figure_line(plot->figure, "set palette defined " LW_PALETTE);
    lw_figure_line(plot->figure, "set pm3d scansautomatic border lw 0.3 lc rgb '#607080'");
    lw_figure_line(plot->figure, "set xyplane 0; set border 127+256+512 back");
    lw_figure_line(plot->figure, "set grid xtics ytics ztics back lt 1 lw 0.4 lc rgb '#d0d0d0'");
    lw_figure_line(plot->figure, "set xtics offset 0, -0.3; set ytics offset 0, -0.3");
    for (int d = LW_ACROSS; d <= LW_UP; d++) {
        const lw_axis *axis = lw_view_axis(&plot->view, d);
        char letter = d == LW_ACROSS ? 'x' : 'y';
        uint32_t cells = plot->view.cells[d];
        uint32_t most = many && lw_tic_length(axis) > 2 ? 4 : 6;
        lw_figure_line(plot->figure, "set %crange [0:%u]", letter, cells - 1);
        lw_figure_tics(plot->figure, letter, axis, cells, most);
        lw_figure_axis_label(plot->figure, letter, axis, many ? 22 : 36,
                             "rotate parallel offset 0, -0.6");
    }
}

static void add_requirement(surface *plot)
{
    plot->scale = lw_scale_of(plot->results, plot->requirement);
    lw_scale_apply(&plot->scale, plot->figure, "z");
    lw_scale_apply(&plot->scale, plot->figure, "cb");
    lw_figure_text(plot->figure, "zlabel", lw_value_label(plot->results, plot->requirement), 20,
                   "rotate parallel offset -1, 0");
    lw_view_panel(&plot->view, 0, plot->point);
    set_viewpoint(plot);
    for (uint32_t panel = 0; panel < plot->view.panel_count; panel++)
        add_panel(plot, panel);
}

bool lw_stage_surface(const lw_results *results, lw_folder *folder, lw_error *err)
{
    uint32_t repeats = lw_numeric_count(results), most_panels = MAX(LW_MOST_PANELS / repeats, 1);
    surface plot = {.results = results};
    plot.view = lw_view_of(results->findings, MOST_CELLS, MOST_CELLS, most_panels);
    bool many = plot.view.panel_count * repeats > 2;
    if (many)
        plot.view = lw_view_of(results->findings, MOST_CELLS_OF_MANY_PANELS,
                               MOST_CELLS_OF_MANY_PANELS, most_panels);
    lw_panel_size size = many ? (lw_panel_size){190, 135, 120, 60, 62, 92, 0}
                              : (lw_panel_size){340, 250, 165, 115, 85, 125, 0};
    g_autoptr(lw_figure) figure = lw_picture_start("surface", results, &plot.view, repeats, size);
    plot.figure = figure;
    set_axes(&plot, many);
    for (; plot.requirement < results->lattice->requirement_count; plot.requirement++)
        if (lw_is_numeric(results, plot.requirement))
            add_requirement(&plot);
    return lw_figure_stage(figure, folder, err);
}

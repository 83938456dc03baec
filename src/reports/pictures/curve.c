/* A requirement's value along the only attribute, with its threshold. */
#include <math.h>

#include "reports/pictures/pictures.h"
#include "reports/words.h"

#define MOST_CELLS 400

typedef struct {
    const lw_results *results;
    lw_view view;
    lw_figure *figure;
    const lw_axis *axis;
    bool to_scale; /* otherwise the values stand evenly apart */
    size_t requirement;
    lw_scale scale;
    uint32_t point[LW_MAX_AXES]; /* in the current panel */
} curve;

static double place(const curve *plot, const uint32_t *point)
{
    return plot->to_scale ? lw_axis_number(plot->axis, point[plot->view.axis[LW_ACROSS]])
                          : lw_view_place(&plot->view, LW_ACROSS, point);
}

static void add_marker(void *picture, const uint32_t *point, const lw_node *node)
{
    const curve *plot = picture;
    double value = node ? node->outcomes[plot->requirement].value
                        : lw_findings_belief(plot->results->findings, point).mean;
    if (isfinite(value) && (!node || node->outcomes[plot->requirement].precise))
        LW_ROW(plot->figure, place(plot, point), lw_scale_clamp(&plot->scale, value));
}

static void add_belief(curve *plot, bool band)
{
    for (uint32_t cell = 0; cell < plot->view.cells[LW_ACROSS]; cell++) {
        lw_view_move(&plot->view, cell, 0, plot->point);
        lw_belief belief = lw_findings_belief(plot->results->findings, plot->point);
        if (belief.requirement == plot->requirement && isfinite(belief.mean))
            LW_ROW(plot->figure, place(plot, plot->point), belief.mean,
                   lw_scale_clamp(&plot->scale, belief.low),
                   lw_scale_clamp(&plot->scale, belief.high));
    }
    lw_figure_end_layer(plot->figure, "x mean low high", band ? "1:3:4" : "1:2",
                        band ? "filledcurves fs solid 1 noborder fc rgb '#cfe1f2'"
                             : "lines lw 1.8 lc rgb '#1d6fa5'",
                        band ? "two deviations" : "posterior mean");
}

/* The nodes whose solve stopped once the verdict was known. */
static void add_bounds(const curve *plot, const lw_scenario *scenario)
{
    size_t count = MIN(scenario->node_count, MOST_CELLS);
    for (size_t i = 0; i < count; i++) {
        const lw_node *node = &scenario->nodes[lw_spread(i, count, scenario->node_count)];
        const lw_outcome *outcome = &node->outcomes[plot->requirement];
        double lower = CLAMP(outcome->lower, plot->scale.low, plot->scale.high);
        double upper = CLAMP(outcome->upper, plot->scale.low, plot->scale.high);
        if (!outcome->precise)
            LW_ROW(plot->figure, place(plot, node->point), lower, upper);
    }
    lw_figure_end_layer(plot->figure, "x lower upper", "1:2:2:3", "yerrorbars pt 0 lc rgb 'black'",
                        "bounds");
}

static void add_infinities(const curve *plot, const lw_scenario *scenario)
{
    size_t count = MIN(scenario->node_count, MOST_CELLS);
    for (size_t i = 0; i < count; i++) {
        const lw_node *node = &scenario->nodes[lw_spread(i, count, scenario->node_count)];
        if (node->outcomes[plot->requirement].lower == INFINITY)
            LW_ROW(plot->figure, place(plot, node->point), plot->scale.high);
    }
    lw_figure_end_layer(plot->figure, "x top", "1:2", LW_STYLE_INFINITE, "infinite");
}

static void choose_scale(curve *plot)
{
    const lw_findings *findings = plot->results->findings;
    plot->scale = lw_scale_of(plot->results, plot->requirement);
    for (uint32_t panel = 0; panel < plot->view.panel_count && findings->out_of_budget; panel++) {
        lw_view_panel(&plot->view, panel, plot->point);
        for (uint32_t cell = 0; cell < plot->view.cells[LW_ACROSS]; cell++) {
            lw_view_move(&plot->view, cell, 0, plot->point);
            lw_belief belief = lw_findings_belief(findings, plot->point);
            if (belief.requirement == plot->requirement)
                lw_scale_add(&plot->scale, belief.mean);
        }
    }
    lw_scale_finish(&plot->scale);
}

static void add_line(curve *plot)
{
    for (uint32_t cell = 0; cell < plot->view.cells[LW_ACROSS]; cell++) {
        lw_view_move(&plot->view, cell, 0, plot->point);
        const lw_node *node = lw_results_node(plot->results, plot->point);
        LW_ROW(plot->figure, place(plot, plot->point),
               lw_scale_clamp(&plot->scale, node->outcomes[plot->requirement].value));
    }
    lw_figure_end_layer(plot->figure, "x value", "1:2", "lines lw 1.8 lc rgb '#1d6fa5'", "value");
}

/* A threshold that is the same at all computed nodes is drawn from end to end. */
static void add_threshold(curve *plot, const lw_scenario *scenario)
{
    lw_scale own = lw_scale_empty();
    for (size_t i = 0; i < scenario->node_count; i++)
        lw_scale_add_threshold(&own, scenario->nodes[i].outcomes[plot->requirement].threshold);
    uint32_t last = plot->view.cells[LW_ACROSS] - 1;
    if (own.low == own.high) {
        for (uint32_t cell = 0; cell <= last; cell += last) {
            lw_view_move(&plot->view, cell, 0, plot->point);
            LW_ROW(plot->figure, place(plot, plot->point), own.low);
        }
    } else {
        size_t count = MIN(scenario->node_count, MOST_CELLS);
        for (size_t i = 0; i < count; i++) {
            const lw_node *node = &scenario->nodes[lw_spread(i, count, scenario->node_count)];
            LW_ROW(plot->figure, place(plot, node->point),
                   node->outcomes[plot->requirement].threshold);
        }
    }
    lw_figure_end_layer(plot->figure, "x threshold", "1:2 smooth unique", LW_STYLE_THRESHOLD,
                        "threshold");
}

static void add_panel(curve *plot, uint32_t panel)
{
    const lw_scenario *scenario = lw_view_panel(&plot->view, panel, plot->point);
    lw_marker_layers markers = {plot->figure, &plot->view, scenario,  plot->point,
                                add_marker,   plot,        "x value", "1:2"};
    if (plot->results->findings->out_of_budget) {
        add_belief(plot, true);
        add_belief(plot, false);
    }
    if (plot->results->swept && !plot->axis->partial)
        add_line(plot);
    add_threshold(plot, scenario);
    add_bounds(plot, scenario);
    add_infinities(plot, scenario);
    if (!plot->results->swept || !lw_view_is_sampled(&plot->view))
        lw_draw_computed_markers(&markers);
    lw_draw_frontier_markers(&markers);
    g_autofree char *title = lw_view_title(&plot->view, plot->point, true);
    lw_figure_end_panel(plot->figure, "plot", title);
}

static void set_axis(curve *plot, int width)
{
    const lw_axis *axis = plot->axis;
    double first = lw_axis_number(axis, lw_axis_position(axis, 0));
    double last = lw_axis_number(axis, lw_axis_position(axis, axis->size - 1));
    plot->to_scale = axis->kind != LW_VALUES_NAMED && axis->kind != LW_VALUES_BOOL &&
                     (lw_axis_ascends(axis) || lw_axis_descends(axis)) &&
                     (!axis->logarithmic || MIN(first, last) > 0);
    uint32_t cells = plot->view.cells[LW_ACROSS];
    uint32_t most_tics = (uint32_t)(width / (8 * lw_tic_length(axis) + 16));
    if (plot->to_scale) {
        lw_figure_line(plot->figure, "set xrange [%s:%s]", lw_format(first).text,
                       lw_format(last).text);
        double step = lw_tic_step(fabs(last - first));
        if (axis->logarithmic)
            lw_figure_line(plot->figure, "set logscale x; set format x '%%g'");
        else
            lw_figure_line(
                plot->figure, "set format x '%%.8g'; set xtics %s",
                lw_format_rounded(axis->kind == LW_VALUES_INT ? ceil(step) : step, 3).text);
    } else {
        lw_figure_line(plot->figure, "set xrange [-0.5:%u.5]", cells - 1);
        lw_figure_tics(plot->figure, 'x', axis, cells, most_tics);
    }
    lw_figure_axis_label(plot->figure, 'x', axis, (size_t)width / 6, "");
    lw_figure_line(plot->figure, "set border 3; set grid ytics lt 1 lw 0.4 lc rgb '#d0d0d0'");
}

bool lw_stage_curve(const lw_results *results, lw_folder *folder, lw_error *err)
{
    uint32_t repeats = lw_numeric_count(results);
    curve plot = {.results = results};
    plot.view = lw_view_of(results->findings, MOST_CELLS, 1, MAX(LW_MOST_PANELS / repeats, 1));
    plot.axis = lw_view_axis(&plot.view, LW_ACROSS);
    bool many = plot.view.panel_count * repeats > 2;
    lw_panel_size size = {many ? 280 : 520, many ? 180 : 330, 90, 26, 30, 52, 0};
    g_autoptr(lw_figure) figure = lw_picture_start("curve", results, &plot.view, repeats, size);
    plot.figure = figure;
    set_axis(&plot, size.width);
    for (; plot.requirement < results->lattice->requirement_count; plot.requirement++) {
        if (!lw_is_numeric(results, plot.requirement))
            continue;
        choose_scale(&plot);
        lw_scale_apply(&plot.scale, figure, "y");
        lw_figure_text(figure, "ylabel", lw_value_label(results, plot.requirement), 24, "");
        for (uint32_t panel = 0; panel < plot.view.panel_count; panel++)
            add_panel(&plot, panel);
    }
    return lw_figure_stage(figure, folder, err);
}

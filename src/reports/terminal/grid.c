/* The verdicts as small grids of characters, side by side. */
#include "reports/escape.h"
#include "reports/results.h"
#include "reports/terminal/table.h"
#include "reports/view.h"

#define LINE_WIDTH 96
#define MOST_ACROSS 30
#define MOST_UP 12
#define MOST_PANELS 12
#define LONGEST_LABEL 16

static char symbol(const lw_view *view, const lw_scenario *scenario, const uint32_t *point)
{
    const lw_frontier_node *member = lw_frontier_find(view->findings->lattice, scenario, point);
    lw_verdict verdict = lw_findings_verdict(view->findings, point);
    if (verdict == LW_HOLDS)
        return member ? '@' : '+';
    return verdict == LW_FAILS ? '.' : '?';
}

static char *label_at(const lw_view *view, int direction, const uint32_t *point)
{
    lw_formatted buffer;
    const lw_axis *axis = lw_view_axis(view, direction);
    g_autofree char *value =
        lw_text_plain(lw_axis_text(axis, point[view->axis[direction]], &buffer), LONGEST_LABEL);
    return g_strconcat(axis->name, "=", value, NULL);
}

static void add_row(lw_table *table, const lw_view *view, uint32_t panel, uint32_t up)
{
    uint32_t point[LW_MAX_AXES];
    const lw_scenario *scenario = lw_view_panel(view, panel, point);
    char row[2 * MOST_ACROSS] = "";
    for (uint32_t across = 0; across < view->cells[LW_ACROSS]; across++) {
        lw_view_move(view, across, up, point);
        if (across)
            row[2 * across - 1] = ' ';
        row[2 * across] = symbol(view, scenario, point);
    }
    lw_table_left(table, "%s", row);
}

static char *title_of(const lw_view *view, uint32_t panel)
{
    uint32_t point[LW_MAX_AXES];
    lw_view_panel(view, panel, point);
    return lw_view_title(view, point, false);
}

static void add_band(lw_table *table, const lw_view *view, uint32_t first, uint32_t end)
{
    if (view->all_panels > 1) {
        lw_table_left(table, "%s", "");
        for (uint32_t panel = first; panel < end; panel++) {
            g_autofree char *title = title_of(view, panel);
            lw_table_left(table, "%s", title);
        }
        lw_table_end_row(table);
    }
    uint32_t point[LW_MAX_AXES];
    for (uint32_t up = view->cells[LW_UP]; up-- > 0;) {
        lw_view_move(view, 0, up, point);
        g_autofree char *label = lw_view_axis(view, LW_UP) ? label_at(view, LW_UP, point) : NULL;
        lw_table_right(table, "%s", label ? label : "");
        for (uint32_t panel = first; panel < end; panel++)
            add_row(table, view, panel, up);
        lw_table_end_row(table);
    }
}

static uint32_t panels_per_band(const lw_view *view)
{
    size_t width = 2 * view->cells[LW_ACROSS];
    for (uint32_t panel = 0; panel < view->panel_count; panel++) {
        g_autofree char *title = title_of(view, panel);
        width = MAX(width, lw_text_width(title));
    }
    return MAX((LINE_WIDTH - LONGEST_LABEL) / (width + 3), 1);
}

void lw_append_grids(GString *out, const lw_results *results)
{
    lw_view view = lw_view_of(results->findings, MOST_ACROSS, MOST_UP, MOST_PANELS);
    if (!lw_view_axis(&view, LW_ACROSS))
        return;
    uint32_t point[LW_MAX_AXES];
    lw_view_move(&view, 0, 0, point);
    g_autofree char *left = label_at(&view, LW_ACROSS, point);
    lw_view_move(&view, view.cells[LW_ACROSS] - 1, 0, point);
    g_autofree char *right = label_at(&view, LW_ACROSS, point);
    bool sampled = lw_view_is_sampled(&view) || view.panel_count < view.all_panels;
    g_string_append_printf(out,
                           "\n%s, from %s on the left to %s  (@ frontier, + holds, . fails, "
                           "? unknown)\n",
                           sampled ? "A sample of the verdicts" : "Verdicts", left, right);

    g_autoptr(lw_table) table = lw_table_new(3);
    uint32_t band = panels_per_band(&view);
    for (uint32_t first = 0; first < view.panel_count; first += band) {
        if (first && view.cells[LW_UP] > 1)
            lw_table_end_row(table);
        add_band(table, &view, first, MIN(first + band, view.panel_count));
    }
    lw_table_append(table, 2, out);
}

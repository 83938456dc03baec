/* Which pictures suit a study, and the parts that they have in common. */
#include "reports/pictures/pictures.h"

#include "reports/pictures/outdated.h"
#include "reports/pictures/render.h"

/* More markers of one kind in a panel are thinned out. */
#define MOST_MARKERS 400
#define MOST_LARGE_MARKERS 25

bool lw_is_numeric(const lw_results *results, size_t requirement)
{
    return results->findings->node_count &&
           results->findings->nodes[0].outcomes[requirement].numeric;
}

uint32_t lw_numeric_count(const lw_results *results)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < results->lattice->requirement_count; i++)
        count += lw_is_numeric(results, i);
    return count;
}

const char *lw_value_label(const lw_results *results, size_t requirement)
{
    if (results->lattice->requirement_count > 1)
        return results->lattice->requirements[requirement];
    const char *text = json_object_size(results->study) ? lw_results_requirement(results, 0) : "";
    return text[0] == 'P' || text[0] == 'S' ? "Probability"
           : text[0] == 'R'                 ? "Expected reward"
                                            : "Value";
}

char *lw_picture_title(const lw_results *results)
{
    GString *title = g_string_new(results->name);
    uint32_t count = results->lattice->requirement_count;
    for (uint32_t i = 0; i < count && json_object_size(results->study); i++)
        g_string_append_printf(title, "%s%s", i ? " and " : ": ",
                               count > 1 ? results->lattice->requirements[i]
                                         : lw_results_requirement(results, i));
    return g_string_free(title, FALSE);
}

lw_figure *lw_picture_start(const char *name, const lw_results *results, const lw_view *view,
                            uint32_t repeats, lw_panel_size size)
{
    g_autofree char *title = lw_picture_title(results);
    g_autoptr(GString) note = g_string_new(NULL);
    if (view->panel_count < view->all_panels)
        g_string_printf(note, "%u of %s slices of the lattice", view->panel_count,
                        lw_format_count(view->all_panels).text);
    if (results->findings->assumed) {
        g_autofree char *assumed = lw_describe_assumed(results->findings->assumed);
        g_string_append_printf(note, "%s%s", note->len ? "; " : "", assumed);
    }
    return lw_figure_new(name, title, note->len ? note->str : NULL, view->panel_count * repeats,
                         size);
}

static bool in_panel(const lw_marker_layers *markers, const uint32_t *point)
{
    return lw_view_same_panel(markers->view, markers->point, point);
}

void lw_draw_computed_markers(const lw_marker_layers *markers)
{
    static const char *const styles[] = {[LW_UNDECIDED] = LW_STYLE_UNDECIDED,
                                         [LW_FAILS] = LW_STYLE_FAILS,
                                         [LW_HOLDS] = LW_STYLE_HOLDS};
    static const char *const keys[] = {[LW_UNDECIDED] = "undecided",
                                       [LW_FAILS] = "computed, fails",
                                       [LW_HOLDS] = "computed, holds"};
    const lw_node *nodes = markers->scenario->nodes;
    size_t counts[LW_HOLDS + 1] = {0};
    for (size_t i = 0; i < markers->scenario->node_count; i++)
        counts[nodes[i].verdict] += in_panel(markers, nodes[i].point);
    for (lw_verdict verdict = LW_UNDECIDED; verdict <= LW_HOLDS; verdict++) {
        size_t stride = counts[verdict] / MOST_MARKERS + 1, seen = 0;
        for (size_t i = 0; i < markers->scenario->node_count; i++)
            if (nodes[i].verdict == verdict && in_panel(markers, nodes[i].point) &&
                seen++ % stride == 0)
                markers->add_marker(markers->picture, nodes[i].point, &nodes[i]);
        lw_figure_end_layer(markers->figure, markers->columns, markers->using, styles[verdict],
                            keys[verdict]);
    }
}

void lw_draw_frontier_markers(const lw_marker_layers *markers)
{
    static const char *const styles[2][2] = {
        {LW_STYLE_FRONTIER, LW_STYLE_PREDICTED},
        {"points pt 7 ps 0.6 lc rgb '#b2182b'", "points pt 12 ps 0.75 lc rgb '#b2182b'"}};
    const lw_frontier_node *frontier = markers->scenario->frontier;
    size_t count = 0;
    for (size_t i = 0; i < markers->scenario->frontier_count; i++)
        count += in_panel(markers, frontier[i].point);
    for (int predicted = 0; predicted <= 1; predicted++) {
        size_t stride = count / MOST_MARKERS + 1, seen = 0;
        for (size_t i = 0; i < markers->scenario->frontier_count; i++)
            if ((frontier[i].basis == LW_BASIS_PREDICTED) == predicted &&
                in_panel(markers, frontier[i].point) && seen++ % stride == 0)
                markers->add_marker(markers->picture, frontier[i].point, frontier[i].node);
        lw_figure_end_layer(markers->figure, markers->columns, markers->using,
                            styles[count > MOST_LARGE_MARKERS][predicted],
                            predicted ? "predicted frontier" : "frontier");
    }
}

bool lw_draw_pictures(const lw_results *results, lw_folder *folder, lw_error *err)
{
    lw_view view = lw_view_of(results->findings, 2, 2, 1);
    bool line = lw_view_axis(&view, LW_ACROSS), plane = lw_view_axis(&view, LW_UP);
    bool numeric = lw_numeric_count(results);
    const struct {
        const char *script;
        bool suits;
        bool (*stage)(const lw_results *results, lw_folder *folder, lw_error *err);
    } pictures[] = {
        {"hasse.dot", line, lw_stage_hasse},
        {"surface.gp", plane && numeric, lw_stage_surface},
        {"curve.gp", line && !plane && numeric, lw_stage_curve},
        {"heatmap.gp", true, lw_stage_heatmap},
        {"belief.gp", plane && results->findings->out_of_budget, lw_stage_belief},
    };
    const char *scripts[G_N_ELEMENTS(pictures)];
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(pictures); i++) {
        if (!pictures[i].suits)
            lw_remove_picture_on_commit(folder, pictures[i].script);
        else if (pictures[i].stage(results, folder, err))
            scripts[count++] = pictures[i].script;
        else
            return false;
    }
    return lw_render(results->context, folder, scripts, count, err) &&
           lw_folder_commit(folder, err);
}

#include "reports/terminal/exhibit.h"

#include "reports/escape.h"
#include "reports/terminal/table.h"

/* The characters of one line. Graphviz refuses very long strings. */
enum { LONGEST_SENTENCE = 10000, LONGEST_LABEL_LINE = 120, MOST_LABEL_LINES = 24 };

char *lw_story_text(const lw_story *story)
{
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < story->passages->len; i++) {
        const lw_paragraph *passage = &g_array_index(story->passages, lw_paragraph, i);
        g_autofree char *text = lw_text_plain_lines(passage->text, -1, LONGEST_SENTENCE);
        g_string_append_printf(out, "%s%s\n", i ? "\n" : "", text);
        g_autoptr(lw_table) table = lw_table_new(2);
        for (guint row = 0; row < passage->rows->len; row++) {
            for (char **cell = passage->rows->pdata[row]; *cell; cell++)
                lw_table_left(table, "%s", *cell);
            lw_table_end_row(table);
        }
        lw_table_append(table, 2, out);
    }
    return g_string_free(out, FALSE);
}

static void append_label(GString *out, const char *label)
{
    g_autofree char *text = lw_text_plain_lines(label, MOST_LABEL_LINES, LONGEST_LABEL_LINE);
    g_string_append(out, "label=");
    lw_append_dot(out, text);
}

static void append_panel(GString *out, const lw_diagram *diagram, guint index)
{
    static const char *const fills[] = {[LW_STYLE_PLAIN] = "white",
                                        [LW_STYLE_GOOD] = "#cfe6f5",
                                        [LW_STYLE_BAD] = "#fbd9bf",
                                        [LW_STYLE_BRANCH] = "black"};
    const lw_diagram_panel *panel = &g_array_index(diagram->panels, lw_diagram_panel, index);
    uint32_t end = index + 1 < diagram->panels->len ? panel[1].first_node : diagram->nodes->len;
    g_string_append_printf(out, "  subgraph cluster_%u {\n    ", index);
    append_label(out, panel->title);
    g_string_append(out, ";\n");
    for (uint32_t i = panel->first_node; i < end; i++) {
        const lw_diagram_node *node = &g_array_index(diagram->nodes, lw_diagram_node, i);
        g_string_append_printf(out, "    n%u [", i);
        append_label(out, node->label);
        g_string_append_printf(out, ", fillcolor=\"%s\"%s%s];\n", fills[node->look],
                               node->look == LW_STYLE_BRANCH ? ", shape=point" : "",
                               node->start ? ", penwidth=2.5" : "");
    }
    g_string_append(out, "  }\n");
}

char *lw_diagram_dot(const lw_diagram *diagram)
{
    GString *out = g_string_new(
        "digraph leeway {\n"
        "  graph [rankdir=LR, fontname=\"DejaVu Sans\", fontsize=12, color=\"#c0c0c0\"];\n"
        "  node [fontname=\"DejaVu Sans\", fontsize=11, shape=box, style=\"rounded,filled\"];\n"
        "  edge [fontname=\"DejaVu Sans\", fontsize=9, color=\"#606060\"];\n");
    /* From left to right, Graphviz stacks the last panel on top. */
    for (guint i = diagram->panels->len; i-- > 0;)
        append_panel(out, diagram, i);
    for (guint i = 0; i < diagram->arrows->len; i++) {
        const lw_diagram_arrow *arrow = &g_array_index(diagram->arrows, lw_diagram_arrow, i);
        g_string_append_printf(out, "  n%u -> n%u [", arrow->from, arrow->to);
        append_label(out, arrow->label);
        g_string_append(out, "];\n");
    }
    return g_string_free(g_string_append(out, "}\n"), FALSE);
}

#include "study/presentation.h"

static GArray *new_array(guint item_size, GDestroyNotify clear)
{
    GArray *array = g_array_new(FALSE, FALSE, item_size);
    g_array_set_clear_func(array, clear);
    return array;
}

static void clear_paragraph(void *item)
{
    lw_paragraph *paragraph = item;
    g_free(paragraph->text);
    g_ptr_array_unref(paragraph->rows);
}

void lw_story_init(lw_story *story)
{
    story->passages = new_array(sizeof(lw_paragraph), clear_paragraph);
}

void lw_story_clear(lw_story *story)
{
    g_array_unref(story->passages);
}

void lw_story_say(lw_story *story, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    lw_paragraph paragraph = {g_strdup_vprintf(format, args),
                              g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev)};
    va_end(args);
    g_array_append_val(story->passages, paragraph);
}

void lw_story_add_row(lw_story *story, const char *const *cells)
{
    lw_paragraph *latest = &g_array_index(story->passages, lw_paragraph, story->passages->len - 1);
    g_ptr_array_add(latest->rows, g_strdupv((char **)cells));
}

static void clear_panel(void *panel)
{
    g_free(((lw_diagram_panel *)panel)->title);
}

static void clear_node(void *node)
{
    g_free(((lw_diagram_node *)node)->label);
}

static void clear_arrow(void *arrow)
{
    g_free(((lw_diagram_arrow *)arrow)->label);
}

void lw_story_add_cells(lw_story *story, const char *const *cells, const bool *shown, size_t count)
{
    g_autofree const char **row = g_new0(const char *, count + 1);
    for (size_t i = 0, kept = 0; i < count; i++)
        if (shown[i])
            row[kept++] = cells[i];
    lw_story_add_row(story, row);
}

void lw_diagram_init(lw_diagram *diagram)
{
    diagram->panels = new_array(sizeof(lw_diagram_panel), clear_panel);
    diagram->nodes = new_array(sizeof(lw_diagram_node), clear_node);
    diagram->arrows = new_array(sizeof(lw_diagram_arrow), clear_arrow);
}

void lw_diagram_clear(lw_diagram *diagram)
{
    g_array_unref(diagram->panels);
    g_array_unref(diagram->nodes);
    g_array_unref(diagram->arrows);
}

uint32_t lw_diagram_add_panel(lw_diagram *diagram, const char *title)
{
    lw_diagram_panel panel = {g_strdup(title), diagram->nodes->len};
    g_array_append_val(diagram->panels, panel);
    return panel.first_node;
}

static bool refuse_size(lw_error *err)
{
    return lw_unsupported(err, LW_NOWHERE,
                          "the drawing would be larger than the limit of %d nodes and %d arrows",
                          LW_MAX_DRAWN_NODES, LW_MAX_DRAWN_ARROWS);
}

bool lw_diagram_add_node(lw_diagram *diagram, const char *label, lw_diagram_style look, bool start,
                         lw_error *err)
{
    if (diagram->nodes->len == LW_MAX_DRAWN_NODES)
        return refuse_size(err);
    lw_diagram_node node = {g_strdup(label), look, start};
    g_array_append_val(diagram->nodes, node);
    return true;
}

bool lw_diagram_add_arrow(lw_diagram *diagram, uint32_t from, uint32_t to, const char *label,
                          lw_error *err)
{
    if (diagram->arrows->len == LW_MAX_DRAWN_ARROWS)
        return refuse_size(err);
    lw_diagram_arrow arrow = {from, to, g_strdup(label)};
    g_array_append_val(diagram->arrows, arrow);
    return true;
}

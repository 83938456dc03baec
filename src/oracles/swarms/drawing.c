#include "oracles/swarms/drawing.h"

#include "base/number.h"

typedef struct {
    const lw_locals *locals;
    const char *const *flag_names;
    uint32_t start_count;
    uint32_t *node_of; /* each local state */
    lw_diagram *diagram;
} drawing;

static bool draw_local(const drawing *in, uint32_t local, lw_error *err)
{
    const lw_role *role = lw_locals_role(in->locals, local);
    const int32_t *values = lw_locals_values(in->locals, local);
    g_autofree char *tuple = lw_layout_describe(role->ranges, values);
    g_autoptr(GString) label = g_string_new_len(tuple + 1, (gssize)strlen(tuple) - 2);
    g_string_replace(label, ", ", "\n", 0);
    bool marked = false;
    for (uint32_t flag = 0; flag < in->locals->options.flag_count; flag++) {
        marked = values[role->model->variable_count + flag];
        if (marked)
            g_string_append_printf(label, "\n(%s)", in->flag_names[flag]);
    }
    bool outside = !in->locals->items[local].expanded;
    if (outside)
        g_string_append(label, "\n(out of range)");
    in->node_of[local] = in->diagram->nodes->len;
    return lw_diagram_add_node(in->diagram, label->str,
                               marked || outside ? LW_STYLE_BAD : LW_STYLE_PLAIN,
                               local < in->start_count, err);
}

static bool draw_move(const drawing *in, uint32_t local, const lw_local_move *move, lw_error *err)
{
    const lw_locals *locals = in->locals;
    if (move->error_number) {
        g_autofree char *label =
            g_strdup_printf("[%s] (error)", locals->swarm->actions[move->action]);
        return lw_diagram_add_arrow(in->diagram, in->node_of[local], in->node_of[local], label,
                                    err);
    }
    for (uint32_t i = 0; i < move->result_count; i++) {
        lw_result result = locals->results[move->first_result + i];
        g_autoptr(GString) label = g_string_new(NULL);
        g_string_printf(label, "[%s]", locals->swarm->actions[move->action]);
        if (!locals->options.nondeterministic && move->result_count > 1)
            g_string_append_printf(
                label, " %s",
                lw_format_rounded(lw_weights_values(locals->weights)[result.weight], 4).text);
        if (!lw_diagram_add_arrow(in->diagram, in->node_of[local], in->node_of[result.target],
                                  label->str, err))
            return false;
    }
    return true;
}

bool lw_draw_locals(lw_locals *locals, const char *const *flag_names, lw_diagram *diagram,
                    lw_error *err)
{
    const lw_swarm *swarm = locals->swarm;
    uint32_t node_of[LW_MAX_DRAWN_NODES];
    drawing in = {locals, flag_names, MAX(locals->count, swarm->type_count + 1), node_of, diagram};
    bool ok = lw_locals_start(locals, LW_MAX_DRAWN_NODES + 1, err);
    if (ok && locals->count > LW_MAX_DRAWN_NODES)
        return lw_unsupported(err, (lw_where){.file = swarm->file},
                              "the modules have more local states than the %d of a drawing",
                              LW_MAX_DRAWN_NODES);
    for (uint32_t role = 0; ok && role <= swarm->type_count; role++) {
        g_autofree char *title = g_strconcat(role < swarm->type_count ? "agent " : "environment ",
                                             swarm->roles[role].syntax->name.text, NULL);
        lw_diagram_add_panel(diagram, title);
        for (uint32_t local = 0; ok && local < locals->count; local++)
            ok = locals->items[local].role != role || draw_local(&in, local, err);
    }
    for (uint32_t local = 0; ok && local < locals->count; local++) {
        const lw_local *item = &locals->items[local];
        for (uint32_t i = 0; ok && item->expanded && i < item->move_count; i++)
            ok = draw_move(&in, local, &locals->moves[item->first_move + i], err);
    }
    return ok;
}

bool lw_draw_modules(const lw_swarm *swarm, lw_diagram *diagram, lw_error *err)
{
    g_autoptr(lw_locals) locals = lw_locals_new(swarm, (lw_locals_options){0});
    return lw_draw_locals(locals, NULL, diagram, err);
}

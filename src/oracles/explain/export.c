/* An optimal controller as a table: in CSV, in JSON or as arrays. */
#include "base/file.h"
#include "controllers/choices.h"
#include "language/scope.h"
#include "oracles/explain/commands.h"
#include "oracles/explain/phrases.h"
#include "oracles/explain/property_set.h"
#include "oracles/explain/stages.h"
#include "oracles/prism/untold.h"
#include "reports/files/folder.h"
#include "reports/json.h"

enum { FLUSH_BYTES = 1 << 20 };

typedef struct {
    const lw_property_set *properties;
    size_t index;
    const lw_export *to;
    lw_controller *data; /* NULL if it goes out as text */
    lw_folder *folder;   /* NULL unless it goes to a file */
    const char *file;
    GString *out;
    const lw_space *space;
    const lw_induced_chain *chain;
    lw_choices *choices;
    int32_t *variables;
    size_t written; /* rows */
} exporter;

static bool flush(exporter *in, lw_error *err)
{
    if (!in->folder)
        in->to->write(in->to->user, in->out->str);
    bool ok = !in->folder || lw_folder_append(in->folder, in->file, in->out, err);
    g_string_truncate(in->out, 0);
    return ok && lw_keep_going(in->space->context, err);
}

/* A column of the controller's own gets a prefix if a variable has its name. */
static void add_column(GPtrArray *columns, const lw_model *model, const char *name)
{
    const lw_symbol *symbol = lw_scope_find(model, name);
    g_ptr_array_add(
        columns,
        g_strconcat(symbol && symbol->kind == LW_SYMBOL_VARIABLE ? "controller." : "", name, NULL));
}

static GPtrArray *list_columns(const exporter *in)
{
    const lw_model *model = in->properties->model;
    GPtrArray *columns = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t i = 0; i < model->variable_count; i++)
        g_ptr_array_add(columns, g_strdup(model->variables[i].name));
    if (in->chain->memory == LW_MEMORY_COUNTER)
        add_column(columns, model, lw_counter_name(in->chain));
    if (in->chain->memory == LW_MEMORY_AUTOMATON) {
        add_column(columns, model, "stage");
        add_column(columns, model, "next_stage");
    }
    for (const char *const *name = (const char *[]){"action", "choice", "commands", "value", NULL};
         *name; name++)
        add_column(columns, model, *name);
    return columns;
}

static void append_member(GString *out, const char *key, json_t *value)
{
    g_string_append_printf(out, "  \"%s\": ", key);
    lw_append_json(out, value, false);
    g_string_append(out, ",\n");
    json_decref(value);
}

static void write_heading(const exporter *in)
{
    g_autoptr(GPtrArray) columns = list_columns(in);
    if (!in->to->json) {
        for (guint i = 0; i < columns->len; i++)
            g_string_append_printf(in->out, "%s%c", (char *)columns->pdata[i],
                                   i + 1 < columns->len ? ',' : '\n');
        return;
    }
    const lw_property *property = &in->properties->items[in->index];
    g_autofree char *point = lw_property_set_worst_point(in->properties, in->index);
    json_t *names = json_array();
    for (guint i = 0; i < columns->len; i++)
        json_array_append_new(names, lw_json_text(columns->pdata[i]));
    g_string_append(in->out, "{\n");
    append_member(in->out, "format", json_integer(1));
    append_member(in->out, "name", lw_json_text(property->name));
    append_member(in->out, "property", lw_json_text(property->text));
    append_member(in->out, "at", lw_json_text(point));
    append_member(in->out, "direction",
                  json_string(in->chain->question->direction == LW_MAXIMIZE ? "max" : "min"));
    append_member(in->out, "columns", names);
    g_string_append(in->out, "  \"rows\": [");
}

static void append_cell(GString *out, const char *text)
{
    g_string_append_c(g_string_append(out, text), ',');
}

/* Actions and modules are identifiers, so no cell needs escaping in either format. */
static void write_row(exporter *in, const lw_staged_decision *row, uint32_t lane)
{
    const lw_chain_state *chain_state = &in->chain->states[row->chain_state];
    const lw_model *model = in->space->model;
    const char *quote = in->to->json ? "\"" : "";
    GString *out = in->out;
    if (in->to->json)
        g_string_append(out, in->written ? ",\n    [" : "\n    [");
    in->written++;
    lw_space_valuation(in->space, NULL, chain_state->state, in->variables);
    for (uint32_t i = 0; i < model->variable_count; i++)
        append_cell(out, lw_format_variable(&model->variables[i], in->variables[i]).text);
    if (in->chain->memory == LW_MEMORY_COUNTER)
        append_cell(out, lw_format(lw_counter_value(in->chain, chain_state)).text);
    if (in->chain->memory == LW_MEMORY_AUTOMATON) {
        append_cell(out, lw_format(row->before).text);
        append_cell(out, lw_format(row->after).text);
    }
    g_string_append(g_string_append(out, quote), lw_action_name(in->space, chain_state->choice));
    append_cell(out, quote);
    append_cell(
        out, lw_format(chain_state->choice - in->space->mdp.first_choice[chain_state->state]).text);
    lw_choices_append(in->choices, lane, chain_state->choice, g_string_append(out, quote));
    append_cell(out, quote);
    g_string_append(out, in->to->json && isinf(chain_state->value)
                             ? "\"inf\""
                             : lw_format(chain_state->value).text);
    g_string_append_c(out, in->to->json ? ']' : '\n');
}

static bool write_rows(exporter *in, const lw_staged_decision *rows, size_t count, lw_error *err)
{
    for (size_t first = 0; first < count; first += LW_CHOICES_BLOCK) {
        uint32_t states[LW_CHOICES_BLOCK], lanes = (uint32_t)MIN(count - first, LW_CHOICES_BLOCK);
        for (uint32_t lane = 0; lane < lanes; lane++)
            states[lane] = in->chain->states[rows[first + lane].chain_state].state;
        if (!lw_choices_load(in->choices, states, lanes, err))
            return false;
        for (uint32_t lane = 0; lane < lanes; lane++)
            write_row(in, &rows[first + lane], lane);
        if (in->out->len >= FLUSH_BYTES && !flush(in, err))
            return false;
    }
    return true;
}

static bool fill_data(lw_controller *data, const lw_space *space, const lw_induced_chain *chain,
                      const lw_staged_decision *rows, size_t count, lw_error *err)
{
    const lw_model *model = space->model;
    bool counts = chain->memory == LW_MEMORY_COUNTER;
    *data = (lw_controller){.row_count = count,
                            .variable_count = model->variable_count,
                            .variables = g_new0(char *, model->variable_count + 1),
                            .actions = g_new0(char *, model->action_count + 1),
                            .counter = counts ? lw_counter_name(chain) : NULL};
    for (uint32_t i = 0; i < model->variable_count; i++)
        data->variables[i] = g_strdup(model->variables[i].name);
    for (uint32_t i = 0; i < model->action_count; i++)
        data->actions[i] = g_strdup(model->actions[i]);
    if (!(data->rows = LW_NEW(space->context, lw_controller_row, count, err)) ||
        !(data->valuations = LW_NEW(space->context, int32_t, count * data->variable_count, err)))
        return false;
    for (size_t i = 0; i < count; i++) {
        const lw_chain_state *at = &chain->states[rows[i].chain_state];
        lw_space_valuation(space, NULL, at->state, data->valuations + i * data->variable_count);
        data->rows[i] =
            (lw_controller_row){.state = at->state,
                                .choice = at->choice - space->mdp.first_choice[at->state],
                                .action = lw_choice_action(space, at->choice),
                                .stage = rows[i].before,
                                .next_stage = rows[i].after,
                                .counter = counts ? lw_counter_value(chain, at) : 0,
                                .value = at->value};
    }
    return true;
}

static bool export_task(void *user, const lw_task *task, const lw_decisions *controller,
                        lw_error *err)
{
    exporter in = *(const exporter *)user;
    const lw_prism_study *prism = in.properties->prism;
    if (prism && lw_needs_witness(prism, (uint32_t)in.index) && !controller)
        return lw_unsupported(err, in.properties->items[in.index].where,
                              "no one controller was found for all values of the 'forall'; for "
                              "that of one value, use --only or mark the axis 'known'");
    in.space = task->eval.space;
    g_autoptr(lw_induced_chain) chain =
        lw_optimal_chain(&task->question, task->starts, controller, LW_NONE, err);
    size_t count;
    LW_AUTO lw_staged_decision *rows = chain ? lw_list_decisions(chain, &count, err) : NULL;
    if (rows && in.data)
        return fill_data(in.data, in.space, chain, rows, count, err);
    g_autoptr(lw_choices) choices = in.choices =
        rows ? lw_choices_new(in.space, task->eval.constants, err) : NULL;
    if (!choices)
        return false;
    g_autofree char *target = in.to->path ? lw_file_target(in.to->path, err) : NULL;
    g_autofree char *parent = target ? g_path_get_dirname(target) : NULL;
    g_autofree char *file = target ? g_path_get_basename(target) : NULL;
    g_autoptr(lw_folder) folder = in.folder =
        parent ? lw_folder_open(task->eval.context, parent, err) : NULL;
    if (in.to->path && !folder)
        return false;
    g_autoptr(GString) out = in.out = g_string_new(NULL);
    g_autofree int32_t *variables = g_new(int32_t, in.space->model->variable_count + 1);
    in.variables = variables;
    in.chain = chain;
    in.file = file;
    write_heading(&in);
    if (!write_rows(&in, rows, count, err))
        return false;
    g_string_append(out, in.to->json ? "\n  ]\n}\n" : "");
    return flush(&in, err) && (!folder || lw_folder_commit(folder, err));
}

static size_t pick_property(const lw_property_set *properties)
{
    size_t picked = 0;
    int best = 0;
    for (size_t i = 0; i < properties->count; i++) {
        const lw_expr *expr = properties->items[i].expr;
        int merit = lw_has_runs(expr) ? 1 + lw_asks_for_best(expr) : 0;
        if (merit > best) {
            best = merit;
            picked = i;
        }
    }
    return picked;
}

bool lw_prism_export(const lw_subject *subject, const lw_export *to, lw_controller *data,
                     lw_error *err)
{
    g_auto(lw_property_set) properties;
    if (!lw_property_set_open(&properties, subject, err) ||
        !lw_property_set_require_any(&properties, err))
        return false;
    if (!lw_has_choices(properties.model))
        return lw_fail(err, (lw_where){.file = properties.model->file},
                       "a %s has no choices, so it has no controller",
                       lw_model_kind_name(properties.model->kind));
    exporter in = {&properties, pick_property(&properties), .to = to, .data = data};
    if (to->requirement && !lw_property_set_find(&properties, to->requirement, &in.index, err))
        return false;
    if (!lw_has_runs(properties.items[in.index].expr))
        return lw_unsupported(err, properties.items[in.index].where,
                              "only a property with P, R, S, E or A outermost has a controller");
    return lw_property_set_visit(&properties, in.index, export_task, &in, err);
}

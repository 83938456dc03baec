/* `check` and `info` for a PRISM model. */
#include "oracle/prism.h"

#include "base/file.h"
#include "check/answer.h"
#include "lang/property.h"
#include "lang/scope.h"

typedef struct {
    lw_model *model;
    GArray *properties;
    lw_constants *constants;
    lw_space *space;
} loaded;

const char *lw_model_kind_name(lw_model_kind kind)
{
    static const char *const names[] = {"dtmc", "ctmc", "mdp", "pta"};
    return names[kind];
}

bool lw_constants_cover(const lw_model *model, const lw_constants *constants, bool *asked,
                        lw_error *err)
{
    if (!lw_constants_cover_model(constants, err))
        return false;
    lw_constants_add_sources(model, asked);
    double value;
    for (uint32_t i = 0; i < model->constant_count; i++)
        if (asked[i] && !model->constants[i].definition &&
            !lw_constants_value(constants, i, model->constants[i].where, &value, err))
            return false;
    return true;
}

static bool read_properties(loaded *in, const lw_query *query, lw_error *err)
{
    const lw_property *listed = NULL;
    size_t count = 0;
    if (query->property_file) {
        g_autofree char *text = lw_file_read(query->property_file, err);
        if (!text ||
            !lw_properties_parse(in->model, query->property_file, text, &listed, &count, err))
            return false;
    }
    if (!query->properties || !*query->properties)
        g_array_append_vals(in->properties, listed, count);
    for (int i = 0; query->properties && query->properties[i]; i++) {
        const lw_property *given =
            lw_property_parse(in->model, query->properties[i], (lw_where){"-p", i + 1, 1}, err);
        if (!given)
            return false;
        g_array_append_vals(in->properties, given, 1);
    }
    return true;
}

static void warn_of_replacement(lw_context *context, const lw_model *model, const char *name)
{
    const lw_constant *constant = &model->constants[lw_scope_find(model, name)->index];
    g_autofree char *old = constant->definition ? lw_expr_text(constant->definition) : NULL;
    if (old)
        lw_warn(context, constant->where, "--const replaces the default %s = %s", name, old);
}

static bool set_constants(lw_context *context, loaded *in, const char *text, lw_error *err)
{
    const lw_setting *settings = NULL;
    size_t count = 0;
    if (text && !lw_settings_parse(lw_model_arena(in->model), text, &settings, &count, err))
        return false;
    in->constants = lw_constants_new(in->model, settings, count, err);
    if (!in->constants)
        return false;
    for (size_t i = 0; i < count; i++)
        warn_of_replacement(context, in->model, settings[i].name);
    g_autofree bool *asked = g_new0(bool, in->model->constant_count);
    for (size_t i = 0; i < in->properties->len; i++)
        lw_expr_mentions(g_array_index(in->properties, lw_property, i).expr, NULL, asked);
    return lw_constants_cover(in->model, in->constants, asked, err);
}

/* Release with unload, even on failure. */
static bool load(lw_context *context, const lw_query *query, const char *text, loaded *in,
                 lw_error *err)
{
    *in = (loaded){.model = lw_model_parse(context, query->model, text, err),
                   .properties = g_array_new(false, false, sizeof(lw_property))};
    return in->model && read_properties(in, query, err) &&
           set_constants(context, in, query->constants, err);
}

static bool build(lw_context *context, loaded *in, lw_error *err)
{
    in->space = lw_space_build(context, in->model, in->constants, NULL, err);
    if (in->space)
        lw_warn_of_deadlocks(in->space);
    return in->space != NULL;
}

static void unload(loaded *in)
{
    if (in->space)
        lw_space_free(in->space);
    lw_constants_free(in->constants);
    g_array_unref(in->properties);
    lw_model_free(in->model);
}

static bool answer_all(const loaded *in, lw_answer_fn *receive, void *user, lw_error *err)
{
    static const lw_answer_kind kinds[] = {[LW_FINDING_TRUTH] = LW_ANSWER_TRUTH,
                                           [LW_FINDING_NUMBER] = LW_ANSWER_NUMBER,
                                           [LW_FINDING_RANGE] = LW_ANSWER_RANGE};
    lw_checker *checker = lw_checker_new(in->space, err);
    bool ok = checker != NULL;
    for (size_t i = 0; ok && i < in->properties->len; i++) {
        const lw_property *property = &g_array_index(in->properties, lw_property, i);
        lw_finding found = {0};
        ok = lw_check_property(checker, in->constants, property->expr, &found, err);
        if (!ok)
            break;
        receive(user, &(lw_answer){.name = property->name,
                                   .property = property->text,
                                   .kind = kinds[found.kind],
                                   .truth = found.truth,
                                   .value = found.value,
                                   .lower = found.lower,
                                   .upper = found.upper,
                                   .least = found.least,
                                   .greatest = found.greatest,
                                   .details = found.printed});
        g_free(found.printed);
    }
    lw_checker_free(checker);
    return ok;
}

static bool check(lw_context *context, const lw_query *query, const char *text,
                  lw_answer_fn *receive, void *user, lw_error *err)
{
    loaded in;
    bool ok = load(context, query, text, &in, err) &&
              (in.properties->len > 0 ||
               lw_fail(err, (lw_where){.file = query->property_file},
                       "there is no property to check; give a file of them, or one with -p")) &&
              build(context, &in, err) && answer_all(&in, receive, user, err);
    unload(&in);
    return ok;
}

/* The value of a constant expression, or "" if it has none. */
static lw_formatted value_text(const loaded *in, const lw_expr *expr)
{
    lw_error ignored;
    double value;
    if (!lw_eval(expr, &(lw_valuation){.constants = in->constants}, &value, &ignored))
        return (lw_formatted){""};
    if (expr->type == LW_TYPE_BOOL)
        return value != 0 ? (lw_formatted){"true"} : (lw_formatted){"false"};
    return lw_format(value);
}

static void list_variables(const loaded *in, lw_model_info *info)
{
    for (uint32_t i = 0; i < in->model->variable_count; i++) {
        const lw_variable *variable = &in->model->variables[i];
        g_autofree char *detail =
            variable->low ? g_strdup_printf("[%s..%s]", value_text(in, variable->low).text,
                                            value_text(in, variable->high).text)
                          : g_strdup(variable->clock ? "clock" : lw_type_name(variable->type));
        lw_model_info_add_item(info, "variables", variable->name, detail);
    }
}

static void list_names(const loaded *in, lw_model_info *info)
{
    const lw_model *model = in->model;
    for (uint32_t i = 0; i < model->constant_count; i++) {
        const char *name = model->constants[i].name;
        lw_model_info_add_item(info, "constants", name,
                               value_text(in, lw_scope_find(model, name)->value).text);
    }
    for (uint32_t i = 0; i < lw_scope_size(model); i++)
        if (lw_scope_symbol(model, i)->kind == LW_SYMBOL_LABEL)
            lw_model_info_add_item(info, "labels", lw_scope_symbol(model, i)->name, "");
    for (uint32_t i = 0; i < model->reward_count; i++) {
        const char *name = model->rewards[i].name;
        lw_model_info_add_item(info, "rewards", name ? name : lw_format(i + 1).text, "");
    }
}

static bool inspect(lw_context *context, const lw_query *query, const char *text,
                    lw_model_info *info, lw_error *err)
{
    loaded in;
    bool ok = load(context, query, text, &in, err) && build(context, &in, err);
    if (ok) {
        info->kind = lw_model_kind_name(in.model->kind);
        lw_model_info_add_count(info, "states", in.space->mdp.state_count);
        lw_model_info_add_count(info, "choices", in.space->mdp.choice_count);
        lw_model_info_add_count(info, "transitions", lw_space_transition_count(in.space));
        lw_model_info_add_count(info, "initial", in.space->initial_count);
        lw_model_info_add_count(info, "deadlocks", in.space->deadlock_count);
        list_variables(&in, info);
        list_names(&in, info);
    }
    unload(&in);
    return ok;
}

const lw_family lw_prism_family = {
    .name = "PRISM model", .open = lw_prism_open, .check = check, .info = inspect};

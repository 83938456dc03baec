#include "oracles/prism/check.h"

#include "language/scope.h"
#include "oracles/prism/loaded.h"

typedef struct {
    lw_loaded in;
    lw_checker *checker;
} checking;

static bool answer_one(void *self, size_t index, lw_answer_fn *receive, void *user, lw_error *err)
{
    const checking *job = self;
    return lw_loaded_answer(&job->in, index, job->checker, receive, user, err);
}

static bool load(lw_context *context, const lw_query *query, const char *text, lw_loaded *in,
                 lw_error *err)
{
    *in = (lw_loaded){0};
    lw_model *model = lw_model_parse(context, query->model, text, err);
    return model && lw_loaded_adopt(context, query, model, in, err);
}

/* Builds no states unless some property needs them. */
static bool prepare(lw_context *context, checking *job, lw_error *err)
{
    for (size_t i = 0; i < job->in.properties->len; i++)
        if (!g_array_index(job->in.properties, lw_property, i).unsupported)
            return lw_loaded_build(context, &job->in, err) &&
                   (job->checker = lw_checker_new(job->in.space, err));
    return true;
}

bool lw_prism_check(lw_context *context, const lw_query *query, const char *text,
                    lw_answer_fn *receive, void *user, lw_error *err)
{
    checking job = {0};
    bool ok = load(context, query, text, &job.in, err) &&
              lw_loaded_has_properties(&job.in, query, err) && prepare(context, &job, err) &&
              lw_loaded_answer_all(&job.in, answer_one, &job, receive, user, err);
    lw_checker_free(job.checker);
    lw_loaded_clear(&job.in);
    return ok;
}

/* The value of a constant expression, or "" if it has none. */
static lw_formatted value_text(const lw_loaded *in, const lw_expr *expr)
{
    lw_error ignored;
    double value;
    if (!lw_eval(expr, &(lw_valuation){.constants = in->constants}, &value, &ignored))
        return (lw_formatted){""};
    return lw_format_typed(expr->type, value);
}

static void list_variables(const lw_loaded *in, lw_model_info *info)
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

static void list_names(const lw_loaded *in, lw_model_info *info)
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

bool lw_prism_inspect(lw_context *context, const lw_query *query, const char *text,
                      lw_model_info *info, lw_error *err)
{
    lw_loaded in;
    bool ok = load(context, query, text, &in, err) && lw_loaded_build(context, &in, err);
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
    lw_loaded_clear(&in);
    return ok;
}

#include "oracle/loaded.h"

#include "base/file.h"
#include "lang/scope.h"

static bool read_properties(lw_loaded *in, const lw_query *query, lw_error *err)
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

static bool set_constants(lw_context *context, lw_loaded *in, const char *text, lw_error *err)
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

bool lw_loaded_read(lw_context *context, const lw_query *query, const char *text, lw_loaded *in,
                    lw_error *err)
{
    *in = (lw_loaded){.model = lw_model_parse(context, query->model, text, err),
                      .properties = g_array_new(false, false, sizeof(lw_property))};
    return in->model && read_properties(in, query, err);
}

bool lw_loaded_open(lw_context *context, const lw_query *query, const char *text, lw_loaded *in,
                    lw_error *err)
{
    return lw_loaded_read(context, query, text, in, err) &&
           set_constants(context, in, query->constants, err);
}

bool lw_loaded_build(lw_context *context, lw_loaded *in, lw_error *err)
{
    in->space = lw_space_build(context, in->model, in->constants, NULL, err);
    if (in->space)
        lw_warn_of_deadlocks(in->space);
    return in->space != NULL;
}

void lw_loaded_clear(lw_loaded *in)
{
    if (in->space)
        lw_space_free(in->space);
    lw_constants_free(in->constants);
    g_array_unref(in->properties);
    lw_model_free(in->model);
}

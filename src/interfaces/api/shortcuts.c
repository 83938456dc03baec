/* The calls that load an instance, ask it one thing, and release it. */
#include "interfaces/api/instance.h"
#include "leeway/explain.h"

static lw_instance *load(lw_context *context, const lw_query *query, lw_error *err)
{
    lw_source source = {.path = query->model,
                        .constants = query->constants,
                        .property_file = query->property_file,
                        .properties = query->properties,
                        .agents = query->agents,
                        .faults = query->faults,
                        .faulty = query->faulty,
                        .controller = query->controller};
    return lw_instance_load(context, &source, err);
}

static char *explain(lw_instance *instance, lw_error *err)
{
    lw_explanation *explanation = instance ? lw_instance_explain(instance, NULL, err) : NULL;
    char *text = explanation ? lw_explanation_text(explanation) : NULL;
    lw_explanation_free(explanation);
    lw_instance_free(instance);
    return text;
}

bool lw_model_check(lw_context *context, const lw_query *query, lw_answer_fn *receive, void *user,
                    lw_error *err)
{
    g_autoptr(lw_instance) model = load(context, query, err);
    return model && lw_instance_check(model, NULL, receive, user, err);
}

bool lw_model_inspect(lw_context *context, const lw_query *query, lw_model_info *info,
                      lw_error *err)
{
    *info = (lw_model_info){0};
    g_autoptr(lw_instance) model = load(context, query, err);
    return model && lw_instance_inspect(model, info, err);
}

char *lw_model_explain(lw_context *context, const lw_query *query, lw_error *err)
{
    return explain(load(context, query, err), err);
}

char *lw_study_explain(lw_study *study, const char *at, lw_error *err)
{
    return explain(lw_study_instance(study, at, err), err);
}

char *lw_model_draw(lw_context *context, const lw_query *query, bool model_only, lw_error *err)
{
    g_autoptr(lw_instance) model = load(context, query, err);
    return model ? lw_instance_draw(model, NULL, model_only, err) : NULL;
}

char *lw_study_draw(lw_study *study, const char *at, bool model_only, lw_error *err)
{
    g_autoptr(lw_instance) node = lw_study_instance(study, at, err);
    return node ? lw_instance_draw(node, NULL, model_only, err) : NULL;
}

bool lw_model_export_controller(lw_context *context, const lw_query *query, const lw_export *to,
                                lw_error *err)
{
    g_autoptr(lw_instance) model = load(context, query, err);
    return model && lw_instance_export_controller(model, NULL, to, err);
}

bool lw_study_export_controller(lw_study *study, const char *at, const lw_export *to, lw_error *err)
{
    g_autoptr(lw_instance) node = lw_study_instance(study, at, err);
    return node && lw_instance_export_controller(node, NULL, to, err);
}

bool lw_model_simulate(lw_context *context, const lw_query *query, const lw_simulation *simulation,
                       lw_simulated_fn *receive, void *user, lw_error *err)
{
    g_autoptr(lw_instance) model = load(context, query, err);
    return model && lw_instance_simulate(model, NULL, simulation, receive, user, err);
}

bool lw_study_simulate(lw_study *study, const char *at, const lw_simulation *simulation,
                       lw_simulated_fn *receive, void *user, lw_error *err)
{
    g_autoptr(lw_instance) node = lw_study_instance(study, at, err);
    return node && lw_instance_simulate(node, NULL, simulation, receive, user, err);
}

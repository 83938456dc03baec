#include "oracles/swarms/view.h"

lw_swarm_view *lw_swarm_view_new(const lw_swarm *swarm, const lw_model *model)
{
    lw_swarm_view *view = g_new(lw_swarm_view, 1);
    *view = (lw_swarm_view){.swarm = swarm,
                            .model = model,
                            .seen = g_new0(bool, model->variable_count + 1),
                            .variables = g_new(lw_swarm_variable, model->variable_count + 1),
                            .highest = g_new0(uint32_t, swarm->type_count)};
    for (uint32_t v = 0; v < model->variable_count; v++) {
        lw_swarm_find_variable(swarm, model->variables[v].name, &view->variables[v]);
        view->seen[v] = view->variables[v].role == swarm->type_count;
    }
    return view;
}

void lw_swarm_view_free(lw_swarm_view *view)
{
    if (!view)
        return;
    g_free(view->seen);
    g_free(view->variables);
    g_free(view->highest);
    g_free(view);
}

bool lw_swarm_view_add(lw_swarm_view *view, const lw_expr *expr, lw_error *err)
{
    lw_expr_mentions(expr, view->seen, NULL);
    for (uint32_t v = 0; v < view->model->variable_count; v++) {
        lw_swarm_variable named = view->variables[v];
        if (!view->seen[v] || named.role == view->swarm->type_count)
            continue;
        if (named.agent >= LW_MAX_AGENT_NUMBER)
            return lw_unsupported(err, view->model->variables[v].where,
                                  "'%s' is past the limit of %d on the number of a named agent",
                                  view->model->variables[v].name, LW_MAX_AGENT_NUMBER);
        view->highest[named.role] = MAX(view->highest[named.role], named.agent + 1);
    }
    return true;
}

bool lw_swarm_view_add_request(lw_swarm_view *view, const lw_request *request, lw_error *err)
{
    for (uint32_t i = 0; i < request->keep_count; i++)
        lw_expr_mentions(request->keeps[i], view->seen, NULL);
    for (uint32_t i = 0; i < request->enforce_count; i++)
        lw_expr_mentions(request->enforces[i], view->seen, NULL);
    lw_expr_mentions(request->start, view->seen, NULL);
    return lw_swarm_view_add(view, request->requirement, err);
}

bool lw_swarm_view_fits(const lw_swarm_view *view, const uint32_t *counts, lw_error *err)
{
    for (uint32_t v = 0; v < view->model->variable_count; v++) {
        lw_swarm_variable named = view->variables[v];
        if (view->seen[v] && named.role < view->swarm->type_count &&
            named.agent >= counts[named.role])
            return lw_fail(err, view->model->variables[v].where,
                           "'%s' is of agent %u of the type '%s', but there %s only %u",
                           view->model->variables[v].name, named.agent + 1,
                           view->swarm->roles[named.role].syntax->name.text,
                           counts[named.role] == 1 ? "is" : "are", counts[named.role]);
    }
    return true;
}

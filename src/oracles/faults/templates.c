#include "oracles/faults/templates.h"

#include "solvers/solve.h"

const char *const lw_fault_flag_names[] = {"faulty", "injected"};

/* The values that a rule may put in place of `correct`, from `first` to `last`. */
typedef struct {
    int64_t first, last;
} value_range;

static value_range only(int64_t value)
{
    return (value_range){value, value};
}

static value_range faulty_values(lw_fault_mode mode, const int32_t *values, int32_t old,
                                 int32_t correct)
{
    switch (mode) {
    case LW_FAULT_STUCK:
        return only(old);
    case LW_FAULT_STUCK_AT:
        return only(old == values[0] ? old : correct);
    case LW_FAULT_UP:
        return only((int64_t)correct + 1);
    case LW_FAULT_DOWN:
        return only((int64_t)correct - 1);
    case LW_FAULT_UPDATE:
        return only(values[0]);
    case LW_FAULT_REPLACE:
        return only(correct == values[0] ? values[1] : correct);
    case LW_FAULT_INVERT:
    case LW_FAULT_RANDOM:
        break;
    }
    return (value_range){INT32_MIN, INT32_MAX};
}

static bool apply_rule(const lw_templates *templates, uint32_t index, const int32_t *from,
                       int32_t *to, lw_error *err)
{
    const lw_fault_rule *rule = &templates->rules->items[index];
    const lw_swarm *swarm = templates->locals->swarm;
    const lw_field *range = &swarm->roles[rule->role].ranges->fields[rule->variable];
    int32_t correct = to[rule->variable];
    value_range all =
        faulty_values(rule->mode, templates->values[index], from[rule->variable], correct);
    for (int64_t value = MAX(all.first, range->low); value <= MIN(all.last, range->high); value++) {
        to[rule->variable] = (int32_t)value;
        if (value != correct &&
            !(lw_keep_going(swarm->context, err) &&
              lw_locals_add_result(templates->locals, rule->role, to, LW_WEIGHT_ONE, err)))
            return false;
    }
    to[rule->variable] = correct;
    return true;
}

static bool inject(void *user, lw_locals *locals, uint32_t role, uint32_t action,
                   const int32_t *from, int32_t *to, lw_error *err)
{
    const lw_templates *templates = user;
    int32_t *flags = to + locals->swarm->roles[role].model->variable_count;
    flags[LW_FLAG_INJECTED] = false;
    if (!lw_locals_add_result(locals, role, to, LW_WEIGHT_ONE, err))
        return false;
    if (!flags[LW_FLAG_FAULTY] && role != locals->swarm->type_count)
        return true;
    flags[LW_FLAG_INJECTED] = !templates->hides_injected;
    for (uint32_t r = 0; r < templates->rules->count; r++) {
        const lw_fault_rule *rule = &templates->rules->items[r];
        if (rule->role == role && (rule->action == action || rule->action == LW_NO_ACTION) &&
            !apply_rule(templates, r, from, to, err))
            return false;
    }
    return true;
}

static bool add_start(lw_templates *templates, uint32_t role, bool faulty, lw_error *err)
{
    const lw_role *template = &templates->locals->swarm->roles[role];
    uint32_t count = template->model->variable_count;
    g_autofree int32_t *values = g_new0(int32_t, count + LW_FAULT_FLAG_COUNT);
    memcpy(values, template->initial, count * sizeof *values);
    values[count + LW_FLAG_FAULTY] = faulty;
    return lw_locals_add(templates->locals, role, values, &templates->starts[role][faulty], err);
}

static bool prepare_rule(lw_templates *templates, uint32_t index, const lw_constants *constants,
                         lw_error *err)
{
    const lw_fault_rule *rule = &templates->rules->items[index];
    for (size_t v = 0; v < G_N_ELEMENTS(rule->values) && rule->values[v]; v++) {
        double value;
        if (!lw_eval(rule->values[v], &(lw_valuation){.constants = constants}, &value, err))
            return false;
        templates->values[index][v] = (int32_t)value;
    }
    return rule->role == templates->locals->swarm->type_count ||
           add_start(templates, rule->role, true, err);
}

lw_templates *lw_templates_new(const lw_swarm *swarm, const lw_fault_rules *rules,
                               const lw_constants *constants, lw_error *err)
{
    g_autoptr(lw_templates) templates = g_new(lw_templates, 1);
    *templates = (lw_templates){
        lw_locals_new(swarm, (lw_locals_options){true, LW_FAULT_FLAG_COUNT, inject, templates}),
        g_malloc_n(swarm->type_count + 1, sizeof *templates->starts), rules,
        .values = g_malloc0_n(rules->count, sizeof *templates->values)};
    for (uint32_t role = 0; role <= swarm->type_count; role++) {
        templates->starts[role][true] = LW_NONE;
        if (!add_start(templates, role, false, err))
            return NULL;
    }
    for (uint32_t r = 0; r < rules->count; r++)
        if (!prepare_rule(templates, r, constants, err))
            return NULL;
    return g_steal_pointer(&templates);
}

void lw_templates_free(lw_templates *templates)
{
    if (!templates)
        return;
    lw_locals_free(templates->locals);
    g_free(templates->starts);
    g_free(templates->values);
    g_free(templates);
}

bool lw_templates_expand(lw_templates *templates, uint64_t count, lw_error *err)
{
    lw_locals *locals = templates->locals;
    while (locals->expanded_count < MIN(count, locals->count))
        if (!lw_locals_expand(locals, locals->expanded_count, err))
            return false;
    return true;
}

bool lw_templates_draw(const lw_swarm *swarm, const lw_fault_rules *rules,
                       const lw_constants *constants, lw_diagram *diagram, lw_error *err)
{
    g_autoptr(lw_templates) templates = lw_templates_new(swarm, rules, constants, err);
    return templates && lw_draw_locals(templates->locals, lw_fault_flag_names, diagram, err);
}

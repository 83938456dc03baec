#include "oracles/faults/rule_sets.h"

#include "language/scope.h"
#include "solvers/solve.h"

static bool read_file(lw_open_study *study, lw_vocabulary *vocabulary, lw_phrase name,
                      lw_fault_rules *rules, lw_error *err)
{
    const char *path, *text = lw_study_file_read(study, name, &path, err);
    return text &&
           lw_fault_rules_parse(vocabulary->swarm, vocabulary->scope, path, text, rules, err);
}

/* To the study's binding a value is a predicate, so its words are declared as true ones. */
static bool read_set(lw_open_study *study, lw_vocabulary *vocabulary, const lw_expr *files,
                     lw_fault_rules *rules, lw_error *err)
{
    if (files->op == LW_OP_AND) {
        for (uint32_t i = 0; i < files->count; i++)
            if (!read_set(study, vocabulary, files->args[i], rules, err))
                return false;
        return true;
    }
    bool none = files->op == LW_OP_NAME && strcmp(files->text, "none") == 0;
    if (!none && files->op != LW_OP_LABEL)
        return lw_fail(err, files->where,
                       "a set of faults is none, or files in quotes with & between them");
    lw_model *scope = vocabulary->scope;
    const lw_expr *truth = lw_literal_new(lw_model_arena(scope), LW_TYPE_BOOL, true, files->where);
    return (none || read_file(study, vocabulary, (lw_phrase){files->where, .text = files->text},
                              rules, err)) &&
           ((none ? lw_scope_find : lw_scope_find_label)(scope, files->text) ||
            lw_declare(scope, none ? LW_SYMBOL_FORMULA : LW_SYMBOL_LABEL, files->text, files->where,
                       truth, err));
}

bool lw_rule_sets_read(lw_open_study *study, lw_vocabulary *vocabulary, lw_rule_sets *sets,
                       lw_error *err)
{
    const lw_study_syntax *syntax = study->syntax;
    lw_arena *arena = lw_model_arena(vocabulary->scope);
    if (!syntax->faults.expr) {
        *sets = (lw_rule_sets){LW_NONE, 1, LW_ARENA_NEW(arena, lw_fault_rules, 1)};
        return !syntax->faults.text ||
               read_file(study, vocabulary, syntax->faults, sets->sets, err);
    }
    uint32_t axis = 0;
    while (axis < syntax->axis_count &&
           strcmp(syntax->axes[axis].name.text, syntax->faults.text) != 0)
        axis++;
    if (axis == syntax->axis_count || syntax->axes[axis].form != LW_FORM_NAMED)
        return lw_fail(err, syntax->faults.where,
                       "give a file in quotes, or an axis whose values name files, as in "
                       "{\"stall\": \"stall.faults\", \"sound\": none}");
    lw_definitions values = syntax->axes[axis].predicates;
    *sets = (lw_rule_sets){axis, values.count, LW_ARENA_NEW(arena, lw_fault_rules, values.count)};
    for (uint32_t i = 0; i < values.count; i++)
        if (!read_set(study, vocabulary, values.items[i].value.expr, &sets->sets[i], err))
            return false;
    return true;
}

static const lw_fault_rules *set_at(const lw_rule_sets *sets, const lw_axis *axis,
                                    uint32_t position)
{
    return &sets->sets[(uint32_t)lw_axis_number(axis, position)];
}

const lw_fault_rules *lw_rule_sets_at(const lw_rule_sets *sets, const lw_lattice *lattice,
                                      const uint32_t *point)
{
    return sets->axis == LW_NONE ? sets->sets
                                 : set_at(sets, &lattice->axes[sets->axis], point[sets->axis]);
}

/* Without a `faulty` statement, each set brings its own ratio. */
static bool allows_more_faults(const lw_study_syntax *syntax, const lw_fault_rules *a,
                               const lw_fault_rules *b)
{
    return lw_fault_rules_include(a, b) &&
           (syntax->faulty.text || b->count == 0 || a->ratio <= MAX(b->ratio, 1));
}

void lw_rule_sets_order(const lw_rule_sets *sets, lw_open_study *study)
{
    lw_axis *axis = &study->lattice->axes[sets->axis];
    g_autofree bool *implies = g_new(bool, (size_t)axis->size * axis->size);
    for (uint32_t a = 0; a < axis->size; a++)
        for (uint32_t b = 0; b < axis->size; b++)
            implies[a * axis->size + b] =
                allows_more_faults(study->syntax, set_at(sets, axis, a), set_at(sets, axis, b));
    lw_axis_order_by_relation(axis, implies);
    lw_axis_set_ground(axis, LW_GROUND_PROVED, "its sets of fault rules are ordered by inclusion");
}

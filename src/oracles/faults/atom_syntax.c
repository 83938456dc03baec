#include "oracles/faults/atom_syntax.h"

#include "language/scope.h"
#include "solvers/solve.h"

/* As the role being counted. */
#define OUTSIDE_COUNT LW_NONE

uint32_t lw_actlk_find_index(const lw_actlk *formula, const char *name)
{
    for (uint32_t t = 0; formula->indexed && t < formula->tracked_count; t++)
        if (strcmp(formula->tracked[t].name, name) == 0)
            return t + 1;
    return 0;
}

bool lw_actlk_track(lw_actlk *formula, lw_tracked agent, lw_where where, lw_error *err)
{
    if (formula->tracked_count == LW_MAX_TRACKED)
        return lw_unsupported(err, where, "a property can name at most %d agents", LW_MAX_TRACKED);
    formula->tracked[formula->tracked_count++] = agent;
    return true;
}

static lw_arena *arena_of(const lw_atom_reader *reader)
{
    return lw_model_arena(reader->vocabulary->scope);
}

static bool some_role_has(const lw_swarm *swarm, const char *name)
{
    uint32_t slot;
    for (uint32_t role = 0; role < swarm->type_count; role++)
        if (lw_role_find_slot(&swarm->roles[role], name, &slot))
            return true;
    return false;
}

/* The first variable of agents in `syntax` that `role` lacks, or NULL. */
static const lw_expr *find_missing_variable(const lw_swarm *swarm, uint32_t role,
                                            const lw_expr *syntax)
{
    uint32_t slot;
    if (syntax->op == LW_OP_NAME && syntax->count == 0)
        return !lw_role_find_slot(&swarm->roles[role], syntax->text, &slot) &&
                       some_role_has(swarm, syntax->text)
                   ? syntax
                   : NULL;
    const lw_expr *found = NULL;
    for (uint32_t i = 0; !found && i < syntax->count; i++)
        found = find_missing_variable(swarm, role, syntax->args[i]);
    return found;
}

static const lw_expr *reject_missing_variable(const lw_atom_reader *reader, uint32_t role,
                                              const char *name, lw_where where)
{
    const lw_role *lacking = &reader->vocabulary->swarm->roles[role];
    lw_fail(reader->err, where, "%s has no variable '%s'", lacking->syntax->name.text, name);
    lw_scope_suggest(lacking->model, name, reader->err);
    return NULL;
}

static const lw_expr *bind_member(const lw_atom_reader *reader, uint32_t role, const lw_expr *name)
{
    lw_meaning meaning = {LW_MEANS_MEMBER, .role = role};
    if (lw_role_find_slot(&reader->vocabulary->swarm->roles[role], name->text, &meaning.slot))
        return lw_vocabulary_leaf(reader->vocabulary, meaning, name, reader->err);
    lw_swarm_variable other;
    if (lw_scope_find(reader->vocabulary->scope, name->text) ||
        lw_swarm_find_variable(reader->vocabulary->swarm, name->text, &other))
        return name;
    reject_missing_variable(reader, role, name->text, name->where);
    lw_error_append(reader->err, " (inside count, variables have their bare names)");
    return NULL;
}

static const lw_expr *bind_name(const lw_atom_reader *reader, const lw_expr *name)
{
    const lw_swarm *swarm = reader->vocabulary->swarm;
    if (lw_scope_find(reader->vocabulary->scope, name->text))
        return name;
    const char *mark = strrchr(name->text, '_');
    g_autofree char *bare = mark ? g_strndup(name->text, (size_t)(mark - name->text)) : NULL;
    uint32_t individual = mark ? lw_actlk_find_index(reader->formula, mark + 1) : 0;
    if (individual) {
        lw_meaning meaning = {LW_MEANS_INDIVIDUAL, individual,
                              .role = reader->formula->tracked[individual - 1].role};
        if (!lw_role_find_slot(&swarm->roles[meaning.role], bare, &meaning.slot))
            return reject_missing_variable(reader, meaning.role, bare, name->where);
        return lw_vocabulary_leaf(reader->vocabulary, meaning, name, reader->err);
    }
    if (some_role_has(swarm, name->text))
        lw_fail(reader->err, name->where,
                "every agent has its own '%s'; write %s_i after 'forall i:MODULE .', or use it "
                "inside count(...)",
                name->text, name->text);
    else if (bare && some_role_has(swarm, bare) && g_ascii_islower(mark[1]))
        lw_fail(reader->err, name->where,
                "'%s' is no index; start the property with 'forall %s:MODULE .'", mark + 1,
                mark + 1);
    else
        return name;
    return NULL;
}

static const lw_expr *bind_count(const lw_atom_reader *reader, const lw_expr *call);

/* `syntax` with checked leaves in place of counts and agents' variables. */
static const lw_expr *bind(const lw_atom_reader *reader, uint32_t role, const lw_expr *syntax)
{
    bool call = syntax->op == LW_OP_NAME && syntax->count;
    if (call && role != OUTSIDE_COUNT) {
        lw_fail(reader->err, syntax->where, "a count can't contain another");
        return NULL;
    }
    if (call)
        return bind_count(reader, syntax);
    if (syntax->op == LW_OP_NAME)
        return role == OUTSIDE_COUNT ? bind_name(reader, syntax)
                                     : bind_member(reader, role, syntax);
    if (syntax->count == 0)
        return syntax;
    g_autofree const lw_expr **args = g_new(const lw_expr *, syntax->count);
    for (uint32_t i = 0; i < syntax->count; i++)
        if (!(args[i] = bind(reader, role, syntax->args[i])))
            return NULL;
    return lw_syntax_new(arena_of(reader), syntax->op, syntax->where, syntax->count, args,
                         reader->err);
}

static bool find_numbered(const lw_atom_reader *reader, lw_meaning meaning, const lw_expr *leaf,
                          uint32_t *individual)
{
    lw_actlk *formula = reader->formula;
    if (formula->indexed)
        return lw_fail(reader->err, formula->where,
                       "a property with forall can't use '%s', which names an agent by its number",
                       leaf->text);
    for (*individual = 1; *individual <= formula->tracked_count; ++*individual)
        if (formula->tracked[*individual - 1].role == meaning.role &&
            formula->tracked[*individual - 1].number == meaning.number)
            return true;
    g_autofree char *name = g_strdup_printf("#%u", meaning.number + 1);
    lw_tracked agent = {lw_arena_text(arena_of(reader), name, strlen(name)), meaning.role,
                        meaning.number};
    return lw_actlk_track(formula, agent, formula->where, reader->err);
}

typedef struct {
    const lw_atom_reader *reader;
    bool in_count;
    lw_where where;
    GHashTable *seen;
    GArray *readings;
} reading_search;

static bool find_readings(const reading_search *in, const lw_expr *expr)
{
    if (expr->op == LW_OP_INITIAL || expr->op == LW_OP_DEADLOCK)
        return lw_unsupported(in->reader->err, expr->where,
                              "the labels \"init\" and \"deadlock\" are not supported for swarms");
    for (uint32_t i = 0; i < expr->count; i++)
        if (expr->args[i]->reads & LW_READS_STATE && !find_readings(in, expr->args[i]))
            return false;
    if (expr->op != LW_OP_VARIABLE || expr->reads & LW_READS_COUNT ||
        !g_hash_table_add(in->seen, GUINT_TO_POINTER(expr->index)))
        return true;
    if (!lw_vocabulary_unambiguous(in->reader->vocabulary, expr, in->reader->err))
        return false;
    lw_meaning meaning = lw_meaning_of(in->reader->vocabulary, expr->index);
    if (in->in_count && meaning.kind != LW_MEANS_MEMBER)
        return lw_fail(in->reader->err, in->where,
                       "a count can only read the agent that it counts, so not '%s'", expr->text);
    lw_variable_site reading = {expr->index, meaning.number, meaning.slot};
    if (meaning.kind == LW_MEANS_NUMBERED &&
        !find_numbered(in->reader, meaning, expr, &reading.individual))
        return false;
    g_array_append_val(in->readings, reading);
    return true;
}

static bool check(const lw_atom_reader *reader, uint32_t role, const lw_expr *syntax, lw_atom *atom)
{
    lw_model *scope = reader->vocabulary->scope;
    bool in_count = role != OUTSIDE_COUNT;
    const lw_expr *bound = bind(reader, role, syntax);
    if (!bound || !lw_scope_resolve(scope, reader->err))
        return false;
    atom->expr = lw_scope_check(scope, bound, LW_STATE_PREDICATE,
                                in_count ? "what is counted" : "a condition", reader->err);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) readings = g_array_new(false, false, sizeof(lw_variable_site));
    if (!atom->expr ||
        !find_readings(&(reading_search){reader, in_count, syntax->where, seen, readings},
                       atom->expr))
        return false;
    atom->reading_count = readings->len;
    atom->readings = lw_arena_array(arena_of(reader), readings);
    return true;
}

/* Without a module, it counts in those that have all of its variables. */
static bool check_conditions(const lw_atom_reader *reader, const lw_expr *call, lw_atom *conditions)
{
    const lw_swarm *swarm = reader->vocabulary->swarm;
    const lw_expr *module = call->args[0], *condition = call->args[call->count - 1];
    if (call->count > 2 || (call->count == 2 && (module->op != LW_OP_NAME || module->count)))
        return lw_fail(reader->err, call->where,
                       "write count(CONDITION) or count(MODULE, CONDITION)");
    uint32_t role;
    if (call->count == 2)
        return lw_swarm_find_role(swarm, (lw_name){.text = module->text, .where = module->where},
                                  false, &role, reader->err) &&
               check(reader, role, condition, &conditions[role]);
    bool any = false;
    for (role = 0; role < swarm->type_count; role++) {
        if (find_missing_variable(swarm, role, condition))
            continue;
        any = true;
        if (!check(reader, role, condition, &conditions[role]))
            return false;
    }
    return any ||
           lw_fail(reader->err, call->where, "no module has all the variables of this count");
}

static const lw_expr *bind_count(const lw_atom_reader *reader, const lw_expr *call)
{
    if (reader->formula->count_count == LW_MAX_COUNTS) {
        lw_unsupported(reader->err, call->where, "a property can have at most %d counts",
                       LW_MAX_COUNTS);
        return NULL;
    }
    lw_atom *conditions =
        LW_ARENA_NEW(arena_of(reader), lw_atom, reader->vocabulary->swarm->type_count);
    if (!check_conditions(reader, call, conditions))
        return NULL;
    lw_meaning meaning = {LW_MEANS_COUNT, .number = reader->formula->count_count++};
    reader->counts[meaning.number] = conditions;
    g_autofree char *text = lw_expr_text(call);
    lw_expr use = {.where = call->where,
                   .text = lw_arena_text(arena_of(reader), text, strlen(text))};
    return lw_vocabulary_leaf(reader->vocabulary, meaning, &use, reader->err);
}

static bool is_linear_step(const lw_expr *expr)
{
    uint32_t counted = 0;
    for (uint32_t i = 0; i < expr->count; i++)
        counted += (expr->args[i]->reads & LW_READS_COUNT) != 0;
    switch (expr->op) {
    case LW_OP_VARIABLE:
    case LW_OP_NEGATE:
    case LW_OP_ADD:
    case LW_OP_SUBTRACT:
        return true;
    case LW_OP_MULTIPLY:
        return counted == 1;
    case LW_OP_DIVIDE:
        return !(expr->args[1]->reads & LW_READS_COUNT);
    case LW_OP_IF:
        return expr->type == LW_TYPE_BOOL || !(expr->args[0]->reads & LW_READS_COUNT);
    default:
        return expr->type == LW_TYPE_BOOL;
    }
}

static bool check_linear(const lw_expr *expr, lw_error *err)
{
    if (!(expr->reads & LW_READS_COUNT))
        return true;
    if (!is_linear_step(expr))
        return lw_fail(err, expr->where,
                       "this is not linear: counts can be added, scaled and compared, as in "
                       "4*count(faulty) <= count(true)");
    for (uint32_t i = 0; i < expr->count; i++)
        if (!check_linear(expr->args[i], err))
            return false;
    return true;
}

bool lw_atom_check(const lw_atom_reader *reader, const lw_expr *syntax, lw_atom *atom)
{
    atom->first_count = reader->formula->count_count;
    if (!check(reader, OUTSIDE_COUNT, syntax, atom))
        return false;
    atom->count_count = reader->formula->count_count - atom->first_count;
    return check_linear(atom->expr, reader->err);
}

#include "oracles/faults/formula.h"

#include "language/property.h"
#include "language/scope.h"
#include "oracles/faults/atom_syntax.h"
#include "solvers/solve.h"

static const char *const functions[] = {"K", "count", NULL};

typedef struct {
    lw_atom_reader atoms;
    lw_arena *arena;
    GArray *nodes;
    lw_error *err;
} compiler;

static bool is_knowledge(const lw_expr *syntax)
{
    return syntax->op == LW_OP_NAME && syntax->count && strcmp(syntax->text, "K") == 0;
}

static bool is_modal(const lw_expr *syntax)
{
    if (syntax->reads & LW_READS_OPERATOR || is_knowledge(syntax))
        return true;
    for (uint32_t i = 0; i < syntax->count; i++)
        if (is_modal(syntax->args[i]))
            return true;
    return false;
}

static uint32_t latest(const compiler *self)
{
    return self->nodes->len - 1;
}

static bool add_node(const compiler *self, lw_actlk_node node)
{
    if (self->nodes->len == LW_MAX_ACTLK_NODES)
        return lw_unsupported(self->err, self->atoms.formula->where,
                              "the property is past the limit of %d operators and conditions",
                              LW_MAX_ACTLK_NODES);
    g_array_append_val(self->nodes, node);
    return true;
}

/* `syntax` is NULL if making it failed. */
static bool compile(const compiler *self, const lw_expr *syntax);

/* Joins the latest node to `right`. */
static bool join(const compiler *self, lw_actlk_op op, const lw_expr *right)
{
    uint32_t left = latest(self);
    return compile(self, right) && add_node(self, (lw_actlk_node){op, left, .right = latest(self)});
}

/* The plain operands make one atom, since an abstraction may decide the whole but no part. */
static bool compile_chain(const compiler *self, const lw_expr *syntax)
{
    g_autoptr(GPtrArray) plain = g_ptr_array_new();
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    for (uint32_t i = 0; i < syntax->count; i++)
        g_ptr_array_add(is_modal(syntax->args[i]) ? parts : plain, (void *)syntax->args[i]);
    if (plain->len)
        g_ptr_array_insert(parts, 0,
                           plain->len == 1
                               ? plain->pdata[0]
                               : lw_syntax_new(self->arena, syntax->op, syntax->where, plain->len,
                                               (const lw_expr **)plain->pdata, self->err));
    bool ok = compile(self, parts->pdata[0]);
    for (guint i = 1; ok && i < parts->len; i++)
        ok = join(self, syntax->op == LW_OP_AND ? LW_ACTLK_AND : LW_ACTLK_OR, parts->pdata[i]);
    return ok;
}

static bool compile_knowledge(const compiler *self, const lw_expr *call)
{
    const lw_expr *index = call->args[0];
    if (call->count != 2 || index->op != LW_OP_NAME || index->count)
        return lw_fail(self->err, call->where, "write K(INDEX, PROPERTY)");
    uint32_t knower = lw_actlk_find_index(self->atoms.formula, index->text);
    if (!knower)
        return lw_fail(self->err, index->where,
                       "'%s' is no index; start the property with 'forall %s:MODULE .'",
                       index->text, index->text);
    return compile(self, call->args[1]) &&
           add_node(self, (lw_actlk_node){LW_ACTLK_KNOWS, knower, .right = latest(self)});
}

static bool compile_path(const compiler *self, const lw_expr *path)
{
    bool until = path->op == LW_OP_EVENTUALLY || path->op == LW_OP_UNTIL;
    if (!until && path->op != LW_OP_ALWAYS && path->op != LW_OP_RELEASE)
        return lw_fail(self->err, path->where,
                       "for a swarm, A [ ... ] takes one of G a, F a, a U b and a R b");
    const lw_details *details = path->details;
    if (details->interval.low || details->interval.high || details->reward_bound_count)
        return lw_fail(self->err, path->where, "for a swarm, the operators under A have no bounds");
    const lw_expr *left = path->count == 2
                              ? path->args[0]
                              : lw_literal_new(self->arena, LW_TYPE_BOOL, until, path->where);
    return compile(self, left) &&
           join(self, until ? LW_ACTLK_UNTIL : LW_ACTLK_RELEASE, path->args[path->count - 1]);
}

static bool reject(const compiler *self, const lw_expr *syntax)
{
    if (syntax->op >= LW_OP_NEXT)
        return lw_fail(self->err, syntax->where,
                       "each temporal operator needs an A of its own, as in A [ G A [ F a ] ]");
    if (syntax->op >= LW_OP_PROBABILITY)
        return lw_fail(self->err, syntax->where,
                       "the logic of faults has A and K, but no E, P, R, S or filter; check "
                       "probabilities on their own");
    return lw_fail(self->err, syntax->where,
                   "A and K can't be negated or compared: they may stand under & and |, and to the "
                   "right of =>");
}

static bool compile(const compiler *self, const lw_expr *syntax)
{
    if (!syntax)
        return false;
    if (!is_modal(syntax)) {
        lw_actlk_node node = {LW_ACTLK_ATOM, .syntax = syntax};
        return lw_atom_check(&self->atoms, syntax, &node.atom) && add_node(self, node);
    }
    if (is_knowledge(syntax))
        return compile_knowledge(self, syntax);
    if (syntax->op == LW_OP_FORALL)
        return compile_path(self, syntax->args[0]);
    if (syntax->op == LW_OP_AND || syntax->op == LW_OP_OR)
        return compile_chain(self, syntax);
    if (syntax->op != LW_OP_IMPLIES || is_modal(syntax->args[0]))
        return reject(self, syntax);
    return compile(self, lw_syntax_new(self->arena, LW_OP_NOT, syntax->where, 1, syntax->args,
                                       self->err)) &&
           join(self, LW_ACTLK_OR, syntax->args[1]);
}

static bool parse_index(lw_parser *parser, lw_actlk *formula)
{
    lw_name index, module;
    lw_tracked agent = {0};
    if (!lw_parse_placed_name(parser, "an index, such as i", &index) ||
        !lw_parser_expect(parser, ":") ||
        !lw_parse_placed_name(parser, "the name of an agent module", &module) ||
        !lw_swarm_find_role(formula->vocabulary->swarm, module, false, &agent.role, parser->err))
        return false;
    if (lw_is_reserved(index.text) || strchr(index.text, '_'))
        return lw_fail(parser->err, index.where,
                       "an index can't be a reserved word, or have a '_'");
    if (lw_actlk_find_index(formula, index.text))
        return lw_fail(parser->err, index.where, "'%s' is already an index", index.text);
    agent.name = index.text;
    for (uint32_t t = 0; t < formula->tracked_count; t++)
        agent.number += formula->tracked[t].role == agent.role;
    return lw_actlk_track(formula, agent, index.where, parser->err);
}

static bool parse_indices(lw_parser *parser, lw_actlk *formula)
{
    formula->indexed = lw_parser_accept(parser, "forall");
    if (!formula->indexed)
        return true;
    do {
        if (!parse_index(parser, formula))
            return false;
    } while (lw_parser_accept(parser, ","));
    return lw_parser_accept(parser, ".") || lw_parser_expected(parser, "',' or '.'");
}

static const uint32_t *find_least(lw_arena *arena, const lw_actlk *formula)
{
    uint32_t type_count = formula->vocabulary->swarm->type_count;
    uint32_t *least = LW_ARENA_NEW(arena, uint32_t, type_count);
    for (uint32_t role = 0; role < type_count; role++)
        least[role] = 1;
    for (const lw_tracked *agent = formula->tracked;
         agent < formula->tracked + formula->tracked_count; agent++)
        least[agent->role] = MAX(least[agent->role], agent->number + 1);
    return least;
}

/* Whether an atom reads a flag. `role` is that of the agents being counted, or LW_NONE. */
static bool reads_flag(const lw_actlk *formula, const lw_atom *atom, uint32_t role,
                       lw_fault_flag flag)
{
    const lw_swarm *swarm = formula->vocabulary->swarm;
    for (uint32_t r = 0; r < atom->reading_count; r++) {
        const lw_variable_site *at = &atom->readings[r];
        uint32_t owner = role != LW_NONE  ? role
                         : at->individual ? formula->tracked[at->individual - 1].role
                                          : swarm->type_count;
        if (at->slot == swarm->roles[owner].model->variable_count + flag)
            return true;
    }
    return false;
}

static bool counts_flag(const lw_actlk *formula, lw_fault_flag flag)
{
    for (uint32_t c = 0; c < formula->count_count; c++)
        for (uint32_t role = 0; role < formula->vocabulary->swarm->type_count; role++)
            if (reads_flag(formula, &formula->counts[c][role], role, flag))
                return true;
    return false;
}

bool lw_actlk_coarsen(const lw_actlk *formula, lw_templates *templates)
{
    templates->faulty_crowd = !counts_flag(formula, LW_FLAG_FAULTY);
    templates->hides_injected = !counts_flag(formula, LW_FLAG_INJECTED);
    for (uint32_t n = 0; n < formula->node_count; n++)
        templates->hides_injected &=
            !reads_flag(formula, &formula->nodes[n].atom, LW_NONE, LW_FLAG_INJECTED);
    return templates->rules->count && (templates->faulty_crowd || templates->hides_injected);
}

const lw_actlk *lw_actlk_parse(lw_vocabulary *vocabulary, lw_parser *parser)
{
    lw_token first = parser->token;
    lw_actlk *formula = LW_ARENA_NEW(parser->arena, lw_actlk, 1);
    const lw_atom **counts = LW_ARENA_NEW(parser->arena, const lw_atom *, LW_MAX_COUNTS);
    *formula = (lw_actlk){vocabulary, .where = first.where, .counts = counts};
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(lw_actlk_node));
    compiler self = {{vocabulary, formula, counts, parser->err}, parser->arena, nodes, parser->err};
    parser->functions = functions;
    bool ok = parse_indices(parser, formula) && compile(&self, lw_parse_expr(parser));
    parser->functions = NULL;
    if (!ok)
        return NULL;
    formula->text = lw_parser_text_since(parser, first);
    formula->least = find_least(parser->arena, formula);
    formula->node_count = nodes->len;
    formula->nodes = lw_arena_array(parser->arena, nodes);
    return formula;
}

const lw_actlk *lw_actlk_read(lw_vocabulary *vocabulary, const char *text, lw_where start,
                              lw_error *err)
{
    lw_parser parser = lw_parser_start(lw_model_arena(vocabulary->scope), text, start, err);
    const lw_actlk *formula = lw_actlk_parse(vocabulary, &parser);
    lw_parser_accept(&parser, ";");
    if (!formula || parser.token.kind == LW_TOKEN_END)
        return formula;
    lw_parser_expected(&parser, "the end of the property");
    return NULL;
}

#include "oracles/games/formula.h"
#include "base/stack.h"

typedef struct {
    lw_arena *arena;
    const lw_game *game;
    lw_source_text source;
    lw_slice rest;        /* starts at the next token */
    const char *last_end; /* of the latest token */
    GArray *nodes, *bounds;
    int depth;
    lw_error *err;
} parser;

/* What stands after a coalition: a temporal operator, or so far only a state formula, `left`. */
typedef struct {
    bool complete;
    lw_atl_op op;
    uint32_t left, right;
} path;

static const char *keep(const parser *in, lw_slice text)
{
    return lw_arena_text(in->arena, text.at, lw_slice_length(text));
}

static lw_where here(parser *in)
{
    return lw_source_text_where(&in->source, in->rest.at);
}

/* Ends the present token at `end`, and skips the blanks and comments after it. */
static void advance(parser *in, const char *end)
{
    in->rest.at = in->last_end = end;
    while (lw_slice_take(&in->rest, "#") || lw_slice_take(&in->rest, "//"))
        in->rest.at += strcspn(in->rest.at, "\r\n");
}

static lw_slice next_word(const parser *in)
{
    const char *end = in->rest.at;
    while (g_ascii_isalnum(*end) || *end == '_')
        end++;
    return (lw_slice){in->rest.at, end};
}

static bool take(parser *in, const char *token)
{
    lw_slice rest = in->rest;
    if (g_ascii_isalpha(*token) ? !lw_slice_is(next_word(in), token) : !lw_slice_take(&rest, token))
        return false;
    advance(in, in->rest.at + strlen(token));
    return true;
}

static bool expected(parser *in, const char *what)
{
    if (lw_slice_is_empty(in->rest))
        return lw_fail(in->err, lw_source_text_where(&in->source, in->last_end),
                       "expected %s at the end of the formula", what);
    lw_slice found = {in->rest.at, in->rest.at + strcspn(in->rest.at, "\r\n")};
    return lw_fail(in->err, here(in), "expected %s before '%.*s'", what, LW_SLICE_ARGS(found));
}

static bool descend(parser *in)
{
    lw_note_depth(in->game->context, (uint32_t)in->depth);
    return ++in->depth <= LW_MAX_ATL_DEPTH ||
           lw_unsupported(in->err, here(in), "the formula is nested deeper than the limit of %d",
                          LW_MAX_ATL_DEPTH);
}

static uint32_t add_node(parser *in, lw_atl_op op, uint32_t left, uint32_t right)
{
    lw_atl_node node = {op, left, right, .first_bound = LW_NONE};
    g_array_append_val(in->nodes, node);
    return in->nodes->len - 1;
}

static lw_atl_node *node_at(parser *in, uint32_t index)
{
    return &g_array_index(in->nodes, lw_atl_node, index);
}

static bool parse_agent(parser *in, uint64_t *coalition)
{
    const lw_game *game = in->game;
    lw_slice word = next_word(in);
    uint64_t agent;
    if (*word.at == '<')
        return lw_fail(in->err, here(in), "a coalition has single brackets, as in <1> or <1,2>");
    if (lw_slice_is_empty(word))
        return expected(in, "an agent, as in <1> or <1,2>,");
    if (g_ascii_isdigit(*word.at)) {
        if (!lw_slice_amount(&in->source, word, "an agent", &agent, in->err) || agent == 0 ||
            agent > game->agent_count)
            return lw_fail(in->err, here(in), "there is no agent %.*s: the agents are 1 to %u",
                           LW_SLICE_ARGS(word), game->agent_count);
        agent--;
    } else {
        agent = lw_game_look_up(&game->agents, "agent", &in->source, word, in->err);
        if (agent == LW_NONE)
            return false;
    }
    *coalition |= (uint64_t)1 << agent;
    advance(in, word.end);
    return true;
}

/* A bound runs to the next ',' or '>' outside parentheses. */
static bool parse_bound(parser *in)
{
    lw_slice text = {in->rest.at, in->rest.at};
    for (int open = 0; *text.end && *text.end != ';' && (open || !strchr(",>", *text.end));
         text.end++)
        open += (*text.end == '(') - (*text.end == ')');
    while (text.end > text.at && lw_is_blank(text.end[-1]))
        text.end--;
    if (lw_slice_is_empty(text))
        return expected(in, "a bound");
    lw_atl_bound bound = {
        .text = keep(in, text),
        .where = here(in),
        .literal = strspn(text.at, "0123456789") == lw_slice_length(text),
        .unknown = LW_NONE,
    };
    if (bound.literal && !lw_slice_amount(&in->source, text, "a bound", &bound.value, in->err))
        return false;
    g_array_append_val(in->bounds, bound);
    advance(in, text.end);
    return true;
}

static bool parse_budget(parser *in)
{
    uint32_t resource_count = in->game->resource_count;
    uint32_t first = in->bounds->len;
    lw_where where = here(in);
    take(in, "<");
    do {
        if (!parse_bound(in))
            return false;
    } while (take(in, ","));
    if (!take(in, ">"))
        return expected(in, "'>' after the bounds");
    if (!resource_count)
        return lw_fail(in->err, where, "the game has no costs, so a formula can have no bounds");
    return in->bounds->len - first == resource_count ||
           lw_fail(in->err, where, "expected one bound for each of %u resources, but found %u",
                   resource_count, in->bounds->len - first);
}

/* These return a node, or LW_NONE on failure. `first` is the leftmost operand if it is already
 * parsed, and otherwise LW_NONE. */
static uint32_t parse_unary(parser *in);
static uint32_t parse_implication(parser *in, uint32_t first);

static bool take_temporal(parser *in, path *result)
{
    if (take(in, "X") || take(in, "next"))
        *result = (path){true, LW_ATL_NEXT, .left = LW_NONE};
    else if (take(in, "G") || take(in, "always") || take(in, "globally"))
        *result = (path){true, LW_ATL_ALWAYS, .left = LW_NONE};
    else if (take(in, "F") || take(in, "eventually"))
        *result = (path){true, LW_ATL_UNTIL, .left = add_node(in, LW_ATL_TRUE, LW_NONE, LW_NONE)};
    else
        return false;
    return true;
}

/* A parenthesis after a coalition may enclose the whole of `p U q`, or only begin `p`. */
static bool parse_path(parser *in, bool enclosed, path *result)
{
    if (take_temporal(in, result))
        return (result->right = parse_unary(in)) != LW_NONE;
    *result = (path){.op = LW_ATL_UNTIL, .left = LW_NONE};
    if (take(in, "(")) {
        if (!descend(in) || !parse_path(in, true, result) ||
            !(take(in, ")") || expected(in, "')'")))
            return false;
        in->depth--;
        if (result->complete)
            return true;
    }
    result->left = parse_implication(in, result->left);
    if (result->left == LW_NONE)
        return false;
    result->complete = take(in, "U") || take(in, "until");
    if (result->complete)
        result->right = enclosed ? parse_implication(in, LW_NONE) : parse_unary(in);
    return result->right != LW_NONE;
}

static uint32_t parse_strategic(parser *in, const char *start)
{
    uint64_t coalition = 0;
    do {
        if (!parse_agent(in, &coalition))
            return LW_NONE;
    } while (take(in, ","));
    /* After a blank, a bracket is the coalition of an operand. */
    bool bounded = g_str_has_prefix(in->rest.at, "><");
    uint32_t first_bound = bounded ? in->bounds->len : LW_NONE;
    path body;
    if (!(take(in, ">") || expected(in, "'>' after the coalition")) ||
        (bounded && !parse_budget(in)) || !parse_path(in, false, &body) ||
        !(body.complete || expected(in, "U (a coalition goes with X p, F p, G p or p U q)")))
        return LW_NONE;

    uint32_t index = add_node(in, body.op, body.left, body.right);
    lw_atl_node *node = node_at(in, index);
    node->coalition = coalition;
    node->first_bound = first_bound;
    node->text = (lw_slice){start, in->last_end};
    for (uint32_t i = 0; bounded && i < in->game->resource_count; i++)
        g_array_index(in->bounds, lw_atl_bound, first_bound + i).node = index;
    return index;
}

/* Quotes let a proposition have the name of a keyword. */
static uint32_t parse_proposition(parser *in)
{
    lw_slice before = in->rest;
    path unused;
    if (take_temporal(in, &unused)) {
        in->rest = before;
        lw_fail(in->err, here(in), "'%.*s' needs a coalition before it, such as <1>",
                LW_SLICE_ARGS(next_word(in)));
        return LW_NONE;
    }
    bool quoted = take(in, "\"");
    lw_slice name = next_word(in);
    if (!lw_slice_is_identifier(name)) {
        expected(in, "a proposition, '(', '!' or a coalition");
        return LW_NONE;
    }
    uint32_t proposition =
        lw_game_look_up(&in->game->propositions, "proposition", &in->source, name, in->err);
    if (proposition == LW_NONE) {
        if (strchr("XFG", *name.at) && lw_catalog_find(&in->game->propositions, name.at + 1,
                                                       lw_slice_length(name) - 1) != LW_NONE)
            lw_error_append(in->err, " (the operator %c needs a blank after it)", *name.at);
        else if (lw_slice_is(name, "P") || lw_slice_is(name, "Pmax") || lw_slice_is(name, "Pmin"))
            lw_error_append(in->err, " (a game has no probabilities; ask as in <1>F goal)");
        return LW_NONE;
    }
    advance(in, name.end);
    if (quoted && !take(in, "\"") && !expected(in, "the closing quote"))
        return LW_NONE;
    uint32_t index = add_node(in, LW_ATL_PROPOSITION, LW_NONE, LW_NONE);
    node_at(in, index)->proposition = proposition;
    return index;
}

static uint32_t parse_operand(parser *in)
{
    const char *start = in->rest.at;
    if (take(in, "!") || take(in, "not")) {
        uint32_t operand = parse_unary(in);
        return operand == LW_NONE ? LW_NONE : add_node(in, LW_ATL_NOT, LW_NONE, operand);
    }
    if (take(in, "(")) {
        uint32_t inner = parse_implication(in, LW_NONE);
        return inner != LW_NONE && (take(in, ")") || expected(in, "')'")) ? inner : LW_NONE;
    }
    if (take(in, "<"))
        return parse_strategic(in, start);
    if (take(in, "true"))
        return add_node(in, LW_ATL_TRUE, LW_NONE, LW_NONE);
    if (take(in, "false"))
        return add_node(in, LW_ATL_FALSE, LW_NONE, LW_NONE);
    return parse_proposition(in);
}

static uint32_t parse_unary(parser *in)
{
    uint32_t node = descend(in) ? parse_operand(in) : LW_NONE;
    in->depth--;
    return node;
}

static uint32_t combine(parser *in, lw_atl_op op, uint32_t left, uint32_t right)
{
    return right == LW_NONE ? LW_NONE : add_node(in, op, left, right);
}

static uint32_t parse_conjunction(parser *in, uint32_t first)
{
    uint32_t left = first == LW_NONE ? parse_unary(in) : first;
    while (left != LW_NONE && (take(in, "&&") || take(in, "&") || take(in, "and")))
        left = combine(in, LW_ATL_AND, left, parse_unary(in));
    return left;
}

static uint32_t parse_implication(parser *in, uint32_t first)
{
    uint32_t left = parse_conjunction(in, first);
    while (left != LW_NONE && (take(in, "||") || take(in, "|") || take(in, "or")))
        left = combine(in, LW_ATL_OR, left, parse_conjunction(in, LW_NONE));
    if (left == LW_NONE || !(take(in, "->") || take(in, "=>") || take(in, "implies")))
        return left;
    uint32_t right = descend(in) ? parse_implication(in, LW_NONE) : LW_NONE;
    in->depth--;
    return combine(in, LW_ATL_IMPLIES, left, right);
}

static void mark_operands(lw_atl *formula)
{
    formula->nodes[formula->node_count - 1].outer = true;
    for (uint32_t i = formula->node_count; i-- > 0;) {
        const lw_atl_node *node = &formula->nodes[i];
        bool outer = node->outer && !lw_atl_is_strategic(node);
        if (node->left != LW_NONE) {
            formula->nodes[node->left].outer = outer;
            formula->nodes[node->left].negated = node->negated != (node->op == LW_ATL_IMPLIES);
        }
        if (node->right != LW_NONE) {
            formula->nodes[node->right].outer = outer;
            formula->nodes[node->right].negated = node->negated != (node->op == LW_ATL_NOT);
        }
    }
}

static lw_slice take_label(parser *in)
{
    lw_slice before = in->rest;
    lw_slice label = next_word(in);
    advance(in, label.end);
    if (!lw_slice_is_empty(label) && take(in, ":"))
        return label;
    in->rest = before;
    return (lw_slice){0};
}

static bool parse_formula(parser *in, GPtrArray *list)
{
    g_array_set_size(in->nodes, 0);
    g_array_set_size(in->bounds, 0);
    lw_slice label = take_label(in);
    const char *start = in->rest.at;
    lw_where where = here(in);
    if (parse_implication(in, LW_NONE) == LW_NONE)
        return false;
    g_autofree char *line = lw_slice_on_one_line((lw_slice){start, in->last_end});
    lw_atl *formula = LW_ARENA_NEW(in->arena, lw_atl, 1);
    *formula = (lw_atl){.label = label.at ? keep(in, label) : NULL,
                        .text = keep(in, lw_slice_of(line)),
                        .where = where,
                        .node_count = in->nodes->len,
                        .bound_count = in->bounds->len,
                        .nodes = lw_arena_array(in->arena, in->nodes),
                        .bounds = lw_arena_array(in->arena, in->bounds),
                        .amounts = LW_ARENA_NEW(in->arena, uint64_t, in->bounds->len),
                        .unknowns = LW_ARENA_NEW(in->arena, const char *, in->bounds->len)};
    mark_operands(formula);
    g_ptr_array_add(list, formula);
    return lw_slice_is_empty(in->rest) || take(in, ";") || expected(in, "an operator or ';'");
}

bool lw_atl_parse(lw_arena *arena, const lw_game *game, const char *text, lw_where start,
                  GPtrArray *list, lw_error *err)
{
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(lw_atl_node));
    g_autoptr(GArray) bounds = g_array_new(FALSE, FALSE, sizeof(lw_atl_bound));
    text = lw_arena_text(arena, text, strlen(text));
    parser in = {
        arena, game, lw_source_text_at(text, start), lw_slice_of(text), text, nodes, bounds,
        0,     err};
    if (!lw_check_characters(&in.source, true, err))
        return false;
    advance(&in, text);
    do {
        if (!parse_formula(&in, list))
            return false;
    } while (!lw_slice_is_empty(in.rest));
    return true;
}

lw_atl *lw_atl_parse_one(lw_arena *arena, const lw_game *game, const char *text, lw_where start,
                         lw_error *err)
{
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    if (!lw_atl_parse(arena, game, text, start, list, err))
        return NULL;
    if (list->len == 1)
        return list->pdata[0];
    lw_fail(err, ((const lw_atl *)list->pdata[1])->where, "expected only one formula");
    return NULL;
}

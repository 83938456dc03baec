/* Reads games that have one move per line:
 *
 *   game
 *   agents rover, mechanic
 *   resources time, energy
 *   states yard, base
 *   start yard
 *   label ready: base
 *   yard -> base: ask, check; mechanic pays 5, 3
 *   base -> base: *
 *   goal <rover,mechanic><time,energy>F ready
 */
#include "oracles/games/formats/formats.h"

enum { NO_MOVE, NAMED_MOVES, ANY_MOVE };

typedef struct {
    lw_game *game;
    lw_source_text source;
    lw_slice line;         /* what is left of it */
    uint32_t *declared_at; /* of each state, as an offset into the text */
    uint8_t *moves;        /* of each state: which kind it has */
    bool priced;           /* a cost has been read, which has settled `per_agent` */
    uint64_t *amounts;
    lw_error *err;
} reader;

static lw_where place(reader *in, const char *at)
{
    return lw_source_text_where(&in->source, at);
}

static bool ends_name(const char *at)
{
    static const bool stops[256] = {
        ['\0'] = true, [' '] = true, ['\t'] = true, ['\n'] = true, ['\v'] = true, ['\f'] = true,
        ['\r'] = true, [','] = true, [':'] = true,  [';'] = true,  ['#'] = true,  ['"'] = true,
    };
    return stops[(unsigned char)*at] || (at[0] == '-' && at[1] == '>') ||
           (at[0] == '/' && at[1] == '/');
}

static lw_slice take_bare_word(lw_slice *line)
{
    lw_slice_skip_blanks(line);
    const char *start = line->at;
    const char *at = start;
    while (!ends_name(at))
        at++;
    line->at = at;
    return (lw_slice){start, at};
}

bool lw_game_name_is_bare(const char *name)
{
    lw_slice rest = lw_slice_of(name);
    return *name && lw_slice_length(take_bare_word(&rest)) == strlen(name);
}

static bool at_line_end(lw_slice line)
{
    return lw_slice_take(&line, "#") || lw_slice_take(&line, "//") || lw_slice_is_empty(line);
}

/* Stray characters in and before the first line do not hide the format, so the reader names them.
 */
bool lw_game_is_lines(const char *text)
{
    for (;;) {
        lw_slice line = lw_slice_first_line(text);
        if (lw_slice_is_empty(line))
            return false;
        g_autofree char *skeleton =
            lw_skeleton((lw_slice){line.at, line.at + lw_slice_shown(line)});
        lw_slice rest = lw_slice_of(skeleton);
        if (!at_line_end(rest))
            return lw_slice_take(&rest, "game") && at_line_end(rest);
        text = line.end;
    }
}

static bool expected(reader *in, const char *what)
{
    lw_slice_skip_blanks(&in->line);
    lw_where where = place(in, in->line.at);
    if (at_line_end(in->line))
        return lw_fail(in->err, where, "expected %s at the end of the line", what);
    return lw_fail(in->err, where, "expected %s before '%.*s'", what, LW_SLICE_ARGS(in->line));
}

static bool take_name(reader *in, const char *what, lw_slice *name)
{
    if (lw_slice_take(&in->line, "\"")) {
        *name = (lw_slice){in->line.at, memchr(in->line.at, '"', lw_slice_length(in->line))};
        if (!name->end)
            return lw_fail(in->err, place(in, name->at - 1), "the closing quote is missing");
        in->line.at = name->end + 1;
    } else {
        *name = take_bare_word(&in->line);
    }
    return !lw_slice_is_empty(*name) || expected(in, what);
}

static bool take_state(reader *in, uint32_t *state)
{
    lw_slice name;
    if (!take_name(in, "a state", &name))
        return false;
    *state = lw_game_look_up(&in->game->states, "state", &in->source, name, in->err);
    return *state != LW_NONE;
}

/* Formulas refer to these names. */
static bool take_identifier(reader *in, const char *what, lw_slice *name)
{
    return take_name(in, "a name", name) &&
           (lw_slice_is_identifier(*name) ||
            lw_fail(in->err, place(in, name->at),
                    "the %s '%.*s' must be a letter followed by letters, digits or '_'", what,
                    LW_SLICE_ARGS(*name)));
}

static bool read_list(reader *in, lw_slice keyword, lw_catalog *names, const char *what,
                      uint32_t most)
{
    if (names->count || in->game->edge_count)
        return lw_fail(in->err, place(in, keyword.at), "'%.*s' comes once, before the moves",
                       LW_SLICE_ARGS(keyword));
    do {
        lw_slice name;
        if (!take_identifier(in, what, &name) ||
            !lw_game_declare(in->game, names, what, &in->source, name, in->err))
            return false;
        if (names->count > most)
            return lw_unsupported(in->err, place(in, name.at), "the limit is %u %ss", most, what);
    } while (lw_slice_take(&in->line, ","));
    in->game->agent_count = in->game->agents.count;
    in->game->resource_count = in->game->resources.count;
    return true;
}

static bool read_states(reader *in)
{
    lw_game *game = in->game;
    do {
        lw_slice name;
        if (!take_name(in, "a state", &name) ||
            !lw_game_declare(game, &game->states, "state", &in->source, name, in->err) ||
            !LW_RESERVE(game->context, in->declared_at, game->states.count, in->err) ||
            !LW_RESERVE(game->context, in->moves, game->states.count, in->err))
            return false;
        in->declared_at[game->states.count - 1] = (uint32_t)(name.at - in->source.text);
    } while (lw_slice_take(&in->line, ","));
    return true;
}

static bool read_label(reader *in)
{
    lw_game *game = in->game;
    lw_slice name;
    if (!take_identifier(in, "label", &name))
        return false;
    if (!lw_slice_take(&in->line, ":"))
        return expected(in, "':'");
    lw_state_label labelling = {.proposition =
                                    lw_game_add_proposition(game, &in->source, name, in->err)};
    if (labelling.proposition == LW_NONE)
        return false;
    if (at_line_end(in->line))
        return true;
    do {
        if (!take_state(in, &labelling.state) || !lw_game_add_label(game, labelling, in->err))
            return false;
    } while (lw_slice_take(&in->line, ","));
    return true;
}

static bool read_goal(reader *in)
{
    if (at_line_end(in->line))
        return expected(in, "a formula");
    lw_slice_skip_blanks(&in->line);
    lw_game_goal goal = {g_strndup(in->line.at, lw_slice_length(in->line)), place(in, in->line.at)};
    g_array_append_val(in->game->goals, goal);
    in->line.at = in->line.end;
    return true;
}

static bool read_joint(reader *in, uint32_t *joint)
{
    uint32_t agent_count = in->game->agent_count;
    lw_slice names[LW_MAX_AGENTS];
    uint32_t count = 0;
    lw_slice_skip_blanks(&in->line);
    const char *start = in->line.at;
    do {
        lw_slice name;
        if (!take_name(in, "an action", &name))
            return false;
        if (count < agent_count)
            names[count] = name;
        count++;
    } while (lw_slice_take(&in->line, ","));

    *joint = LW_ANY_JOINT;
    if (count == 1 && lw_slice_is(names[0], "*"))
        return true;
    if (count != agent_count)
        return lw_fail(in->err, place(in, start),
                       "a move needs one action for each of %u agents, but this has %u",
                       agent_count, count);
    *joint = lw_game_add_joint(in->game, &in->source, names, in->err);
    return *joint != LW_NONE;
}

static bool read_amounts(reader *in, uint64_t *amounts)
{
    uint32_t count = 0;
    lw_slice_skip_blanks(&in->line);
    const char *start = in->line.at;
    do {
        uint64_t amount;
        if (!lw_slice_amount(&in->source, take_bare_word(&in->line), "a cost", &amount, in->err))
            return false;
        if (count < in->game->resource_count)
            amounts[count] = amount;
        count++;
    } while (lw_slice_take(&in->line, ","));
    return count == in->game->resource_count ||
           lw_fail(in->err, place(in, start),
                   "a cost needs one amount for each of %u resources, but this has %u",
                   in->game->resource_count, count);
}

/* "costs 5, 3" or "mechanic pays 5, 3". `paid` has a bit for each payer of this move so far. */
static bool read_payment(reader *in, uint64_t *paid)
{
    lw_game *game = in->game;
    lw_slice first = take_bare_word(&in->line);
    lw_slice after = in->line;
    bool per_agent = lw_slice_is(take_bare_word(&after), "pays");
    uint32_t payer = 0;
    if (per_agent) {
        in->line = after;
        payer = lw_game_look_up(&game->agents, "agent", &in->source, first, in->err);
        if (payer == LW_NONE)
            return false;
    } else if (!lw_slice_is(first, "costs")) {
        in->line.at = first.at;
        return expected(in, "'costs' or 'AGENT pays'");
    }
    if (!game->resource_count)
        return lw_fail(in->err, place(in, first.at), "a cost needs a 'resources' line before it");
    if (in->priced && per_agent != game->per_agent)
        return lw_fail(in->err, place(in, first.at),
                       "a game uses either 'costs' or 'AGENT pays', not both");
    if (*paid >> payer & 1)
        return lw_fail(in->err, place(in, first.at), "this cost is given twice");
    in->priced = true;
    game->per_agent = per_agent;
    if (!*paid) {
        size_t count = (size_t)lw_game_payers(game) * game->resource_count;
        if (!LW_RESERVE(game->context, in->amounts, count, in->err))
            return false;
        memset(in->amounts, 0, count * sizeof *in->amounts);
    }
    *paid |= (uint64_t)1 << payer;
    return read_amounts(in, &in->amounts[payer * game->resource_count]);
}

static bool read_cost(reader *in, uint32_t *cost)
{
    uint64_t paid = 0;
    while (lw_slice_take(&in->line, ";") && !at_line_end(in->line))
        if (!read_payment(in, &paid))
            return false;
    *cost = paid ? lw_game_add_cost(in->game, in->amounts, in->err) : LW_ZERO_COST;
    return *cost != LW_NONE;
}

static bool read_move(reader *in, lw_slice source)
{
    if (!in->game->agent_count)
        return lw_fail(in->err, place(in, source.at), "a move needs an 'agents' line before it");
    lw_edge edge = {.source =
                        lw_game_look_up(&in->game->states, "state", &in->source, source, in->err)};
    if (edge.source == LW_NONE)
        return false;
    if (!take_state(in, &edge.target) ||
        !(lw_slice_take(&in->line, ":") || expected(in, "':' and the agents' actions")) ||
        !read_joint(in, &edge.joint) || !read_cost(in, &edge.cost))
        return lw_error_append(in->err, " (in a move from %.*s)", LW_SLICE_ARGS(source));
    uint8_t kind = edge.joint == LW_ANY_JOINT ? ANY_MOVE : NAMED_MOVES;
    if (in->moves[edge.source] != NO_MOVE && in->moves[edge.source] != kind)
        return lw_fail(in->err, place(in, source.at),
                       "state %.*s has moves both with '*' and with named actions",
                       LW_SLICE_ARGS(source));
    in->moves[edge.source] = kind;
    return lw_game_add_edge(in->game, edge, in->err);
}

static bool read_statement(reader *in)
{
    lw_game *game = in->game;
    lw_slice first;
    if (!take_name(in, "a move or a keyword", &first))
        return false;
    if (lw_slice_take(&in->line, "->"))
        return read_move(in, first);
    if (lw_slice_is(first, "states"))
        return read_states(in);
    if (lw_slice_is(first, "label"))
        return read_label(in);
    if (lw_slice_is(first, "agents"))
        return read_list(in, first, &game->agents, "agent", LW_MAX_AGENTS);
    if (lw_slice_is(first, "resources"))
        return read_list(in, first, &game->resources, "resource", LW_MAX_RESOURCES);
    if (lw_slice_is(first, "goal"))
        return read_goal(in);
    if (!lw_slice_is(first, "start"))
        return lw_fail(in->err, place(in, first.at),
                       "expected a move (FROM -> TO: ACTIONS), or agents, resources, states, "
                       "start, label or goal, not '%.*s'",
                       LW_SLICE_ARGS(first));
    if (game->start != LW_NONE)
        return lw_fail(in->err, place(in, first.at), "a game has one start");
    return take_state(in, &game->start);
}

static bool read_statements(reader *in)
{
    lw_slice rest = lw_slice_of(in->source.text);
    if (!lw_check_characters(&in->source, true, in->err))
        return false;
    bool headed = lw_slice_take_line(&rest, &in->line);
    if (!headed || !lw_slice_take(&in->line, "game") || !at_line_end(in->line))
        return lw_fail(in->err, headed ? place(in, in->line.at) : in->source.start,
                       "the first line must be 'game'");
    while (lw_slice_take_line(&rest, &in->line))
        if (!read_statement(in) ||
            !(at_line_end(in->line) || expected(in, "',' or the end of the line")) ||
            !lw_keep_going(in->game->context, in->err))
            return false;
    return true;
}

static bool check_complete(reader *in)
{
    const lw_game *game = in->game;
    if (game->start == LW_NONE)
        return lw_fail(in->err, place(in, lw_slice_of(in->source.text).end),
                       "the game has no line 'start STATE'");
    for (uint32_t state = 0; state < game->states.count; state++) {
        const char *name = lw_catalog_name(&game->states, state);
        if (in->moves[state] == NO_MOVE)
            return lw_fail(in->err, place(in, in->source.text + in->declared_at[state]),
                           "state %s has no move; if the game ends there, write '%s -> %s: *'",
                           name, name, name);
    }
    return true;
}

lw_game *lw_game_read_lines(lw_context *context, const char *file, const char *text, bool draft,
                            lw_error *err)
{
    g_autoptr(lw_game) game = lw_game_new(context, file, err);
    if (!game)
        return NULL;
    reader in = {game, lw_source_text_at(text, (lw_where){game->file, 1, 1}), .err = err};
    bool ok = read_statements(&in) && (draft || check_complete(&in)) && lw_game_finish(game, err);
    LW_FREE_ALL(in.declared_at, in.moves, in.amounts);
    return ok ? g_steal_pointer(&game) : NULL;
}

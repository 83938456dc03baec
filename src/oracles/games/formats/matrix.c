/* Reads VITAMIN's CGS and costCGS files (Ferrando and Malvone, "Hands-on VITAMIN"). */
#include "oracles/games/formats/formats.h"

typedef enum {
    TRANSITIONS,
    STATES,
    START,
    PROPOSITIONS,
    LABELLING,
    AGENT_COUNT,
    FIRST_OPTIONAL,
    AGENT_NAMES = FIRST_OPTIONAL,
    UNKNOWN_TRANSITIONS,
    FLAT_COSTS,
    SPLIT_COSTS,
    SECTION_COUNT,
} section;

static const char *const section_names[SECTION_COUNT] = {
    "Transition",        "Name_State",
    "Initial_State",     "Atomic_propositions",
    "Labelling",         "Number_of_agents",
    "Agent_labels",      "Unknown_Transition_by",
    "Costs_for_actions", "Costs_for_actions_split",
};

/* The sections of VITAMIN's models for other logics. */
static const char *const foreign_sections[] = {
    "Transition_With_Costs",
    "Capacities",
    "Capacities_assignment",
    "Actions_for_capacities",
    "Clocks",
    "Clock_constraints",
    "Invariants",
    "Wallets",
    "Preorder",
};

typedef struct {
    lw_game *game;
    lw_source_text source;
    const char *heading[SECTION_COUNT]; /* NULL if the section is absent */
    lw_slice body[SECTION_COUNT];
    lw_catalog spellings; /* of joint actions, which recur in every row */
    uint32_t *joint_spelled;
    bool has_costs;
    lw_catalog priced; /* pairs of a state and a joint action */
    uint32_t *price;   /* the cost of each pair */
    uint64_t *amounts;
    lw_error *err;
} reader;

static lw_where place(reader *in, const char *at)
{
    return lw_source_text_where(&in->source, at);
}

static const char *state_name(const reader *in, uint32_t state)
{
    return lw_catalog_name(&in->game->states, state);
}

static section section_named(lw_slice line)
{
    section which = 0;
    while (which < SECTION_COUNT && !lw_slice_is(line, section_names[which]))
        which++;
    return which;
}

static bool is_foreign_section(lw_slice line)
{
    for (size_t i = 0; i < G_N_ELEMENTS(foreign_sections); i++)
        if (lw_slice_is(line, foreign_sections[i]))
            return true;
    return false;
}

/* One stray line is not enough, since a PRISM model may have a module called Transition. */
bool lw_game_is_matrix(const char *text)
{
    if (section_named(lw_slice_first_line(text)) != SECTION_COUNT)
        return true;
    int headings = 0;
    lw_slice rest = lw_slice_of(text);
    for (lw_slice line; lw_slice_take_line(&rest, &line);)
        if (section_named(line) != SECTION_COUNT && ++headings == 3)
            return true;
    return false;
}

static bool find_sections(reader *in)
{
    section current = SECTION_COUNT;
    lw_slice rest = lw_slice_of(in->source.text);
    for (lw_slice line; lw_slice_take_line(&rest, &line);) {
        if (is_foreign_section(line))
            return lw_unsupported(in->err, place(in, line.at),
                                  "the section %.*s is not supported; only CGS and costCGS models "
                                  "with actions are",
                                  LW_SLICE_ARGS(line));
        section which = section_named(line);
        if (which != SECTION_COUNT) {
            if (in->heading[which])
                return lw_fail(in->err, place(in, line.at), "there is a second section %s",
                               section_names[which]);
            in->heading[which] = line.at;
            in->body[which].at = line.end;
            current = which;
        } else if (current == SECTION_COUNT) {
            return lw_fail(in->err, place(in, line.at),
                           "expected the name of a section, such as Transition, not '%.*s'",
                           LW_SLICE_ARGS(line));
        }
        in->body[current].end = line.end;
    }
    for (section which = 0; which < FIRST_OPTIONAL; which++)
        if (!in->heading[which])
            return lw_fail(in->err, place(in, rest.end), "the section %s is missing",
                           section_names[which]);
    if (in->heading[FLAT_COSTS] && in->heading[SPLIT_COSTS])
        return lw_fail(in->err, place(in, in->heading[SPLIT_COSTS]),
                       "a game has either %s or %s, not both", section_names[FLAT_COSTS],
                       section_names[SPLIT_COSTS]);
    return true;
}

static bool read_names(reader *in, section which, lw_catalog *names, const char *what)
{
    lw_slice rest = in->body[which];
    for (lw_slice line; lw_slice_take_line(&rest, &line);) {
        while (!lw_slice_is_empty(line)) {
            lw_slice name = lw_slice_take_word(&line);
            if (which == PROPOSITIONS && !lw_slice_is_identifier(name))
                return lw_fail(in->err, place(in, name.at),
                               "the proposition '%.*s' must be a letter followed by letters, "
                               "digits or '_'",
                               LW_SLICE_ARGS(name));
            if (!lw_game_declare(in->game, names, what, &in->source, name, in->err))
                return false;
        }
    }
    return true;
}

static bool read_only_word(reader *in, section which, lw_slice *word)
{
    lw_slice rest = in->body[which];
    lw_slice line;
    if (!lw_slice_take_line(&rest, &line))
        return lw_fail(in->err, place(in, in->heading[which]), "the section %s is empty",
                       section_names[which]);
    *word = lw_slice_take_word(&line);
    if (lw_slice_is_empty(line) && !lw_slice_take_line(&rest, &line))
        return true;
    lw_slice_skip_blanks(&line);
    return lw_fail(in->err, place(in, line.at), "the section %s has one entry, but '%.*s' follows",
                   section_names[which], LW_SLICE_ARGS(line));
}

static bool read_agents(reader *in)
{
    lw_game *game = in->game;
    lw_slice word = {0};
    uint64_t count;
    if (!read_only_word(in, AGENT_COUNT, &word) ||
        !lw_slice_amount(&in->source, word, "the number of agents", &count, in->err))
        return false;
    if (count == 0)
        return lw_fail(in->err, place(in, word.at), "a game needs at least one agent");
    if (count > LW_MAX_AGENTS)
        return lw_unsupported(in->err, place(in, word.at), "the limit is %d agents", LW_MAX_AGENTS);
    game->agent_count = (uint32_t)count;

    /* The labels are only for display, so faulty ones do not keep a file from loading. */
    bool usable = read_names(in, AGENT_NAMES, &game->agents, "agent");
    if (!usable && in->err->status != LW_BAD_INPUT)
        return false;
    if (in->heading[AGENT_NAMES] && (!usable || game->agents.count != count)) {
        lw_warn(game->context, place(in, in->heading[AGENT_NAMES]),
                "%s is ignored: it should have %u different names", section_names[AGENT_NAMES],
                game->agent_count);
        lw_catalog_clear(&game->agents);
    }
    return true;
}

static bool read_states(reader *in)
{
    lw_slice start = {0};
    if (!read_names(in, STATES, &in->game->states, "state") || !read_only_word(in, START, &start))
        return false;
    in->game->start = lw_game_look_up(&in->game->states, "state", &in->source, start, in->err);
    return in->game->start != LW_NONE;
}

/* Splits "chk|ca" or "AC". Returns the number of actions, of which `names` gets the first. */
static size_t split_joint(lw_slice text, uint32_t agent_count, lw_slice *names)
{
    size_t count = 0;
    bool barred = agent_count == 1 || memchr(text.at, '|', lw_slice_length(text));
    for (; barred ? text.at != NULL : text.at < text.end; count++) {
        lw_slice name = {text.at, g_utf8_next_char(text.at)};
        /* An accent that is a character of its own belongs to the letter before it. */
        while (name.end < text.end && g_unichar_ismark(g_utf8_get_char(name.end)))
            name.end = g_utf8_next_char(name.end);
        if (barred)
            name = lw_slice_take_field(&text, '|');
        else
            text.at = name.end;
        if (count < agent_count)
            names[count] = name;
    }
    return count;
}

static uint32_t parse_joint(reader *in, lw_slice text)
{
    if (lw_slice_is(text, "*"))
        return LW_ANY_JOINT;
    uint32_t agent_count = in->game->agent_count;
    lw_slice names[LW_MAX_AGENTS];
    size_t count = split_joint(text, agent_count, names);
    size_t named = 0;
    for (size_t i = 0; i < MIN(count, agent_count); i++)
        named += !lw_slice_is_empty(names[i]);
    if (count == agent_count && named == count)
        return lw_game_add_joint(in->game, &in->source, names, in->err);
    lw_fail(in->err, place(in, text.at),
            "the joint action '%.*s' must have one action for each of %u agents",
            LW_SLICE_ARGS(text), agent_count);
    return LW_NONE;
}

static uint32_t read_joint(reader *in, lw_slice text)
{
    lw_context *context = in->game->context;
    uint32_t fresh = in->spellings.count;
    uint32_t spelling =
        lw_catalog_add(context, &in->spellings, text.at, lw_slice_length(text), in->err);
    if (spelling == LW_NONE || !LW_RESERVE(context, in->joint_spelled, spelling + 1, in->err))
        return LW_NONE;
    if (spelling == fresh)
        in->joint_spelled[spelling] = parse_joint(in, text);
    return in->joint_spelled[spelling];
}

static size_t count_fields(lw_slice text, char separator)
{
    size_t count = 1;
    for (; text.at < text.end; text.at++)
        count += *text.at == separator;
    return count;
}

/* The first cost in the file says how many resources there are. */
static bool check_resource_count(reader *in, lw_slice text)
{
    lw_game *game = in->game;
    size_t count = count_fields(text, ':');
    if (game->resource_count)
        return count == game->resource_count ||
               lw_fail(in->err, place(in, text.at),
                       "the cost '%.*s' has %zu resources, but the first one has %u",
                       LW_SLICE_ARGS(text), count, game->resource_count);
    if (count > LW_MAX_RESOURCES)
        return lw_unsupported(in->err, place(in, text.at), "the limit is %d resources",
                              LW_MAX_RESOURCES);
    game->resource_count = (uint32_t)count;
    return LW_RESERVE(game->context, in->amounts, count * lw_game_payers(game), in->err);
}

/* "1,2:3,4": colons separate resources, and commas agents. */
static bool read_amounts(reader *in, lw_slice text)
{
    const lw_game *game = in->game;
    if (!check_resource_count(in, text))
        return false;
    for (uint32_t resource = 0; text.at; resource++) {
        lw_slice shares = lw_slice_take_field(&text, ':');
        if (count_fields(shares, ',') != lw_game_payers(game))
            return lw_fail(in->err, place(in, shares.at),
                           "under %s each resource has one amount%s, unlike '%.*s'",
                           section_names[game->per_agent ? SPLIT_COSTS : FLAT_COSTS],
                           game->per_agent ? " per agent" : "", LW_SLICE_ARGS(shares));
        for (uint32_t payer = 0; shares.at; payer++)
            if (!lw_slice_amount(&in->source, lw_slice_take_field(&shares, ','), "a cost",
                                 &in->amounts[payer * game->resource_count + resource], in->err))
                return false;
    }
    return true;
}

/* "s0$1:5" */
static bool read_price(reader *in, uint32_t joint, lw_slice entry)
{
    lw_game *game = in->game;
    lw_slice name = lw_slice_take_field(&entry, '$');
    if (!entry.at)
        return lw_fail(in->err, place(in, name.at), "expected STATE$COST, not '%.*s'",
                       LW_SLICE_ARGS(name));
    uint32_t pair[2] = {lw_game_look_up(&game->states, "state", &in->source, name, in->err), joint};
    if (pair[0] == LW_NONE)
        return false;
    if (!read_amounts(in, entry))
        return lw_error_append(in->err, " (in state %s)", state_name(in, pair[0]));
    uint32_t fresh = in->priced.count;
    uint32_t cost = lw_game_add_cost(game, in->amounts, in->err);
    uint32_t index = lw_catalog_add(game->context, &in->priced, pair, sizeof pair, in->err);
    if (cost == LW_NONE || index == LW_NONE ||
        !LW_RESERVE(game->context, in->price, in->priced.count, in->err))
        return false;
    if (index != fresh && in->price[index] != cost)
        return lw_fail(in->err, place(in, name.at),
                       "this joint action already has another cost in state %s",
                       state_name(in, pair[0]));
    in->price[index] = cost;
    return true;
}

static bool read_costs(reader *in)
{
    in->game->per_agent = in->heading[SPLIT_COSTS];
    in->has_costs = in->heading[SPLIT_COSTS] || in->heading[FLAT_COSTS];
    lw_slice rest = in->body[in->game->per_agent ? SPLIT_COSTS : FLAT_COSTS];
    for (lw_slice line; lw_slice_take_line(&rest, &line);) {
        uint32_t joint = read_joint(in, lw_slice_take_word(&line));
        if (joint == LW_NONE)
            return false;
        do {
            if (!read_price(in, joint, lw_slice_take_field(&line, ';')) ||
                !lw_keep_going(in->game->context, in->err))
                return false;
        } while (line.at && !lw_slice_is_empty(line));
    }
    return true;
}

static bool read_transition(reader *in, lw_edge edge, lw_slice text)
{
    lw_game *game = in->game;
    edge.joint = read_joint(in, text);
    if (edge.joint == LW_NONE)
        return lw_error_append(in->err, " (in state %s)", state_name(in, edge.source));
    const lw_edge *previous = game->edge_count ? &game->edges[game->edge_count - 1] : NULL;
    if (previous && previous->source == edge.source &&
        (previous->joint == LW_ANY_JOINT) != (edge.joint == LW_ANY_JOINT))
        return lw_fail(in->err, place(in, text.at),
                       "state %s has both '*' and named actions; '*' must be alone in its row",
                       state_name(in, edge.source));
    if (in->has_costs) {
        uint32_t pair[2] = {edge.source, edge.joint};
        uint32_t index = lw_catalog_find(&in->priced, pair, sizeof pair);
        if (index == LW_NONE)
            return lw_fail(in->err, place(in, text.at),
                           "the joint action '%.*s' has no cost in state %s", LW_SLICE_ARGS(text),
                           state_name(in, edge.source));
        edge.cost = in->price[index];
    }
    return lw_game_add_edge(game, edge, in->err);
}

static bool read_cell(reader *in, section which, uint32_t row, uint32_t column, lw_slice cell)
{
    if (which == LABELLING) {
        if (!lw_slice_is(cell, "1"))
            return lw_fail(in->err, place(in, cell.at),
                           "the labelling of state %s must be 0 or 1, not '%.*s'",
                           state_name(in, row), LW_SLICE_ARGS(cell));
        return lw_game_add_label(in->game, (lw_state_label){column, row}, in->err);
    }
    while (cell.at) {
        lw_slice joint = lw_slice_take_field(&cell, ',');
        if (!lw_slice_is_empty(joint) &&
            !read_transition(in, (lw_edge){row, column, .cost = LW_ZERO_COST}, joint))
            return false;
    }
    return true;
}

/* Nearly all of a large matrix is runs of zeros. Returns how many cells were skipped. */
static size_t skip_zeros(lw_slice *line)
{
    static const char zeros[] = " 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0";
    enum { RUN = sizeof zeros - 1 };
    const char *at = line->at;
    while (line->end - at > RUN && memcmp(at, zeros, RUN) == 0 && at[RUN] == ' ')
        at += RUN;
    while (line->end - at > 2 && memcmp(at, zeros, 3) == 0)
        at += 2;
    size_t skipped = (size_t)(at - line->at) / 2;
    line->at = at;
    return skipped;
}

static bool read_row(reader *in, section which, uint32_t row, uint32_t width, lw_slice line)
{
    const char *start = line.at;
    size_t column = 0;
    for (; !lw_slice_is_empty(line); column++) {
        column += skip_zeros(&line);
        lw_slice cell = lw_slice_take_word(&line);
        if (column < width && !lw_slice_is(cell, "0") &&
            !read_cell(in, which, row, (uint32_t)column, cell))
            return false;
    }
    if (column != width)
        return lw_fail(in->err, place(in, start),
                       "the row of state %s in %s has %zu cells, but there are %u %s",
                       state_name(in, row), section_names[which], column, width,
                       which == LABELLING ? "propositions" : "states");
    const lw_game *game = in->game;
    if (which == TRANSITIONS &&
        (!game->edge_count || game->edges[game->edge_count - 1].source != row))
        return lw_fail(in->err, place(in, start),
                       "state %s has no move; a sink has '*' in its own column",
                       state_name(in, row));
    return lw_keep_going(game->context, in->err);
}

static bool read_matrix(reader *in, section which, uint32_t width)
{
    uint32_t state_count = in->game->states.count;
    uint32_t row = 0;
    lw_slice rest = in->body[which];
    for (lw_slice line; lw_slice_take_line(&rest, &line); row++) {
        if (row == state_count)
            return lw_fail(in->err, place(in, line.at), "%s has more rows than the %u states",
                           section_names[which], state_count);
        if (!read_row(in, which, row, width, line))
            return false;
    }
    return row == state_count || width == 0 ||
           lw_fail(in->err, place(in, rest.end), "%s has no row for state %s", section_names[which],
                   state_name(in, row));
}

lw_game *lw_game_read_matrix(lw_context *context, const char *file, const char *text, lw_error *err)
{
    g_autoptr(lw_game) game = lw_game_new(context, file, err);
    if (!game)
        return NULL;
    reader in = {game, lw_source_text_at(text, (lw_where){file, 1, 1}), .err = err};
    bool ok = lw_check_characters(&in.source, false, err) && find_sections(&in) &&
              read_agents(&in) && read_states(&in) &&
              read_names(&in, PROPOSITIONS, &game->propositions, "proposition") &&
              read_costs(&in) && read_matrix(&in, TRANSITIONS, game->states.count) &&
              read_matrix(&in, LABELLING, game->propositions.count) && lw_game_finish(game, err);
    lw_catalog_clear(&in.spellings);
    lw_catalog_clear(&in.priced);
    LW_FREE_ALL(in.joint_spelled, in.price, in.amounts);
    return ok ? g_steal_pointer(&game) : NULL;
}

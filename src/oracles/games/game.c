#include "oracles/games/game.h"

#include "oracles/games/formats/wildcards.h"

#define LABEL_SCOPE LW_MAX_AGENTS /* of spellings; each agent is another */

static void clear_goal(void *goal)
{
    g_free(((lw_game_goal *)goal)->text);
}

lw_game *lw_game_new(lw_context *context, const char *file, lw_error *err)
{
    g_autoptr(lw_game) game = g_new0(lw_game, 1);
    game->context = context;
    game->file = g_strdup(file);
    game->start = LW_NONE;
    game->goals = g_array_new(FALSE, FALSE, sizeof(lw_game_goal));
    g_array_set_clear_func(game->goals, clear_goal);
    /* LW_ANY_JOINT and LW_ZERO_COST are the empty items. */
    if (lw_catalog_add(context, &game->joints, "", 0, err) == LW_NONE ||
        lw_catalog_add(context, &game->costs, "", 0, err) == LW_NONE)
        return NULL;
    return g_steal_pointer(&game);
}

void lw_game_free(lw_game *game)
{
    if (!game)
        return;
    lw_catalog *catalogs[] = {&game->agents,       &game->resources, &game->states, &game->actions,
                              &game->propositions, &game->joints,    &game->costs};
    for (size_t i = 0; i < G_N_ELEMENTS(catalogs); i++)
        lw_catalog_clear(catalogs[i]);
    lw_spellings_clear(&game->spellings);
    LW_FREE_ALL(game->agents_with, game->edges, game->first_edge, game->labellings);
    g_array_unref(game->goals);
    g_free(game->file);
    g_free(game);
}

lw_set *lw_game_states_with(const lw_game *game, uint32_t proposition, lw_error *err)
{
    lw_set *states = lw_set_new(game->context, game->states.count, err);
    for (size_t i = 0; states && i < game->labelling_count; i++)
        if (game->labellings[i].proposition == proposition)
            lw_set_add(states, game->labellings[i].state);
    return states;
}

lw_set *lw_game_reachable(const lw_game *game, lw_error *err)
{
    LW_AUTO uint32_t *queue = LW_NEW(game->context, uint32_t, game->states.count, err);
    lw_set *reached = queue ? lw_set_new(game->context, game->states.count, err) : NULL;
    if (!reached)
        return NULL;
    lw_set_add(reached, game->start);
    queue[0] = game->start;
    for (uint32_t next = 0, queued = 1; next < queued; next++) {
        for (uint32_t e = game->first_edge[queue[next]]; e < game->first_edge[queue[next] + 1];
             e++) {
            uint32_t target = game->edges[e].target;
            if (!lw_set_has(reached, target))
                queue[queued++] = target;
            lw_set_add(reached, target);
        }
    }
    return reached;
}

bool lw_game_declare(lw_game *game, lw_catalog *names, const char *what, lw_source_text *source,
                     lw_slice name, lw_error *err)
{
    uint32_t fresh = names->count;
    uint32_t number = lw_catalog_add(game->context, names, name.at, lw_slice_length(name), err);
    if (number == LW_NONE)
        return false;
    return number == fresh || lw_fail(err, lw_source_text_where(source, name.at),
                                      "%s '%.*s' is named twice", what, LW_SLICE_ARGS(name));
}

uint32_t lw_game_look_up(const lw_catalog *names, const char *what, lw_source_text *source,
                         lw_slice name, lw_error *err)
{
    uint32_t number = lw_catalog_find(names, name.at, lw_slice_length(name));
    if (number == LW_NONE) {
        lw_fail(err, lw_source_text_where(source, name.at), "unknown %s '%.*s'", what,
                LW_SLICE_ARGS(name));
        lw_suggest_spelling(names, name, err);
    }
    return number;
}

static bool add_spelling(lw_game *game, uint8_t scope, lw_slice name, lw_source_text *source,
                         const char *at, lw_error *err)
{
    const char *what = scope == LABEL_SCOPE ? "label" : "action";
    return lw_spellings_add(game->context, &game->spellings, scope, what, name, source, at, err);
}

uint32_t lw_game_add_proposition(lw_game *game, lw_source_text *source, lw_slice name,
                                 lw_error *err)
{
    uint32_t known = lw_catalog_find(&game->propositions, name.at, lw_slice_length(name));
    if (known != LW_NONE || !add_spelling(game, LABEL_SCOPE, name, source, name.at, err))
        return known;
    return lw_catalog_add(game->context, &game->propositions, name.at, lw_slice_length(name), err);
}

/* Every agent has `*`, and one that has `I` or `IDLE` has both. */
static bool check_action(lw_game *game, uint8_t agent, lw_source_text *source, lw_slice name,
                         lw_error *err)
{
    const char *other = lw_slice_is(name, "I") ? "IDLE" : lw_slice_is(name, "IDLE") ? "I" : NULL;
    return add_spelling(game, agent, lw_slice_of("*"), source, name.at, err) &&
           add_spelling(game, agent, name, source, name.at, err) &&
           (!other || add_spelling(game, agent, lw_slice_of(other), source, name.at, err));
}

static uint32_t add_action(lw_game *game, uint8_t agent, lw_source_text *source, lw_slice written,
                           lw_error *err)
{
    lw_slice name = lw_slice_is(written, "IDLE") ? lw_slice_of("I") : written;
    uint32_t action =
        lw_catalog_add(game->context, &game->actions, name.at, lw_slice_length(name), err);
    if (action == LW_NONE || !LW_RESERVE(game->context, game->agents_with, (size_t)action + 1, err))
        return LW_NONE;
    if (!(game->agents_with[action] >> agent & 1) &&
        !check_action(game, agent, source, written, err))
        return LW_NONE;
    game->agents_with[action] |= (uint64_t)1 << agent;
    return action;
}

uint32_t lw_game_add_joint(lw_game *game, lw_source_text *source, const lw_slice *names,
                           lw_error *err)
{
    uint32_t stars = 0;
    while (stars < game->agent_count && lw_slice_is(names[stars], "*"))
        stars++;
    if (stars == game->agent_count)
        return LW_ANY_JOINT;
    uint32_t actions[LW_MAX_AGENTS];
    for (uint32_t i = 0; i < game->agent_count; i++) {
        actions[i] = add_action(game, (uint8_t)i, source, names[i], err);
        if (actions[i] == LW_NONE)
            return LW_NONE;
    }
    return lw_catalog_add(game->context, &game->joints, actions,
                          game->agent_count * sizeof *actions, err);
}

uint32_t lw_game_add_cost(lw_game *game, const uint64_t *amounts, lw_error *err)
{
    size_t count = (size_t)lw_game_payers(game) * game->resource_count;
    for (size_t i = 0; i < count; i++)
        if (amounts[i])
            return lw_catalog_add(game->context, &game->costs, amounts, count * sizeof *amounts,
                                  err);
    return LW_ZERO_COST;
}

bool lw_game_add_edge(lw_game *game, lw_edge edge, lw_error *err)
{
    if (!LW_RESERVE(game->context, game->edges, (size_t)game->edge_count + 1, err))
        return false;
    game->edges[game->edge_count++] = edge;
    return true;
}

bool lw_game_add_label(lw_game *game, lw_state_label labelling, lw_error *err)
{
    if (!LW_RESERVE(game->context, game->labellings, game->labelling_count + 1, err))
        return false;
    game->labellings[game->labelling_count++] = labelling;
    return true;
}

static bool sort_edges(lw_game *game, lw_error *err)
{
    uint32_t *first = LW_NEW(game->context, uint32_t, (size_t)game->states.count + 1, err);
    if (!first)
        return false;
    lw_free(game->first_edge);
    game->first_edge = first;
    bool in_order = true;
    for (uint32_t e = 0; e < game->edge_count; e++) {
        first[game->edges[e].source + 1]++;
        in_order &= e == 0 || game->edges[e - 1].source <= game->edges[e].source;
    }
    for (uint32_t s = 0; s < game->states.count; s++)
        first[s + 1] += first[s];
    if (in_order)
        return true;

    LW_AUTO uint32_t *placed = LW_NEW(game->context, uint32_t, game->states.count, err);
    lw_edge *sorted = placed ? LW_NEW(game->context, lw_edge, game->edge_count, err) : NULL;
    if (!sorted)
        return false;
    for (uint32_t e = 0; e < game->edge_count; e++) {
        uint32_t source = game->edges[e].source;
        sorted[first[source] + placed[source]++] = game->edges[e];
    }
    lw_free(game->edges);
    game->edges = sorted;
    return true;
}

bool lw_game_finish(lw_game *game, lw_error *err)
{
    uint32_t listed = game->edge_count;
    return sort_edges(game, err) && lw_game_expand_wildcards(game, err) &&
           (game->edge_count == listed || sort_edges(game, err));
}

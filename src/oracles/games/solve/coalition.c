#include "oracles/games/solve/coalition.h"

void lw_coalition_free(lw_coalition *team)
{
    if (!team)
        return;
    lw_free(team->first_move);
    lw_free(team->first_outcome);
    lw_free(team->first_arrival);
    lw_free(team->outcomes);
    lw_free(team->edge);
    lw_free(team->arrivals);
    lw_free(team->amounts);
    g_free(team);
}

/* Adds up the team's share of each cost, and notes in `costly` those that are not zero. */
static void sum_costs(lw_coalition *team, lw_set *costly)
{
    const lw_game *game = team->game;
    uint32_t width = team->resource_count;
    for (uint32_t cost = LW_ZERO_COST + 1; cost < game->costs.count; cost++) {
        const uint64_t *shares = lw_catalog_item(&game->costs, cost);
        uint64_t *sum = &team->amounts[(size_t)cost * width];
        for (uint32_t payer = 0; payer < lw_game_payers(game); payer++) {
            if (game->per_agent && !(team->coalition >> payer & 1))
                continue;
            for (uint32_t i = 0; i < width; i++) {
                sum[i] = lw_amount_add(sum[i], shares[payer * width + i]);
                if (sum[i])
                    lw_set_add(costly, cost);
            }
        }
    }
}

/* Numbers the joint actions so that two have one number if the team does the same in both. */
static bool number_parts(const lw_coalition *team, uint32_t *part_of, lw_error *err)
{
    const lw_game *game = team->game;
    lw_catalog parts = {0};
    bool ok = true;
    for (uint32_t joint = 0; ok && joint < game->joints.count; joint++) {
        const uint32_t *actions = lw_catalog_item(&game->joints, joint);
        uint32_t part[LW_MAX_AGENTS];
        size_t length = 0;
        for (uint32_t agent = 0; joint != LW_ANY_JOINT && agent < game->agent_count; agent++)
            if (team->coalition >> agent & 1)
                part[length++] = actions[agent];
        part_of[joint] = lw_catalog_add(game->context, &parts, part, length * sizeof *part, err);
        ok = part_of[joint] != LW_NONE;
    }
    lw_catalog_clear(&parts);
    return ok;
}

/* Sorts a state's edges into moves by counting. `move_after` has one more than each part's latest
 * move. */
static void group_edges(lw_coalition *team, uint32_t state, const uint32_t *part_of,
                        uint32_t *move_after, const lw_set *costly)
{
    const lw_game *game = team->game;
    uint32_t begin = game->first_edge[state];
    uint32_t end = game->first_edge[state + 1];
    uint32_t first = team->first_move[state];
    for (uint32_t e = begin; e < end; e++) {
        uint32_t *after = &move_after[part_of[game->edges[e].joint]];
        if (*after <= first)
            *after = ++team->move_count;
        team->first_outcome[*after - 1]++;
    }
    team->first_move[state + 1] = team->move_count;
    for (uint32_t move = first; move < team->move_count; move++)
        team->first_outcome[move] += move == first ? begin : team->first_outcome[move - 1];
    for (uint32_t e = end; e-- > begin;) {
        lw_edge edge = game->edges[e];
        uint32_t outcome = --team->first_outcome[move_after[part_of[edge.joint]] - 1];
        team->edge[outcome] = e;
        team->outcomes[outcome] = (lw_move_outcome){
            edge.target, lw_set_has(costly, edge.cost) ? edge.cost : LW_ZERO_COST};
    }
}

static void list_arrivals(lw_coalition *team)
{
    uint32_t outcome_count = team->game->edge_count;
    for (uint32_t outcome = 0; outcome < outcome_count; outcome++)
        team->first_arrival[team->outcomes[outcome].target]++;
    for (uint32_t state = 0; state < team->state_count; state++)
        team->first_arrival[state + 1] += team->first_arrival[state];
    uint32_t state = team->state_count;
    uint32_t move = team->move_count;
    for (uint32_t outcome = outcome_count; outcome-- > 0;) {
        move -= outcome < team->first_outcome[move];
        state -= move < team->first_move[state];
        lw_move_outcome step = team->outcomes[outcome];
        team->arrivals[--team->first_arrival[step.target]] =
            (lw_incoming){state, move, outcome, step.cost};
    }
}

lw_coalition *lw_coalition_new(const lw_game *game, uint64_t coalition, bool priced, lw_error *err)
{
    lw_context *context = game->context;
    size_t states = game->states.count;
    size_t edges = game->edge_count;
    g_autoptr(lw_coalition) team = g_new(lw_coalition, 1);
    *team = (lw_coalition){game, coalition, game->states.count,
                           .resource_count = priced ? game->resource_count : 0};
    LW_AUTO uint32_t *part_of = LW_NEW(context, uint32_t, game->joints.count, err);
    LW_AUTO uint32_t *move_after = LW_NEW(context, uint32_t, game->joints.count, err);
    LW_AUTO lw_set *costly = lw_set_new(context, game->costs.count, err);
    if (!part_of || !move_after || !costly || !number_parts(team, part_of, err) ||
        !LW_RESERVE(context, team->first_move, states + 1, err) ||
        !LW_RESERVE(context, team->first_arrival, states + 1, err) ||
        !LW_RESERVE(context, team->first_outcome, edges + 1, err) ||
        !LW_RESERVE(context, team->outcomes, edges, err) ||
        !LW_RESERVE(context, team->edge, edges, err) ||
        !LW_RESERVE(context, team->arrivals, edges, err) ||
        !LW_RESERVE(context, team->amounts, (size_t)game->costs.count * team->resource_count, err))
        return NULL;
    sum_costs(team, costly);
    for (uint32_t state = 0; state < states; state++)
        group_edges(team, state, part_of, move_after, costly);
    team->first_outcome[team->move_count] = game->edge_count;
    list_arrivals(team);
    return g_steal_pointer(&team);
}

/* The team's moves become rows, in which an outcome that does not count stays where it is. */
bool lw_coalition_sccs(const lw_coalition *team, const lw_set *from, const lw_set *within,
                       lw_coalition_steps steps, lw_components *components, lw_error *err)
{
    const lw_game *game = team->game;
    LW_AUTO uint32_t *targets = LW_NEW(game->context, uint32_t, game->edge_count, err);
    if (!targets)
        return false;
    for (uint32_t i = 0; i < game->edge_count; i++)
        targets[i] = steps == LW_ALL_STEPS || team->outcomes[i].cost == LW_ZERO_COST
                         ? team->outcomes[i].target
                         : game->edges[team->edge[i]].source;
    lw_mdp rows = {
        .state_count = team->state_count,
        .choice_count = team->move_count,
        .entry_count = game->edge_count,
        .first_choice = team->first_move,
        .first_entry = team->first_outcome,
        .target = targets,
    };
    lw_graph *graph = lw_graph_new(game->context, &rows);
    bool ok = lw_graph_sccs(graph, from, within, NULL, components, err);
    lw_graph_free(graph);
    return ok;
}

const lw_coalition *lw_coalition_cache_get(lw_coalition_cache *teams, uint64_t coalition,
                                           lw_error *err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(teams->kept); i++)
        if (teams->kept[i] && teams->kept[i]->coalition == coalition)
            return teams->kept[i];
    lw_coalition **oldest = &teams->kept[teams->made++ % G_N_ELEMENTS(teams->kept)];
    lw_coalition_free(*oldest);
    *oldest = lw_coalition_new(teams->game, coalition, true, err);
    return *oldest;
}

void lw_coalition_cache_clear(lw_coalition_cache *teams)
{
    for (size_t i = 0; i < G_N_ELEMENTS(teams->kept); i++)
        lw_coalition_free(teams->kept[i]);
}

/* `check` and `info` for a game. */
#include "oracles/games/commands.h"

#include "oracles/games/describe.h"
#include "oracles/games/query.h"
#include "oracles/games/solve/checker.h"
#include "oracles/games/solve/minimal.h"

static bool find_truth(lw_coalition_cache *coalitions, const lw_atl *formula, lw_answer *answer,
                       lw_error *err)
{
    uint32_t start = coalitions->game->start;
    g_autoptr(lw_atl_checker) checker = lw_atl_checker_new(coalitions, formula, start);
    if (!lw_atl_checker_evaluate(checker, formula->amounts, err))
        return false;
    bool holds = lw_set_has(lw_atl_checker_states(checker, formula->node_count - 1), start);
    answer->kind = LW_ANSWER_TRUTH;
    answer->truth = holds ? LW_HOLDS : LW_FAILS;
    return true;
}

static bool answer_one(lw_coalition_cache *coalitions, const lw_atl *formula, lw_answer_fn *receive,
                       void *user, lw_error *err)
{
    lw_answer answer = {formula->label, formula->text, LW_ANSWER_MINIMAL,
                        .resource_count = formula->unknown_count, .resources = formula->unknowns};
    LW_AUTO uint64_t *rows = NULL;
    if (formula->unknown_count)
        answer.budgets = rows = lw_atl_minimal(coalitions, formula, &answer.budget_count, err);
    if (formula->unknown_count ? !rows : !find_truth(coalitions, formula, &answer, err))
        return false;
    receive(user, &answer);
    return true;
}

bool lw_game_check(lw_context *context, const lw_query *query, const char *text,
                   lw_answer_fn *receive, void *user, lw_error *err)
{
    g_autoptr(lw_game_query) asked = lw_game_query_open(context, query, text, err);
    if (!asked || !lw_game_query_has_formulas(asked, err))
        return false;
    lw_receiver to = {.receive = receive, .user = user};
    for (guint i = 0; i < asked->formulas->len; i++) {
        const lw_atl *formula = asked->formulas->pdata[i];
        if (!answer_one(&asked->coalitions, formula, receive, user, err) &&
            !lw_report_unsupported(&to, formula->label, formula->text, LW_NOWHERE, err))
            return false;
    }
    return lw_all_answered(&to, err);
}

/* A choice is a joint action in a state, and a transition is one of its targets. */
static bool count_reachable(const lw_game *game, lw_model_info *info, lw_error *err)
{
    LW_AUTO lw_set *reachable = lw_game_reachable(game, err);
    LW_AUTO uint32_t *seen_before = LW_NEW(game->context, uint32_t, game->joints.count, err);
    if (!reachable || !seen_before)
        return false;
    uint64_t choices = 0;
    uint64_t transitions = 0;
    LW_SET_FOREACH (state, reachable, game->states.count) {
        for (uint32_t e = game->first_edge[state]; e < game->first_edge[state + 1]; e++) {
            choices += seen_before[game->edges[e].joint] <= state;
            seen_before[game->edges[e].joint] = (uint32_t)state + 1;
            transitions++;
        }
    }
    size_t states = lw_set_count(reachable, game->states.count);
    lw_model_info_add_count(info, "states", states);
    lw_model_info_add_count(info, "choices", choices);
    lw_model_info_add_count(info, "transitions", transitions);
    lw_model_info_add_count(info, "unreachable", game->states.count - states);
    return true;
}

bool lw_game_inspect(lw_context *context, const lw_query *query, const char *text,
                     lw_model_info *info, lw_error *err)
{
    g_autoptr(lw_game_query) asked = lw_game_query_open(context, query, text, err);
    if (!asked || !count_reachable(asked->game, info, err))
        return false;
    const lw_game *game = asked->game;
    info->kind = "game";
    for (uint32_t i = 0; i < game->agent_count; i++) {
        g_autofree char *number = g_strdup_printf("%u", i + 1);
        lw_model_info_add_item(info, "agents", number,
                               game->agents.count ? lw_catalog_name(&game->agents, i) : "");
    }
    for (uint32_t i = 0; i < game->resource_count; i++) {
        g_autofree char *name = lw_game_name_resource(game, i);
        lw_model_info_add_item(info, "resources", name, game->per_agent ? "per agent" : "flat");
    }
    for (uint32_t i = 0; i < game->propositions.count; i++)
        lw_model_info_add_item(info, "labels", lw_catalog_name(&game->propositions, i), "");
    return true;
}

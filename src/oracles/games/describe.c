#include "oracles/games/describe.h"

#include <inttypes.h>

char *lw_game_name_agents(const lw_game *game, uint64_t agents)
{
    agents &= LW_EVERYONE >> (LW_MAX_AGENTS - game->agent_count);
    bool several = agents & (agents - 1);
    GString *out = g_string_new(game->agents.count ? "" : several ? "agents " : "agent ");
    while (agents) {
        uint32_t agent = (uint32_t)__builtin_ctzll(agents);
        if (game->agents.count)
            g_string_append(out, lw_catalog_name(&game->agents, agent));
        else
            g_string_append_printf(out, "%u", agent + 1);
        agents &= agents - 1;
        if (agents)
            g_string_append(out, agents & (agents - 1) ? ", " : " and ");
    }
    return g_string_free(out, FALSE);
}

char *lw_game_name_actions(const lw_game *game, uint32_t joint, uint64_t agents)
{
    if (joint == LW_ANY_JOINT)
        return g_strdup("anything");
    const uint32_t *actions = lw_catalog_item(&game->joints, joint);
    GString *out = g_string_new(NULL);
    for (uint32_t agent = 0; agent < game->agent_count; agent++)
        if (agents >> agent & 1)
            g_string_append_printf(out, "%s%s", out->len ? ", " : "",
                                   lw_catalog_name(&game->actions, actions[agent]));
    return g_string_free(out, FALSE);
}

char *lw_game_name_amounts(const uint64_t *amounts, size_t count)
{
    GString *out = g_string_new("(");
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(out, "%s%" PRIu64, i ? "," : "", amounts[i]);
    return g_string_free(g_string_append_c(out, ')'), FALSE);
}

char *lw_game_name_resource(const lw_game *game, uint32_t resource)
{
    return game->resources.count ? g_strdup(lw_catalog_name(&game->resources, resource))
                                 : g_strdup_printf("b%u", resource + 1);
}

/* Writes a game with one move per line. */
#include <inttypes.h>

#include "oracles/games/formats/formats.h"

enum { LINE_WIDTH = 80 };

static void write_name(GString *out, const lw_catalog *names, uint32_t number)
{
    const char *name = lw_catalog_name(names, number);
    if (lw_game_name_is_bare(name))
        g_string_append(out, name);
    else
        g_string_append_printf(out, "\"%s\"", name);
}

static bool check_names(const lw_game *game, const lw_catalog *names, lw_error *err)
{
    for (uint32_t i = 0; i < names->count; i++)
        if (strchr(lw_catalog_name(names, i), '"'))
            return lw_unsupported(err, (lw_where){.file = game->file},
                                  "the name '%s' has a quote, which the line format cannot hold",
                                  lw_catalog_name(names, i));
    return true;
}

/* The given names if formulas can use them all, and otherwise "agent1", "agent2" and so on. */
static GStrv identifiers(const lw_catalog *names, uint32_t count, const char *stem)
{
    bool usable = names->count == count;
    for (uint32_t i = 0; usable && i < count; i++)
        usable = lw_slice_is_identifier(lw_slice_of(lw_catalog_name(names, i)));
    GStrv result = g_new0(char *, count + 1);
    for (uint32_t i = 0; i < count; i++)
        result[i] =
            usable ? g_strdup(lw_catalog_name(names, i)) : g_strdup_printf("%s%u", stem, i + 1);
    return result;
}

static void write_list(GString *out, const char *keyword, GStrv names)
{
    g_autofree char *list = g_strjoinv(", ", names);
    if (*list)
        g_string_append_printf(out, "%s %s\n", keyword, list);
}

/* A long list of states takes several lines, each with the heading. */
static void write_states(GString *out, const lw_game *game, const char *heading,
                         const lw_set *states)
{
    size_t line_start = out->len;
    const char *separator = " ";
    g_string_append(out, heading);
    LW_SET_FOREACH (state, states, game->states.count) {
        if (*separator == ',' && out->len - line_start > LINE_WIDTH) {
            line_start = out->len + 1;
            g_string_append_printf(out, "\n%s", heading);
            separator = " ";
        }
        g_string_append(out, separator);
        write_name(out, &game->states, (uint32_t)state);
        separator = ", ";
    }
    g_string_append_c(out, '\n');
}

static bool write_declarations(GString *out, const lw_game *game, lw_error *err)
{
    LW_AUTO lw_set *all = lw_set_new(game->context, game->states.count, err);
    if (!all)
        return false;
    lw_set_fill(all, game->states.count);
    write_states(out, game, "states", all);
    g_string_append(out, "start ");
    write_name(out, &game->states, game->start);
    g_string_append(out, game->propositions.count ? "\n\n" : "\n");
    for (uint32_t i = 0; i < game->propositions.count; i++) {
        LW_AUTO lw_set *states = lw_game_states_with(game, i, err);
        if (!states)
            return false;
        g_autofree char *heading =
            g_strdup_printf("label %s:", lw_catalog_name(&game->propositions, i));
        write_states(out, game, heading, states);
    }
    return true;
}

static void write_cost(GString *out, const lw_game *game, GStrv agents, uint32_t cost)
{
    const uint64_t *amounts = lw_catalog_item(&game->costs, cost);
    for (uint32_t payer = 0; payer < lw_game_payers(game); payer++) {
        size_t start = out->len;
        bool pays = false;
        if (game->per_agent)
            g_string_append_printf(out, "; %s pays", agents[payer]);
        else
            g_string_append(out, "; costs");
        for (uint32_t i = 0; i < game->resource_count; i++, amounts++) {
            g_string_append_printf(out, "%s %" PRIu64, i ? "," : "", *amounts);
            pays |= *amounts != 0;
        }
        if (!pays)
            g_string_truncate(out, start);
    }
}

static void write_move(GString *out, const lw_game *game, GStrv agents, lw_edge edge)
{
    write_name(out, &game->states, edge.source);
    g_string_append(out, " -> ");
    write_name(out, &game->states, edge.target);
    if (edge.joint == LW_ANY_JOINT) {
        g_string_append(out, ": *");
    } else {
        const uint32_t *actions = lw_catalog_item(&game->joints, edge.joint);
        for (uint32_t agent = 0; agent < game->agent_count; agent++) {
            g_string_append(out, agent ? ", " : ": ");
            write_name(out, &game->actions, actions[agent]);
        }
    }
    if (edge.cost != LW_ZERO_COST)
        write_cost(out, game, agents, edge.cost);
    g_string_append_c(out, '\n');
}

/* A matrix declares its propositions, and so may have both p and P. This format may not. */
static bool check_labels(const lw_game *game, lw_error *err)
{
    lw_spellings spellings = {0};
    lw_source_text file = lw_source_text_at("", (lw_where){.file = game->file});
    bool ok = true;
    for (uint32_t i = 0; ok && i < game->propositions.count; i++)
        ok = lw_spellings_add(game->context, &spellings, 0, "label",
                              lw_slice_of(lw_catalog_name(&game->propositions, i)), &file,
                              file.text, err);
    lw_spellings_clear(&spellings);
    return ok;
}

char *lw_game_write_lines(const lw_game *game, lw_error *err)
{
    if (!check_names(game, &game->states, err) || !check_names(game, &game->actions, err) ||
        !check_labels(game, err))
        return NULL;
    g_auto(GStrv) agents = identifiers(&game->agents, game->agent_count, "agent");
    g_auto(GStrv) resources = identifiers(&game->resources, game->resource_count, "resource");
    g_autoptr(GString) out = g_string_new("game\n");
    write_list(out, "agents", agents);
    write_list(out, "resources", resources);
    if (!write_declarations(out, game, err))
        return NULL;
    for (uint32_t e = 0; e < game->edge_count; e++) {
        if (e == game->first_edge[game->edges[e].source])
            g_string_append_c(out, '\n');
        write_move(out, game, agents, game->edges[e]);
    }
    for (guint i = 0; i < game->goals->len; i++)
        g_string_append_printf(out, "%sgoal %s\n", i ? "" : "\n",
                               g_array_index(game->goals, lw_game_goal, i).text);
    return g_string_free(g_steal_pointer(&out), FALSE);
}

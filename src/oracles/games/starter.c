/* A first study for a game. */
#include "oracles/games/commands.h"

#include <inttypes.h>

#include "oracles/games/describe.h"
#include "oracles/games/query.h"
#include "oracles/games/solve/minimal.h"

/* How far an attribute goes past its largest least value, and the most values that it has. */
enum { SPARE = 2, MOST_VALUES = 50 };

static char *guess_formula(const lw_game *game)
{
    GString *out = g_string_new(NULL);
    for (uint32_t agent = 0; agent < game->agent_count; agent++)
        g_string_append_printf(out, "%c%u", agent ? ',' : '<', agent + 1);
    for (uint32_t i = 0; i < game->resource_count; i++) {
        g_autofree char *name = lw_game_name_resource(game, i);
        g_string_append_printf(out, "%s%s", i ? "," : "><", name);
    }
    if (game->propositions.count)
        g_string_append_printf(out, ">F \"%s\"",
                               lw_catalog_name(&game->propositions, game->propositions.count - 1));
    else
        g_string_append(out, ">F true");
    return g_string_free(out, FALSE);
}

/* Raises each name's entry in `most` to its largest least value; `names` lists them in order. */
static bool find_largest_values(lw_coalition_cache *coalitions, const lw_atl *formula,
                                GPtrArray *names, GArray *most, lw_error *err)
{
    if (!formula->unknown_count)
        return true;
    size_t count;
    LW_AUTO uint64_t *rows = lw_atl_minimal(coalitions, formula, &count, err);
    for (uint32_t i = 0; rows && i < formula->unknown_count; i++) {
        guint place = names->len;
        if (!g_ptr_array_find_with_equal_func(names, formula->unknowns[i], g_str_equal, &place)) {
            g_ptr_array_add(names, (char *)formula->unknowns[i]);
            g_array_set_size(most, names->len);
        }
        uint64_t *largest = &g_array_index(most, uint64_t, place);
        for (size_t row = 0; row < count; row++)
            *largest = MAX(*largest, rows[row * formula->unknown_count + i]);
    }
    return rows;
}

static void write_attribute(GString *study, const char *name, uint64_t most)
{
    uint64_t step = 1;
    while (most / step > MOST_VALUES)
        step *= 10;
    g_string_append_printf(study, "attribute %s in 0..%" PRIu64, name,
                           (most / step + SPARE) * step);
    if (step > 1)
        g_string_append_printf(study, " step %" PRIu64, step);
    g_string_append(study, ";\n");
}

static bool write_study(lw_game_query *asked, GString *study, lw_error *err)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GArray) most = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    for (guint i = 0; i < asked->formulas->len; i++)
        if (!find_largest_values(&asked->coalitions, asked->formulas->pdata[i], names, most, err))
            return false;
    if (!names->len)
        return lw_fail(err, (lw_where){.file = asked->game->file},
                       "a study of a game varies its budgets, so it needs a game with costs and a "
                       "goal with names for bounds, such as <1><time,energy>F done");
    g_string_append(study, "// The budgets to try. Each range covers the least ones that win.\n");
    for (guint i = 0; i < names->len; i++)
        write_attribute(study, names->pdata[i], g_array_index(most, uint64_t, i));
    g_string_append(study,
                    "\n// <team><budget>, then F p to reach p, G p to stay in p, or p U q.\n");
    for (guint i = 0; i < asked->formulas->len; i++) {
        const lw_atl *formula = asked->formulas->pdata[i];
        g_string_append_printf(study, "require %s;\n", formula->text);
    }
    return true;
}

bool lw_game_starter(const lw_subject *subject, GString *study, lw_error *err)
{
    if (subject->query->constants)
        return lw_fail(err, LW_NOWHERE,
                       "a game's study varies every name in a bound; leave out --const");
    g_autoptr(lw_game_query) asked =
        lw_game_query_open(subject->context, subject->query, subject->text, err);
    if (!asked || asked->formulas->len)
        return asked && write_study(asked, study, err);
    g_autofree char *formula = guess_formula(asked->game);
    lw_query query = {subject->query->model, .properties = (const char *[]){formula, NULL}};
    lw_game_query_free(asked);
    asked = lw_game_query_open(subject->context, &query, subject->text, err);
    return asked && write_study(asked, study, err);
}

#include "oracles/games/query.h"

#include "base/file.h"
#include "language/scope.h"
#include "oracles/games/formats/formats.h"

void lw_game_query_free(lw_game_query *asked)
{
    if (!asked)
        return;
    g_ptr_array_unref(asked->formulas);
    lw_model_free(asked->scope);
    lw_coalition_cache_clear(&asked->coalitions);
    lw_game_free(asked->game);
    g_free(asked);
}

static bool read_formulas(lw_game_query *self, const lw_query *query, lw_error *err)
{
    const lw_game *game = self->game;
    lw_arena *arena = lw_model_arena(self->scope);
    bool ok = true;
    if (query->properties && query->properties[0]) {
        for (const char *const *text = query->properties; ok && *text; text++)
            ok = lw_atl_parse(arena, game, *text, (lw_where){"-p", 1, 1}, self->formulas, err);
    } else if (query->property_file) {
        LW_AUTO char *text = lw_file_read(game->context, query->property_file, err);
        ok = text && lw_atl_parse(arena, game, text, (lw_where){query->property_file, 1, 1},
                                  self->formulas, err);
    } else {
        for (guint i = 0; ok && i < game->goals->len; i++) {
            const lw_game_goal *goal = &g_array_index(game->goals, lw_game_goal, i);
            ok = lw_atl_parse(arena, game, goal->text, goal->where, self->formulas, err);
        }
    }
    return ok;
}

/* A game has no constants of its own, so each setting declares one. */
static bool declare_settings(lw_model *scope, const lw_setting *settings, size_t count,
                             lw_error *err)
{
    for (size_t i = 0; i < count; i++) {
        lw_constant constant = {settings[i].name, settings[i].where, .type = settings[i].type};
        if (!lw_scope_find(scope, constant.name) && !lw_declare_constant(scope, constant, err))
            return false;
    }
    return lw_scope_resolve(scope, err);
}

static bool apply_settings(lw_game_query *self, const char *text, lw_error *err)
{
    const lw_setting *settings = NULL;
    size_t count = 0;
    if ((text && !lw_settings_parse(lw_model_arena(self->scope), text, &settings, &count, err)) ||
        !declare_settings(self->scope, settings, count, err))
        return false;
    g_autofree bool *used = g_new0(bool, self->scope->constant_count);
    for (guint i = 0; i < self->formulas->len; i++)
        if (!lw_atl_check_bounds(self->formulas->pdata[i], self->scope, true, used, err))
            return false;
    for (uint32_t i = 0; i < self->scope->constant_count; i++)
        if (!used[i])
            return lw_fail(err, LW_NOWHERE, "--const sets '%s', which no bound uses",
                           self->scope->constants[i].name);
    lw_constants *constants = lw_constants_new(self->scope, settings, count, err);
    bool ok = constants;
    for (guint i = 0; ok && i < self->formulas->len; i++)
        ok = lw_atl_set_amounts(self->formulas->pdata[i], constants, err);
    lw_constants_free(constants);
    return ok;
}

lw_game_query *lw_game_query_new(lw_context *context, const char *file, const char *text,
                                 lw_error *err)
{
    g_autoptr(lw_game_query) self = g_new0(lw_game_query, 1);
    self->formulas = g_ptr_array_new();
    self->scope = lw_model_new(context, LW_MODEL_MDP, file);
    self->coalitions.game = self->game = lw_game_read(context, file, text, err);
    return self->game ? g_steal_pointer(&self) : NULL;
}

lw_game_query *lw_game_query_open(lw_context *context, const lw_query *query, const char *text,
                                  lw_error *err)
{
    g_autoptr(lw_game_query) self = lw_game_query_new(context, query->model, text, err);
    bool ok =
        self && read_formulas(self, query, err) && apply_settings(self, query->constants, err);
    return ok ? g_steal_pointer(&self) : NULL;
}

bool lw_game_query_has_formulas(const lw_game_query *asked, lw_error *err)
{
    return asked->formulas->len ||
           lw_fail(err, (lw_where){.file = asked->game->file},
                   "the game has no goal; give a formula with -p, or a file of formulas");
}

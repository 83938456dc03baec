#include "oracles/games/query.h"

#include "base/file.h"
#include "language/scope.h"
#include "oracles/games/formats/formats.h"

void lw_game_query_free(lw_game_query *questions)
{
    if (!questions)
        return;
    g_ptr_array_unref(questions->formulas);
    lw_model_free(questions->scope);
    lw_coalition_cache_clear(&questions->teams);
    lw_game_free(questions->game);
    g_free(questions);
}

static bool read_formulas(lw_game_query *self, const lw_query *query, lw_error *err)
{
    const lw_game *game = self->game;
    bool ok = true;
    if (query->properties && query->properties[0]) {
        for (const char *const *text = query->properties; ok && *text; text++)
            ok = lw_atl_parse(game, *text, (lw_where){"-p", 1, 1}, self->formulas, err);
    } else if (query->property_file) {
        LW_AUTO char *text = lw_file_read(game->context, query->property_file, err);
        ok = text &&
             lw_atl_parse(game, text, (lw_where){query->property_file, 1, 1}, self->formulas, err);
    } else {
        for (guint i = 0; ok && i < game->goals->len; i++) {
            const lw_game_goal *goal = &g_array_index(game->goals, lw_game_goal, i);
            ok = lw_atl_parse(game, goal->text, goal->where, self->formulas, err);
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

static bool check_bounds(lw_game_query *self, lw_error *err)
{
    lw_arena *arena = lw_model_arena(self->scope);
    g_autofree bool *used = g_new0(bool, self->scope->constant_count);
    self->items = LW_ARENA_NEW(arena, lw_game_property, self->formulas->len);
    for (guint i = 0; i < self->formulas->len; i++) {
        const lw_atl *formula = self->formulas->pdata[i];
        const lw_atl_bounds *bounds = lw_atl_bounds_check(self->scope, formula, true, err);
        if (!bounds)
            return false;
        lw_atl_bounds_mention(bounds, used);
        self->items[i] =
            (lw_game_property){bounds, LW_ARENA_NEW(arena, uint64_t, formula->bound_count)};
    }
    for (uint32_t i = 0; i < self->scope->constant_count; i++)
        if (!used[i])
            return lw_fail(err, LW_NOWHERE, "--const sets '%s', which no bound uses",
                           self->scope->constants[i].name);
    return true;
}

static bool find_amounts(lw_game_query *self, const char *setting_text, lw_error *err)
{
    const lw_setting *settings = NULL;
    size_t count = 0;
    if ((setting_text &&
         !lw_settings_parse(lw_model_arena(self->scope), setting_text, &settings, &count, err)) ||
        !declare_settings(self->scope, settings, count, err) || !check_bounds(self, err))
        return false;
    lw_constants *constants = lw_constants_new(self->scope, settings, count, err);
    bool ok = constants;
    for (guint i = 0; ok && i < self->formulas->len; i++)
        ok = lw_atl_bounds_amounts(self->items[i].bounds, constants, self->items[i].amounts, err);
    lw_constants_free(constants);
    return ok;
}

lw_game_query *lw_game_query_open(lw_context *context, const lw_query *query, const char *text,
                                  lw_error *err)
{
    g_autoptr(lw_game_query) self = g_new0(lw_game_query, 1);
    self->formulas = lw_atl_list_new();
    self->scope = lw_model_new(context, LW_MODEL_MDP, query->model);
    self->teams.game = self->game = lw_game_read(context, query->model, text, err);
    if (!self->game || !read_formulas(self, query, err) ||
        !find_amounts(self, query->constants, err))
        return NULL;
    return g_steal_pointer(&self);
}

bool lw_game_query_has_formulas(const lw_game_query *questions, lw_error *err)
{
    return questions->formulas->len ||
           lw_fail(err, (lw_where){.file = questions->game->file},
                   "the game has no goal; give a formula with -p, or a file of formulas");
}

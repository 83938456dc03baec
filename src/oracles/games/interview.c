/* Each answer becomes a piece of a line, and is checked by reading that line as a file would be. */
#include "oracles/games/interview.h"

#include "oracles/games/formats/formats.h"
#include "oracles/games/formula.h"

typedef struct {
    lw_context *context;
    lw_ask_fn *ask;
    void *user;
    GString *head; /* the declarations so far */
    lw_game *game; /* as they declare it */
    lw_error *err;
} interviewer;

/* An answer is a list, which goes between `before` and `after` to make whole lines. */
typedef struct {
    const char *before, *after;
    const char *otherwise;      /* stands for an empty answer; "" if that is to be passed on */
    const char *const *choices; /* if only these will do */
    bool amounts, single;
} form;

static bool check_item(const form *shape, const char *item, lw_error *err)
{
    if (!*item)
        return lw_fail(err, LW_NOWHERE, "a comma needs something on each side");
    if (shape->amounts && item[strspn(item, "0123456789")])
        return lw_fail(err, LW_NOWHERE, "give whole numbers from 0 up, with commas between them");
    if (shape->choices && !g_strv_contains(shape->choices, item))
        return lw_fail(err, LW_NOWHERE, "answer '%s' or '%s'", shape->choices[0],
                       shape->choices[1]);
    if (strcmp(item, "*") == 0)
        return lw_fail(err, LW_NOWHERE, "give a name, not '*'");
    return !strpbrk(item, "\"\r\n") || lw_fail(err, LW_NOWHERE, "a name cannot have quotes");
}

/* The list as the line format has it, or NULL. */
static char *tidy(const form *shape, const char *answer, lw_error *err)
{
    g_auto(GStrv) items = g_strsplit(answer, ",", -1);
    if (!items[0] || (shape->single && items[1])) {
        lw_fail(err, LW_NOWHERE, items[0] ? "give only one" : "this needs an answer");
        return NULL;
    }
    g_autoptr(GString) list = g_string_new(NULL);
    for (char **item = items; *item; item++) {
        if (!check_item(shape, g_strstrip(*item), err))
            return NULL;
        const char *quote = lw_game_name_is_bare(*item) ? "" : "\"";
        g_string_append_printf(list, "%s%s%s%s", list->len ? ", " : "", quote, *item, quote);
    }
    return g_strdup(list->str);
}

static bool check_lines(const interviewer *self, const form *shape, const char *list, lw_error *err)
{
    g_autofree char *text = g_strconcat(self->head->str, shape->before, list, shape->after, NULL);
    g_autoptr(lw_game) game = lw_game_read_lines(self->context, "", text, true, err);
    if (!game || !game->goals->len)
        return game;
    const lw_game_goal *goal = &g_array_index(game->goals, lw_game_goal, 0);
    lw_arena *arena = lw_arena_new(self->context);
    bool ok = lw_atl_parse_one(arena, game, goal->text, goal->where, err);
    lw_arena_free(arena);
    return ok;
}

/* Asks until the answer is right. Returns NULL if the answers end. */
LW_PRINTF(3) static char *enquire(const interviewer *self, form shape, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *question = g_strdup_vprintf(format, args);
    va_end(args);
    for (lw_error mistake = {0};;) {
        const char *line = self->ask(self->user, mistake.status ? mistake.message : NULL, question);
        if (!lw_keep_going(self->context, self->err))
            return NULL;
        if (!line) {
            lw_fail(self->err, LW_NOWHERE, "the answers ended before the game was complete");
            return NULL;
        }
        g_autofree char *typed = g_strstrip(g_utf8_make_valid(line, -1));
        const char *answer = *typed || !shape.otherwise ? typed : shape.otherwise;
        if (!*answer && shape.otherwise)
            return g_strdup("");
        g_autofree char *list = tidy(&shape, answer, &mistake);
        if (list && (shape.choices || check_lines(self, &shape, list, &mistake)))
            return g_steal_pointer(&list);
    }
}

static bool declare(interviewer *self, form shape, const char *question)
{
    g_autofree char *list = enquire(self, shape, "%s", question);
    if (!list)
        return false;
    if (*list)
        g_string_append_printf(self->head, "%s%s\n", shape.before, list);
    lw_game_free(self->game);
    self->game = lw_game_read_lines(self->context, "", self->head->str, true, self->err);
    return self->game;
}

static char *list_names(const lw_catalog *names, const char *separator)
{
    GString *list = g_string_new(NULL);
    for (uint32_t i = 0; i < names->count; i++)
        g_string_append_printf(list, "%s%s", i ? separator : "", lw_catalog_name(names, i));
    return g_string_free(list, FALSE);
}

static bool ask_costs(const interviewer *self, GString *move)
{
    const lw_game *game = self->game;
    g_autofree char *resources = list_names(&game->resources, ", ");
    for (uint32_t agent = 0; game->resource_count && agent < game->agent_count; agent++) {
        const char *name = lw_catalog_name(&game->agents, agent);
        g_autofree char *before = g_strdup_printf("%s; %s pays ", move->str, name);
        g_autofree char *cost = enquire(self, (form){before, .otherwise = "", .amounts = true},
                                        "  What does %s pay (%s)? [nothing]", name, resources);
        if (!cost)
            return false;
        if (*cost)
            g_string_printf(move, "%s%s", before, cost);
    }
    return true;
}

/* `state` is as the line format has it. */
static bool ask_moves(const interviewer *self, const char *state, GString *file)
{
    g_autofree char *agents = list_names(&self->game->agents, ", ");
    g_autofree char *loop = g_strdup_printf("%s -> %s: ", state, state);
    g_autofree char *from = g_strdup_printf("%s -> ", state);
    g_string_append_c(file, '\n');
    for (int count = 0;; count++) {
        g_autofree char *actions = enquire(
            self, (form){loop, .otherwise = ""}, "Move %d in %s: what does each do (%s)? [%s]",
            count + 1, state, agents, count ? "no more moves" : "the game ends here");
        if (actions && !*actions && !count)
            g_string_append_printf(file, "%s*\n", loop);
        if (!actions || !*actions)
            return actions;
        g_autofree char *after = g_strconcat(": ", actions, NULL);
        g_autofree char *target =
            enquire(self, (form){from, after, .single = true}, "  Which state comes next?");
        g_autoptr(GString) move = g_string_new(NULL);
        if (target)
            g_string_printf(move, "%s%s%s", from, target, after);
        if (!target || !ask_costs(self, move))
            return false;
        g_string_append_printf(file, "%s\n", move->str);
    }
}

static bool ask_goal(const interviewer *self, GString *file)
{
    static const char *const kinds[] = {"reach", "stay", NULL};
    const lw_game *game = self->game;
    g_autofree char *everyone = list_names(&game->agents, ", ");
    g_autofree char *team = enquire(self, (form){"goal <", ">F true", .otherwise = everyone},
                                    "Who is in the team? [%s]", everyone);
    g_autofree char *kind =
        team ? enquire(self, (form){.otherwise = kinds[0], .choices = kinds, .single = true},
                       "Must the team reach some states, or stay in some for ever (reach, stay)? "
                       "[reach]")
             : NULL;
    bool reach = g_strcmp0(kind, kinds[0]) == 0;
    const char *label = reach ? "done" : "safe";
    g_autofree char *labelling = g_strdup_printf("label %s: ", label);
    g_autofree char *states =
        kind ? enquire(self, (form){.before = labelling}, "Which states?") : NULL;
    if (!states)
        return false;
    g_autofree char *unknowns = list_names(&game->resources, ",");
    g_string_append_printf(file, "\n%s%s\ngoal <%s>", labelling, states, team);
    if (game->resource_count) {
        g_autofree char *before = g_strdup_printf("goal <%s><", team);
        g_autofree char *budget =
            enquire(self, (form){before, ">F true", .otherwise = "", .amounts = true},
                    "What may the team spend (%s)? [find the least budgets]", unknowns);
        if (!budget)
            return false;
        g_string_append_printf(file, "<%s>", *budget ? budget : unknowns);
    }
    g_string_append_printf(file, "%c %s\n", reach ? 'F' : 'G', label);
    return true;
}

static bool ask_all(interviewer *self, GString *file)
{
    if (!declare(self, (form){.before = "agents "}, "Who plays? Put commas between names.") ||
        !declare(self, (form){"resources ", .otherwise = ""},
                 "What do they spend, such as time, energy? [nothing]") ||
        !declare(self, (form){.before = "states "}, "Which states can the game be in?") ||
        !declare(self, (form){"start ", .single = true}, "In which does it start?"))
        return false;
    g_string_append(file, self->head->str);
    for (uint32_t state = 0; state < self->game->states.count; state++) {
        g_autofree char *name =
            tidy(&(form){0}, lw_catalog_name(&self->game->states, state), self->err);
        if (!ask_moves(self, name, file))
            return false;
    }
    return ask_goal(self, file);
}

char *lw_game_interview(lw_context *context, lw_ask_fn *ask, void *user, lw_error *err)
{
    g_autoptr(GString) head = g_string_new("game\n");
    g_autoptr(GString) file = g_string_new(NULL);
    interviewer self = {context, ask, user, head, .err = err};
    bool ok = ask_all(&self, file);
    lw_game_free(self.game);
    return ok ? g_strdup(file->str) : NULL;
}

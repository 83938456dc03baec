/* A formula is explained from the outside in. Each node has the states in which its value needs a
 * reason, and hands those on to the operands that are the reason. */
#include "oracles/games/explain.h"

#include <inttypes.h>

#include "oracles/games/describe.h"
#include "oracles/games/oracle.h"
#include "oracles/games/query.h"
#include "oracles/games/show.h"
#include "oracles/games/solve/minimal.h"

typedef struct {
    lw_story *story; /* one of these two */
    lw_diagram *diagram;
    lw_coalition_cache *teams;
    lw_error *err;
    /* Of the formula at hand */
    const lw_atl *formula;
    const uint64_t *amounts;
    const lw_atl_checker *judge;
    lw_set *asked; /* a set of states for each node */
} explainer;

static uint32_t state_count(const explainer *self)
{
    return self->teams->game->states.count;
}

static lw_set *asked_at(const explainer *self, uint32_t node)
{
    return self->asked + node * lw_set_words(state_count(self));
}

/* Asks about an operand in `state`, if it has `value` there. */
static void ask(const explainer *self, uint32_t operand, size_t state, bool value)
{
    if (operand != LW_NONE &&
        lw_set_has(lw_atl_checker_states(self->judge, operand), state) == value)
        lw_set_add(asked_at(self, operand), state);
}

static void ask_boolean_operands(const explainer *self, uint32_t index)
{
    const lw_atl_node *node = &self->formula->nodes[index];
    LW_SET_FOREACH (state, asked_at(self, index), state_count(self)) {
        bool value = lw_set_has(lw_atl_checker_states(self->judge, index), state);
        ask(self, node->left, state, value != (node->op == LW_ATL_IMPLIES));
        ask(self, node->right, state, value != (node->op == LW_ATL_NOT));
    }
}

static void ask_temporal_operands(const explainer *self, const lw_atl_node *node,
                                  const lw_game_witness *play)
{
    for (uint32_t i = 0; i < play->positions.count; i++) {
        const lw_position *position = lw_game_witness_position(play, i);
        if (position->over || (node->op == LW_ATL_ALWAYS && play->won))
            ask(self, node->right, position->state, play->won);
        if (position->over != play->won)
            ask(self, node->left, position->state, play->won);
    }
}

static bool explain_side(explainer *self, uint32_t index, const lw_set *starts, bool won)
{
    if (lw_set_is_empty(starts, state_count(self)))
        return true;
    const lw_atl_node *node = &self->formula->nodes[index];
    const uint64_t *budget =
        node->first_bound == LW_NONE ? NULL : &self->amounts[node->first_bound];
    g_autoptr(lw_game_witness) play = lw_game_witness_new(
        self->teams->game, node->coalition, lw_atl_checker_objective(self->judge, index), budget,
        starts, won, self->err);
    if (!play)
        return false;
    ask_temporal_operands(self, node, play);
    g_autofree char *text = lw_slice_on_one_line(node->text);
    if (self->story)
        lw_game_witness_tell(play, text, self->story);
    return self->story || lw_game_witness_draw(play, text, self->diagram, self->err);
}

static bool explain_operator(explainer *self, uint32_t index)
{
    lw_set *lost = asked_at(self, index);
    LW_AUTO lw_set *won =
        lw_set_copy(self->teams->game->context, lost, state_count(self), self->err);
    if (!won)
        return false;
    lw_set_intersect(won, lw_atl_checker_states(self->judge, index), state_count(self));
    lw_set_subtract(lost, won, state_count(self));
    return explain_side(self, index, won, true) && explain_side(self, index, lost, false);
}

static void tell_verdict(const explainer *self, const lw_set *starts, bool holds)
{
    g_autofree char *text = lw_slice_on_one_line(lw_slice_of(self->formula->text));
    size_t count = lw_set_count(starts, state_count(self));
    uint32_t first = (uint32_t)lw_set_next(starts, state_count(self), 0);
    g_autofree char *others = g_strdup_printf(" and %zu more of the starts", count - 1);
    lw_story_say(self->story, "%s is %s in %s%s.", text, holds ? "true" : "false",
                 lw_catalog_name(&self->teams->game->states, first), count > 1 ? others : "");
}

/* A formula that fails is explained only in the starts where it does. `starts` may be NULL. */
static bool explain_formula(explainer *self, const lw_atl *formula, const uint64_t *amounts,
                            const lw_set *starts)
{
    const lw_game *game = self->teams->game;
    uint32_t size = state_count(self);
    uint32_t root = formula->node_count - 1;
    g_autoptr(lw_atl_checker) judge = lw_atl_checker_new(self->teams, formula, LW_NONE);
    LW_AUTO lw_set *asked =
        LW_NEW(game->context, lw_set, formula->node_count * lw_set_words(size), self->err);
    if (!asked || !lw_atl_checker_evaluate(judge, amounts, self->err))
        return false;
    *self = (explainer){self->story, self->diagram, self->teams, self->err,
                        formula,     amounts,       judge,       asked};
    lw_set *shown = asked_at(self, root);
    if (starts)
        lw_set_unite(shown, starts, size);
    else
        lw_set_add(shown, game->start);
    bool holds = lw_set_is_subset(shown, lw_atl_checker_states(judge, root), size);
    if (!holds)
        lw_set_subtract(shown, lw_atl_checker_states(judge, root), size);
    if (self->story)
        tell_verdict(self, shown, holds);
    for (uint32_t i = formula->node_count; i-- > 0;) {
        if (!lw_atl_is_strategic(&formula->nodes[i]))
            ask_boolean_operands(self, i);
        else if (!explain_operator(self, i))
            return false;
    }
    return true;
}

static void tell_least(lw_story *story, const lw_atl_bounds *bounds, const uint64_t *rows,
                       size_t count)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) chosen = g_string_new(NULL);
    g_autoptr(GString) all = g_string_new(count ? NULL : " none");
    for (uint32_t i = 0; i < bounds->unknown_count; i++) {
        g_string_append_printf(names, "%s%s", i ? "," : "", bounds->unknowns[i]);
        g_string_append_printf(chosen, "%s%s=%" PRIu64, i ? "," : "", bounds->unknowns[i],
                               count ? rows[i] : 0);
    }
    for (size_t i = 0; i < count; i++) {
        g_autofree char *row =
            lw_game_name_amounts(&rows[i * bounds->unknown_count], bounds->unknown_count);
        g_string_append_printf(all, " %s", row);
    }
    lw_story_say(story, "The least budgets (%s) that win:%s.\nWhat follows is for --const %s.",
                 names->str, all->str, chosen->str);
}

/* Gives the unknowns the first of their least values, or 0 if none will do. */
static bool settle_unknowns(const explainer *self, lw_game_property question)
{
    const lw_atl_bounds *bounds = question.bounds;
    size_t count;
    LW_AUTO uint64_t *rows =
        lw_atl_minimal(self->teams, bounds, question.amounts, &count, self->err);
    if (!rows)
        return false;
    for (uint32_t i = 0; i < bounds->formula->bound_count; i++)
        if (bounds->unknown[i] != LW_NONE)
            question.amounts[i] = count ? rows[bounds->unknown[i]] : 0;
    if (self->story)
        tell_least(self->story, bounds, rows, count);
    return true;
}

static bool explain_model(explainer *self, const lw_subject *subject)
{
    g_autoptr(lw_game_query) questions =
        lw_game_query_open(subject->context, subject->query, subject->text, self->err);
    if (!questions || (self->story && !lw_game_query_has_formulas(questions, self->err)))
        return false;
    self->teams = &questions->teams;
    for (guint i = 0; !subject->model_only && i < questions->formulas->len; i++) {
        lw_game_property question = questions->items[i];
        if ((question.bounds->unknown_count && !settle_unknowns(self, question)) ||
            !explain_formula(self, question.bounds->formula, question.amounts, NULL))
            return false;
    }
    return self->story || self->diagram->nodes->len ||
           lw_game_draw(questions->game, self->diagram, self->err);
}

static bool explain_node(explainer *self, const lw_subject *subject)
{
    lw_game_oracle *oracle = subject->study->oracle.self;
    self->teams = &oracle->teams;
    for (guint i = 0; !subject->model_only && i < oracle->formulas->len; i++) {
        const lw_atl *formula = oracle->formulas->pdata[i];
        g_autofree uint64_t *amounts = g_new(uint64_t, formula->bound_count);
        if (!lw_game_oracle_amounts(oracle, i, subject->point, amounts, self->err) ||
            !explain_formula(self, formula, amounts, oracle->starts))
            return false;
    }
    return self->story || self->diagram->nodes->len ||
           lw_game_draw(oracle->game, self->diagram, self->err);
}

static bool explain(explainer self, const lw_subject *subject)
{
    return subject->study ? explain_node(&self, subject) : explain_model(&self, subject);
}

bool lw_game_explain(const lw_subject *subject, lw_story *story, lw_error *err)
{
    return explain((explainer){.story = story, .err = err}, subject);
}

bool lw_game_illustrate(const lw_subject *subject, lw_diagram *diagram, lw_error *err)
{
    return explain((explainer){.diagram = diagram, .err = err}, subject);
}

/* A formula is explained from the outside in. Each node has the states in which its value needs a
 * reason, and hands those on to the operands that are the reason. */
#include "oracles/games/commands.h"

#include <inttypes.h>

#include "oracles/games/describe.h"
#include "oracles/games/oracle.h"
#include "oracles/games/query.h"
#include "oracles/games/show.h"
#include "oracles/games/solve/minimal.h"

typedef struct {
    lw_story *story; /* one of these two */
    lw_diagram *diagram;
    lw_coalition_cache *coalitions;
    lw_error *err;
    /* Of the formula at hand */
    const lw_atl *formula;
    const lw_atl_checker *checker;
    lw_set *needed; /* a set of states for each node */
} explainer;

static uint32_t state_count(const explainer *self)
{
    return self->coalitions->game->states.count;
}

static lw_set *needed_at(const explainer *self, uint32_t node)
{
    return self->needed + node * lw_set_words(state_count(self));
}

/* Marks an operand as a reason in `state`, if it has `value` there. */
static void need(const explainer *self, uint32_t operand, size_t state, bool value)
{
    if (operand != LW_NONE &&
        lw_set_has(lw_atl_checker_states(self->checker, operand), state) == value)
        lw_set_add(needed_at(self, operand), state);
}

static void need_boolean_operands(const explainer *self, uint32_t index)
{
    const lw_atl_node *node = &self->formula->nodes[index];
    LW_SET_FOREACH (state, needed_at(self, index), state_count(self)) {
        bool value = lw_set_has(lw_atl_checker_states(self->checker, index), state);
        need(self, node->left, state, value != (node->op == LW_ATL_IMPLIES));
        need(self, node->right, state, value != (node->op == LW_ATL_NOT));
    }
}

static void need_temporal_operands(const explainer *self, const lw_atl_node *node,
                                   const lw_game_witness *witness)
{
    for (uint32_t i = 0; i < witness->positions.count; i++) {
        const lw_position *position = lw_game_witness_position(witness, i);
        if (position->over || (node->op == LW_ATL_ALWAYS && witness->won))
            need(self, node->right, position->state, witness->won);
        if (position->over != witness->won)
            need(self, node->left, position->state, witness->won);
    }
}

static bool explain_side(explainer *self, uint32_t index, const lw_set *starts, bool won)
{
    if (lw_set_is_empty(starts, state_count(self)))
        return true;
    const lw_atl_node *node = &self->formula->nodes[index];
    const uint64_t *budget =
        node->first_bound == LW_NONE ? NULL : &self->formula->amounts[node->first_bound];
    g_autoptr(lw_game_witness) witness = lw_game_witness_new(
        self->coalitions->game, node->coalition, lw_atl_checker_objective(self->checker, index),
        budget, starts, won, self->err);
    if (!witness)
        return false;
    need_temporal_operands(self, node, witness);
    g_autofree char *text = lw_slice_on_one_line(node->text);
    if (self->story)
        lw_game_witness_tell(witness, text, self->story);
    return self->story || lw_game_witness_draw(witness, text, self->diagram, self->err);
}

static bool explain_operator(explainer *self, uint32_t index)
{
    lw_set *lost = needed_at(self, index);
    LW_AUTO lw_set *won =
        lw_set_copy(self->coalitions->game->context, lost, state_count(self), self->err);
    if (!won)
        return false;
    lw_set_intersect(won, lw_atl_checker_states(self->checker, index), state_count(self));
    lw_set_subtract(lost, won, state_count(self));
    return explain_side(self, index, won, true) && explain_side(self, index, lost, false);
}

static void tell_verdict(const explainer *self, const lw_set *starts, bool holds)
{
    size_t count = lw_set_count(starts, state_count(self));
    uint32_t first = (uint32_t)lw_set_next(starts, state_count(self), 0);
    g_autofree char *others = g_strdup_printf(" and %zu more of the starts", count - 1);
    lw_story_say(self->story, "%s is %s in %s%s.", self->formula->text, holds ? "true" : "false",
                 lw_catalog_name(&self->coalitions->game->states, first), count > 1 ? others : "");
}

/* A formula that fails is explained only in the starts where it does. `starts` may be NULL. */
static bool explain_formula(explainer *self, const lw_atl *formula, const lw_set *starts)
{
    const lw_game *game = self->coalitions->game;
    uint32_t size = state_count(self);
    uint32_t root = formula->node_count - 1;
    g_autoptr(lw_atl_checker) checker = lw_atl_checker_new(self->coalitions, formula, LW_NONE);
    LW_AUTO lw_set *needed =
        LW_NEW(game->context, lw_set, formula->node_count * lw_set_words(size), self->err);
    if (!needed || !lw_atl_checker_evaluate(checker, formula->amounts, self->err))
        return false;
    *self = (explainer){self->story, self->diagram, self->coalitions, self->err, formula,
                        checker,     needed};
    lw_set *shown = needed_at(self, root);
    if (starts)
        lw_set_unite(shown, starts, size);
    else
        lw_set_add(shown, game->start);
    bool holds = lw_set_is_subset(shown, lw_atl_checker_states(checker, root), size);
    if (!holds)
        lw_set_subtract(shown, lw_atl_checker_states(checker, root), size);
    if (self->story)
        tell_verdict(self, shown, holds);
    for (uint32_t i = formula->node_count; i-- > 0;) {
        if (!lw_atl_is_strategic(&formula->nodes[i]))
            need_boolean_operands(self, i);
        else if (!explain_operator(self, i))
            return false;
    }
    return true;
}

static void tell_least(lw_story *story, const lw_atl *formula, const uint64_t *rows, size_t count)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) chosen = g_string_new(NULL);
    g_autoptr(GString) all = g_string_new(count ? NULL : " none");
    for (uint32_t i = 0; i < formula->unknown_count; i++) {
        g_string_append_printf(names, "%s%s", i ? "," : "", formula->unknowns[i]);
        g_string_append_printf(chosen, "%s%s=%" PRIu64, i ? "," : "", formula->unknowns[i],
                               count ? rows[i] : 0);
    }
    for (size_t i = 0; i < count; i++) {
        g_autofree char *row =
            lw_game_name_amounts(&rows[i * formula->unknown_count], formula->unknown_count);
        g_string_append_printf(all, " %s", row);
    }
    lw_story_say(story, "The least budgets (%s) that win:%s.\nWhat follows is for --const %s.",
                 names->str, all->str, chosen->str);
}

/* Gives the unknowns the first of their least values, or 0 if none will do. */
static bool choose_unknowns(const explainer *self, lw_atl *formula)
{
    size_t count;
    LW_AUTO uint64_t *rows = lw_atl_minimal(self->coalitions, formula, &count, self->err);
    if (!rows)
        return false;
    for (uint32_t i = 0; i < formula->bound_count; i++)
        if (formula->bounds[i].unknown != LW_NONE)
            formula->amounts[i] = count ? rows[formula->bounds[i].unknown] : 0;
    if (self->story)
        tell_least(self->story, formula, rows, count);
    return true;
}

static bool explain_all(explainer *self, lw_game_query *asked, const lw_set *starts,
                        bool model_only)
{
    self->coalitions = &asked->coalitions;
    for (guint i = 0; !model_only && i < asked->formulas->len; i++) {
        lw_atl *formula = asked->formulas->pdata[i];
        if ((formula->unknown_count && !choose_unknowns(self, formula)) ||
            !explain_formula(self, formula, starts))
            return false;
    }
    return self->story || self->diagram->nodes->len ||
           lw_game_draw(asked->game, self->diagram, self->err);
}

static bool explain(explainer self, const lw_subject *subject)
{
    if (subject->study) {
        lw_game_oracle *oracle = subject->study->oracle.self;
        return (subject->model_only || lw_game_oracle_move_to(oracle, subject->point, self.err)) &&
               explain_all(&self, oracle->asked, oracle->starts, subject->model_only);
    }
    g_autoptr(lw_game_query) asked =
        lw_game_query_open(subject->context, subject->query, subject->text, self.err);
    return asked && (!self.story || lw_game_query_has_formulas(asked, self.err)) &&
           explain_all(&self, asked, NULL, subject->model_only);
}

bool lw_game_explain(const lw_subject *subject, lw_story *story, lw_error *err)
{
    return explain((explainer){.story = story, .err = err}, subject);
}

bool lw_game_illustrate(const lw_subject *subject, lw_diagram *diagram, lw_error *err)
{
    return explain((explainer){.diagram = diagram, .err = err}, subject);
}

#include "checker/conditional/parts.h"

#include "checker/problem.h"
#include "solvers/rows.h"

/* The share of a quotient's precision that each of its parts may use. */
#define PRECISION_SHARE (1.0 / 8)

static bool is_plain_until(const lw_expr *path)
{
    if (path->op < LW_OP_EVENTUALLY || path->op > LW_OP_RELEASE)
        return false;
    const lw_details *details = path->details;
    return path->args[0]->type != LW_TYPE_PATH &&
           path->args[path->count - 1]->type != LW_TYPE_PATH && !details->interval.low &&
           !details->interval.high && !details->reward_bound_count;
}

bool lw_until_init(lw_until *until, const lw_question *question, const lw_expr *path,
                   const char *where, lw_error *err)
{
    *until = (lw_until){0};
    for (; path->op == LW_OP_NOT; path = path->args[0])
        until->negated = !until->negated;
    if (!is_plain_until(path))
        return lw_unsupported(err, path->where,
                              "%s, each side of '||' is supported only as one F, G, U, W or R "
                              "without a bound",
                              where);
    until->negated ^= path->op != LW_OP_EVENTUALLY && path->op != LW_OP_UNTIL;
    const lw_eval_context *eval = &question->eval;
    lw_question part = lw_question_on_path(question, path);
    const lw_expr *first, *last;
    lw_question_atoms(&part, &first, &last);
    LW_AUTO lw_set *stay = lw_set_copy_or_all(
        eval->context, first ? lw_question_atom(question, first) : NULL, eval->size, err);
    until->goal = lw_set_copy(eval->context, lw_question_atom(question, last), eval->size, err);
    LW_AUTO lw_set *all = lw_set_copy_or_all(eval->context, NULL, eval->size, err);
    if (!stay || !until->goal || !all)
        return false;
    for (size_t i = 0; i < lw_set_words(eval->size); i++) {
        lw_question_read_atoms(&part, &stay[i], &until->goal[i]);
        if (!first)
            stay[i] = all[i];
    }
    lw_set_intersect(stay, all, eval->size);
    lw_set_intersect(until->goal, all, eval->size);
    until->stay = lw_graph_until(eval->checker->graph, LW_SOME_RUN, stay, until->goal, NULL, err);
    return until->stay != NULL;
}

void lw_until_clear(lw_until *until)
{
    lw_free(until->stay);
    lw_free(until->goal);
}

bool lw_solve_for_quotient(const lw_graph_objective *posed, const lw_space *space,
                           lw_effort_level effort, lw_column *column, lw_error *err)
{
    lw_start_options options = {.accuracy.precision = lw_effort_precision(effort) * PRECISION_SHARE,
                                .exactly = effort == LW_EFFORT_EXACT};
    if (!lw_column_init(column, space->context, posed->start_count, err) ||
        !lw_objective_solve_starts(posed, space, &options, column, err))
        return false;
    for (size_t i = 0; options.exactly && i < column->count; i++)
        lw_value_make_exact(&column->items[i]);
    return true;
}

bool lw_path_probabilities(const lw_question *question, const lw_expr *path, const lw_set *wanted,
                           lw_effort_level effort, lw_column *column, lw_error *err)
{
    lw_question part = lw_question_on_path(question, path);
    g_auto(lw_problem) problem = {0};
    return lw_problem_init(&problem, &part, wanted, err) &&
           lw_solve_for_quotient(&problem.posed, question->eval.space, effort, column, err);
}

bool lw_refuse_impossible_condition(const lw_question *question, size_t state, lw_error *err)
{
    const lw_expr *condition = question->path->args[1];
    const lw_mdp *rows = &question->eval.space->mdp;
    g_autofree char *text = lw_expr_text(condition);
    g_autofree char *example = lw_space_describe(question->eval.space, state);
    return lw_fail(err, condition->where,
                   "the condition %.150s has probability 0%s from the state %s, so there is no "
                   "conditional value",
                   text, rows->choice_count > rows->state_count ? " under every controller" : "",
                   example);
}

/* On a chain, P [ a || b ] = P(a & b) / (P(a & b) + P(!a & b)). Both have a relative precision, so
 * a rare condition costs nothing. Rewards are in reward.c, and mdps in restart.c. */
#include "checker/conditional/conditional.h"

#include "checker/conditional/parts.h"
#include "checker/conditional/restart.h"
#include "checker/conditional/reward.h"

static bool divide_probabilities(const lw_question *question, const lw_set *wanted,
                                 lw_effort_level effort, lw_column *column, lw_error *err)
{
    /* It is the same tree with another operator, and nothing is cached under its address. */
    lw_expr both = *question->path;
    both.op = LW_OP_AND;
    both.details = NULL;
    lw_expr violated = {.op = LW_OP_NOT, .type = LW_TYPE_PATH, .count = 1, .args = both.args};
    lw_expr only_condition = both;
    only_condition.args = (const lw_expr *[]){&violated, both.args[1]};
    LW_AUTO_COLUMN lw_column met = {0}, missed = {0};
    if (!lw_path_probabilities(question, &both, wanted, effort, &met, err) ||
        !lw_path_probabilities(question, &only_condition, wanted, effort, &missed, err))
        return false;
    lw_where where = question->expr->where;
    size_t at = 0;
    LW_SET_FOREACH (state, wanted, question->eval.size) {
        lw_value *yes = &met.items[at], *no = &missed.items[at], *result = &column->items[at++];
        if (yes->bounds.upper == 0 && no->bounds.upper == 0)
            return lw_refuse_impossible_condition(question, state, err);
        if (yes->bounds.upper == 0 || no->bounds.upper == 0) {
            result->bounds.lower = result->bounds.upper = no->bounds.upper == 0;
            continue;
        }
        lw_value_copy(result, yes);
        if (!lw_value_apply(LW_OP_ADD, false, where, no, yes, err) ||
            !lw_value_apply(LW_OP_DIVIDE, false, where, result, no, err))
            return false;
        if (no->bounds.lower == 0 && !result->exact)
            result->bounds = (lw_bounds){0, 1};
        result->bounds.upper = MIN(result->bounds.upper, 1);
    }
    return true;
}

bool lw_conditional_solve(const lw_question *question, const lw_set *wanted, lw_effort_level effort,
                          lw_column *column, lw_error *err)
{
    const lw_mdp *rows = &question->eval.space->mdp;
    bool chain = rows->choice_count == rows->state_count;
    if (question->rewards && !chain)
        return lw_unsupported(err, question->path->where,
                              "a conditional reward is not supported on a model with choices");
    if (question->rewards)
        return lw_conditional_reward(question, wanted, effort, column, err);
    return (chain ? divide_probabilities : lw_conditional_by_restarts)(question, wanted, effort,
                                                                       column, err);
}

#include "checker/deadlock.h"

#include "checker/conditional/parts.h"
#include "checker/evaluate.h"
#include "checker/problem.h"
#include "solvers/rows.h"

/* The nearest deadlock that counts. */
typedef struct {
    uint32_t state; /* LW_NONE if there is none */
    uint32_t steps;
} nearest_deadlock;

/* Breadth first from `from`, never leaving a state outside `open`. */
static bool find_nearest(const lw_graph *graph, const lw_set *from, const lw_set *open,
                         const lw_set *allowed, const lw_set *sought, nearest_deadlock *found,
                         lw_error *err)
{
    const lw_mdp *rows = lw_graph_rows(graph);
    if (lw_set_is_empty(sought, rows->state_count))
        return true;
    lw_context *context = lw_graph_context(graph);
    LW_AUTO lw_set *seen = lw_set_copy(context, from, rows->state_count, err);
    LW_AUTO uint32_t *queue = seen ? LW_NEW(context, uint32_t, rows->state_count, err) : NULL;
    if (!queue)
        return false;
    uint32_t count = 0;
    LW_SET_FOREACH (state, from, rows->state_count)
        queue[count++] = state;
    for (uint32_t at = 0, steps = 0, layer_end = count; at < count; at++) {
        if (at == layer_end) {
            steps++;
            layer_end = count;
        }
        if (lw_set_has(sought, queue[at])) {
            *found = (nearest_deadlock){queue[at], steps};
            break;
        }
        if (!lw_set_admits(open, queue[at]))
            continue;
        LW_FOREACH_CHOICE (choice, rows, queue[at])
            LW_FOREACH_ENTRY (entry, rows, choice)
                if (lw_set_admits(allowed, choice) && !lw_set_has(seen, rows->target[entry])) {
                    lw_set_add(seen, rows->target[entry]);
                    queue[count++] = rows->target[entry];
                }
    }
    return true;
}

/* Whether staying in an unsettled deadlock for good is on the high side of the operator's value. */
static bool raises_value(const lw_question *question, size_t state)
{
    const lw_rewards *rewards = question->rewards;
    if (question->measure == LW_MEASURE_REWARD_UNTIL)
        return true;
    if (rewards)
        return rewards->state && lw_weights_values(rewards->values)[rewards->state[state]] > 0;
    return lw_set_has(question->sets.goal, state) != (question->measure == LW_MEASURE_NOT_UNTIL);
}

static bool search_on_space(const lw_question *question, const lw_set *from, bool high_helps,
                            nearest_deadlock *found, lw_error *err)
{
    const lw_eval_context *eval = &question->eval;
    LW_AUTO lw_set *open = lw_question_terminal_states(question, err);
    LW_AUTO lw_set *helpful = open ? lw_set_new(eval->context, eval->size, err) : NULL;
    if (!helpful)
        return false;
    lw_set_invert(open, eval->size);
    if (question->sets.keep)
        lw_set_intersect(open, question->sets.keep, eval->size);
    LW_SET_FOREACH (state, eval->space->deadlocks, eval->size)
        if (lw_set_has(open, state) && raises_value(question, state) == high_helps)
            lw_set_add(helpful, state);
    return find_nearest(eval->checker->graph, from, open, question->sets.allowed, helpful, found,
                        err);
}

static bool search_on_product(const lw_question *question, const lw_set *from, bool high_helps,
                              nearest_deadlock *found, lw_error *err)
{
    g_auto(lw_problem) problem = {0};
    if (!lw_problem_init(&problem, question, from, err))
        return false;
    const lw_objective *objective = &problem.posed.objective;
    const lw_product *product = &problem.product;
    LW_AUTO lw_set *helpful =
        lw_graph_until(problem.posed.graph, LW_SOME_RUN, NULL, objective->goal, NULL, err);
    if (!helpful)
        return false;
    if ((objective->measure == LW_MEASURE_UNTIL) != high_helps)
        lw_set_invert(helpful, product->mdp.state_count);
    LW_SET_FOREACH (state, helpful, product->mdp.state_count)
        if (product->state[state] == LW_NONE ||
            !lw_set_has(question->eval.space->deadlocks, product->state[state]))
            lw_set_remove(helpful, state);
    if (!find_nearest(problem.posed.graph, objective->wanted, NULL, objective->allowed, helpful,
                      found, err))
        return false;
    if (found->state != LW_NONE)
        found->state = product->state[found->state];
    return true;
}

/* Where an operator is evaluated. */
typedef struct {
    const lw_set *states;
    const lw_key *key;
} origin;

static const nearest_deadlock *search(const lw_question *question, origin from, bool high_helps,
                                      lw_error *err)
{
    g_auto(lw_key) key = lw_key_extend(from.key, 'd');
    lw_question_key_path(question, &key);
    lw_question_key_rewards(question, &key);
    lw_question_key_limits(question, &key);
    lw_key_add(&key, high_helps);
    const nearest_deadlock *known = lw_lookup_result(&question->eval, &key);
    if (known)
        return known;
    nearest_deadlock found = {.state = LW_NONE};
    if (!(question->kind == LW_QUESTION_PRODUCT
              ? search_on_product(question, from.states, high_helps, &found, err)
              : search_on_space(question, from.states, high_helps, &found, err)))
        return NULL;
    return lw_store_result(&question->eval, &key, g_memdup2(&found, sizeof found), g_free,
                           sizeof found);
}

/* A deadlock changes nothing until its self-loop is taken. */
static bool is_in_time(const lw_question *question, uint32_t steps)
{
    if (question->kind != LW_QUESTION_BOUNDED)
        return true;
    if (question->bounded == LW_BOUNDED_NEXT)
        return steps == 0;
    return question->no_deadline || !lw_question_counts_steps(question) ||
           mpq_cmp_ui(question->to.value, steps, 1) > 0;
}

/* A deadlock that is in reach at all may still lie beyond a reward bound. */
static const nearest_deadlock *search_within_budget(const lw_question *question, origin from,
                                                    bool high_helps, lw_error *err)
{
    const nearest_deadlock *found = search(question, from, high_helps, err);
    if (!found || found->state == LW_NONE || !question->clock || question->enforced)
        return found;
    lw_question counted = *question;
    counted.kind = LW_QUESTION_PRODUCT;
    counted.counts_rewards = true;
    return search(&counted, from, high_helps, err);
}

static bool refuse_in_question(const lw_question *question, origin from, lw_polarity helps,
                               lw_error *err)
{
    const lw_expr *expr = question->expr;
    for (lw_polarity way = LW_SAME_WAY; way <= LW_OPPOSITE_WAY; way++) {
        if (!(helps & way))
            continue;
        const nearest_deadlock *found =
            search_within_budget(question, from, (way == LW_SAME_WAY) != lw_is_ceiling(expr), err);
        if (!found)
            return false;
        if (found->state == LW_NONE || !is_in_time(question, found->steps))
            continue;
        g_autofree char *example = lw_space_describe(question->eval.space, found->state);
        return lw_fail(err, expr->where,
                       "the model has a deadlock in the state %s, and a run that is stuck there "
                       "counts in this requirement's favour; give the state a command, or add "
                       "'allow deadlocks;' to the study if it is meant",
                       example);
    }
    return true;
}

static bool refuse_in_operator(const lw_eval_context *eval, const lw_expr *expr,
                               const lw_limits *limits, origin from, lw_polarity helps,
                               lw_error *err)
{
    g_auto(lw_question) question = {0};
    if (!lw_question_of(&question, eval, expr, limits, err))
        return false;
    /* A quantile may try any bound. */
    if (lw_sought_bound(expr)) {
        question.kind = LW_QUESTION_UNBOUNDED;
        question.clock = NULL;
    }
    if (question.path->op != LW_OP_CONDITIONAL)
        return refuse_in_question(&question, from, helps, err);
    /* A stuck run also helps if it is left out of the count, or is let in. */
    lw_question path = lw_question_on_path(&question, question.path->args[0]);
    lw_question condition = lw_question_on_path(&question, question.path->args[1]);
    return refuse_in_question(&path, from, question.rewards ? lw_polarity_flip(helps) : helps,
                              err) &&
           refuse_in_question(&condition, from, LW_BOTH_WAYS, err);
}

/* An operator inside another one, or inside a filter, may be read in any state. */
static bool refuse_in(const lw_eval_context *eval, const lw_expr *expr, const lw_limits *limits,
                      origin from, origin anywhere, lw_polarity helps, lw_error *err)
{
    if (!(expr->reads & LW_READS_OPERATOR))
        return true;
    if (lw_has_runs(expr) && !refuse_in_operator(eval, expr, limits, from, helps, err))
        return false;
    bool moves = expr->details && expr->op != LW_OP_QUANTILE;
    for (uint32_t i = 0; i < expr->count; i++)
        if (!refuse_in(eval, expr->args[i], NULL, moves ? anywhere : from, anywhere,
                       lw_operand_polarity(expr, i, helps), err))
            return false;
    return true;
}

bool lw_refuse_helpful_deadlocks(const lw_eval_context *eval, const lw_expr *requirement,
                                 const lw_limits *limits, const lw_set *starts,
                                 const lw_key *start_key, lw_error *err)
{
    g_auto(lw_key) all_key = lw_key_new('a');
    const lw_set *all = lw_lookup_result(eval, &all_key);
    if (!all) {
        lw_set *made = lw_set_copy_or_all(eval->context, NULL, eval->size, err);
        if (!made)
            return false;
        all = lw_store_result(eval, &all_key, made, lw_free, lw_set_bytes(eval->size));
    }
    return refuse_in(eval, requirement, limits, (origin){starts, start_key},
                     (origin){all, &all_key}, LW_SAME_WAY, err);
}

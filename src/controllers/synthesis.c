#include "controllers/synthesis.h"

#include "checker/dispatch.h"
#include "controllers/decisions.h"
#include "solvers/rows.h"

void lw_synthesis_clear(lw_synthesis *control)
{
    lw_problem_clear(&control->problem);
    if (control->unfolding)
        lw_unfolding_clear(control->unfolding);
    g_free(control->unfolding);
    lw_free(control->reachable);
    lw_free(control->allowed);
    lw_free(control->values);
    lw_free(control->strategy);
    *control = (lw_synthesis){0};
}

bool lw_synthesis_is_terminal(const lw_synthesis *control, uint32_t state)
{
    const lw_objective *objective = &control->objective;
    if (control->product)
        return state == LW_PRODUCT_REJECTED || lw_set_has(control->product->accepted, state);
    if (control->rule.kind == LW_PAYOFF_LONG_RUN)
        return false;
    return !lw_set_admits(objective->stay, state) ||
           !lw_set_admits(control->question->sets.keep, state) ||
           (!lw_payoff_has_lower_bound(&control->rule) && objective->goal &&
            lw_set_has(objective->goal, state));
}

lw_set *lw_synthesis_starts(const lw_synthesis *control, lw_error *err)
{
    lw_set *starts = lw_set_new(control->question->eval.context, control->rows->state_count, err);
    for (size_t i = 0; starts && i < control->start_count; i++)
        lw_set_add(starts, control->starts[i]);
    return starts;
}

lw_set *lw_synthesis_policy_choices(const lw_synthesis *control, lw_error *err)
{
    const lw_mdp *rows = control->rows;
    lw_set *taken = lw_set_new(control->question->eval.context, rows->choice_count, err);
    for (uint32_t state = 0; taken && state < rows->state_count; state++)
        if (!lw_synthesis_is_terminal(control, state) && lw_set_admits(control->reachable, state) &&
            control->strategy[state] != LW_NONE)
            lw_set_add(taken, control->strategy[state]);
    return taken;
}

uint32_t lw_synthesis_target(const lw_synthesis *control, uint32_t state, uint32_t entry)
{
    const lw_product *product = control->product;
    if (product && product->entry[entry] == LW_NONE)
        return product->state[state];
    return control->question->eval.space->mdp.target[product ? product->entry[entry] : entry];
}

bool lw_synthesis_breaches(const lw_synthesis *control, uint32_t state, uint32_t entry)
{
    return lw_synthesis_is_terminal(control, control->rows->target[entry]) &&
           !lw_set_admits(control->question->kept, lw_synthesis_target(control, state, entry)) &&
           !(control->product && lw_set_has(control->product->overspent, entry));
}

static bool pose_problem(lw_synthesis *control, const lw_question *question, const lw_set *starts,
                         lw_error *err)
{
    lw_problem *problem = &control->problem;
    if (!lw_problem_init(problem, question, starts, err))
        return false;
    control->graph = problem->graph;
    control->product = problem->product.graph ? &problem->product : NULL;
    control->objective = problem->divergence.original;
    control->rewards = problem->rewards;
    control->starts = problem->starts;
    return true;
}

static bool pose_unfolded(lw_synthesis *control, const lw_set *starts, uint32_t limit,
                          lw_error *err)
{
    lw_bounded_query query = lw_question_query(control->question);
    lw_window window = lw_question_window(control->question);
    query.windows = &window;
    query.window_count = 1;
    query.wanted = starts;
    lw_unfolding *unfolding = control->unfolding = g_new0(lw_unfolding, 1);
    if (!lw_bounded_unfold(&query, 0, 0, limit, unfolding, err))
        return false;
    if (unfolding->product.too_large)
        return lw_unsupported(err, LW_NOWHERE,
                              "a controller that counts up to this bound has more than %u states",
                              limit);
    control->graph = unfolding->product.graph;
    control->product = &unfolding->product;
    control->objective = unfolding->divergence.original;
    control->rewards = query.rewards ? &unfolding->rewards : NULL;
    control->starts = unfolding->product.start;
    return true;
}

static bool leaves_bound_to_rule(const lw_question *question)
{
    const lw_space *space = question->eval.space;
    return question->kind == LW_QUESTION_BOUNDED && space->model->kind != LW_MODEL_MDP &&
           !question->clock && question->bounded != LW_BOUNDED_NEXT &&
           (space->mdp.rates || !lw_question_has_lower_bound(question));
}

/* Of the graph; NULL unless time must diverge. */
static const lw_set *ticks_of(const lw_synthesis *control)
{
    return control->unfolding ? control->unfolding->divergence.ticks
                              : control->problem.divergence.ticks;
}

/* What was decided for another model may leave no way to let time pass in this one. */
static bool keep_divergent(lw_synthesis *control, lw_error *err)
{
    uint32_t size = control->rows->state_count;
    LW_AUTO lw_set *settled = lw_set_new(control->question->eval.context, size, err);
    for (uint32_t state = 0; settled && state < size; state++)
        if (lw_synthesis_is_terminal(control, state))
            lw_set_add(settled, state);
    LW_AUTO lw_set *divergent = settled ? lw_divergent_states(control->graph, ticks_of(control),
                                                              settled, &control->allowed, err)
                                        : NULL;
    for (size_t i = 0; divergent && i < control->start_count; i++)
        if (!lw_set_has(divergent, control->starts[i]))
            return lw_unsupported(err, LW_NOWHERE, "the controller stops time in this model");
    return divergent != NULL;
}

static bool pose(lw_synthesis *control, const lw_set *starts, uint32_t limit, lw_error *err)
{
    const lw_question *question = control->question;
    if (question->undecided_atoms)
        return lw_unsupported(err, LW_NOWHERE,
                              "an operator inside this one is undecided in some states, so its "
                              "runs cannot be judged");
    bool timed = leaves_bound_to_rule(question);
    if (!(question->kind == LW_QUESTION_BOUNDED && !timed
              ? pose_unfolded(control, starts, limit, err)
              : pose_problem(control, question, starts, err)))
        return false;
    control->rows = lw_graph_rows(control->graph);
    control->rule = timed ? lw_payoff_of_question(question)
                          : lw_payoff_of_objective(question, control->objective.measure);
    control->start_count = lw_set_count(starts, question->eval.size);
    if (!question->decisions)
        return true;
    control->allowed = lw_decisions_allow(question->decisions, control, err);
    control->objective.allowed = control->allowed;
    return control->allowed && (!ticks_of(control) || keep_divergent(control, err));
}

/* The controller must be optimal, and its value known, wherever a run may come. */
static bool want_reachable(lw_synthesis *control, const lw_set *starts, lw_error *err)
{
    control->objective.wanted = NULL;
    if (control->product)
        return true;
    uint32_t size = control->rows->state_count;
    LW_AUTO lw_set *open = lw_set_new(control->question->eval.context, size, err);
    for (uint32_t state = 0; open && state < size; state++)
        if (!lw_synthesis_is_terminal(control, state))
            lw_set_add(open, state);
    control->objective.wanted = control->reachable =
        open ? lw_graph_reachable(control->graph, starts, open, control->objective.allowed, err)
             : NULL;
    return control->reachable != NULL;
}

static bool solve_objective(lw_synthesis *control, const lw_objective *objective,
                            const lw_set *preferred, lw_error *err)
{
    lw_solve_options options = {.policy = control->strategy, .preferred = preferred};
    if (control->rewards && control->rewards->negative) {
        lw_signed_query query = {control->graph, objective, .rewards = control->rewards};
        return lw_measure_signed(control->question, control->product, query, &options,
                                 control->values, err);
    }
    lw_plan *plan = lw_plan_new(control->graph, objective, control->rewards, err);
    if (!plan)
        return false;
    bool ok = lw_plan_solve(plan, control->question->eval.space->mdp.weights, control->rewards,
                            &options, control->values, err);
    lw_plan_free(plan);
    return ok;
}

bool lw_synthesis_solve(lw_synthesis *control, const lw_set *preferred, lw_error *err)
{
    const lw_set *ticks = ticks_of(control);
    lw_objective objective = control->objective;
    if (!ticks)
        return solve_objective(control, &objective, preferred, err);
    g_auto(lw_restatement) restatement = {0};
    return lw_restate_for_divergence(control->graph, ticks, control->rewards, false, &objective,
                                     &restatement, err) &&
           solve_objective(control, &objective, preferred, err) &&
           lw_make_divergent(control->graph, ticks, &control->objective, &restatement,
                             control->values, control->strategy, err);
}

static lw_set *find_careful_choices(const lw_synthesis *control, lw_error *err)
{
    const lw_mdp *rows = control->rows;
    lw_set *careful =
        lw_set_copy_or_all(control->question->eval.context, NULL, rows->choice_count, err);
    for (uint32_t state = 0; careful && state < rows->state_count; state++) {
        if (lw_synthesis_is_terminal(control, state))
            continue;
        LW_FOREACH_CHOICE (choice, rows, state)
            LW_FOREACH_ENTRY (entry, rows, choice)
                if (lw_synthesis_breaches(control, state, entry))
                    lw_set_remove(careful, choice);
    }
    return careful;
}

static bool solve_first(lw_synthesis *control, const lw_set *starts, lw_error *err)
{
    lw_context *context = control->question->eval.context;
    const lw_mdp *rows = control->rows;
    bool may_prefer = control->question->kept && rows->choice_count > rows->state_count;
    LW_AUTO lw_set *careful = may_prefer ? find_careful_choices(control, err) : NULL;
    return (careful || !may_prefer) &&
           LW_RESERVE(context, control->values, rows->state_count, err) &&
           LW_RESERVE(context, control->strategy, rows->state_count, err) &&
           want_reachable(control, starts, err) && lw_synthesis_solve(control, careful, err);
}

bool lw_synthesis_init(lw_synthesis *control, const lw_question *question, const lw_set *starts,
                       uint32_t limit, lw_error *err)
{
    *control = (lw_synthesis){.question = question};
    return (pose(control, starts, limit, err) &&
            (lw_payoff_is_bounded(&control->rule) || solve_first(control, starts, err))) ||
           lw_locate_error(question->expr, err);
}

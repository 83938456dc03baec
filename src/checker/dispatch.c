#include "checker/dispatch.h"

#include "checker/problem.h"
#include "checker/timed.h"
#include "solvers/rows.h"

/* A little finer than is promised, which leaves room for the rounding of a mean. */
#define NORMAL_PRECISION (0.99 * LW_DEFAULT_PRECISION)
#define FINE_PRECISION 1e-12
/* What a plan or a product takes for each state and each entry, roughly. */
#define PLAN_BYTES_PER_ITEM 16

double lw_effort_precision(lw_effort_level effort)
{
    return effort == LW_EFFORT_NORMAL ? NORMAL_PRECISION : FINE_PRECISION;
}

bool lw_locate_error(const lw_expr *expr, lw_error *err)
{
    if (err->line || !expr->where.file ||
        (err->status != LW_BAD_INPUT && err->status != LW_UNSUPPORTED))
        return false;
    g_strlcpy(err->file, expr->where.file, sizeof err->file);
    err->line = expr->where.line;
    err->column = expr->where.column;
    return false;
}

/* Equal bounds are exact already, and better than an irrational solution. */
static void learn_exactly(lw_value *value, mpq_srcptr exact, bool irrational)
{
    if (value->bounds.lower == value->bounds.upper)
        return;
    if (exact)
        lw_value_set_exact(value, exact, irrational);
    else
        lw_value_set_bounds(value, (lw_bounds){INFINITY, INFINITY});
}

/* With a bound */

static void take_bounds(void *user, size_t variant G_GNUC_UNUSED, size_t window G_GNUC_UNUSED,
                        const lw_bounds *values)
{
    lw_column *column = user;
    for (size_t i = 0; i < column->count; i++)
        column->items[i].bounds = values[i];
}

static bool take_exact(void *user, size_t window G_GNUC_UNUSED, const mpq_srcptr *values,
                       bool irrational, lw_error *err G_GNUC_UNUSED)
{
    lw_column *column = user;
    for (size_t i = 0; i < column->count; i++)
        if (column->items[i].bounds.lower != column->items[i].bounds.upper)
            learn_exactly(&column->items[i], *values++, irrational);
    return true;
}

static bool solve_bounded_exactly(const lw_question *question, lw_bounded_query query,
                                  lw_column *column, lw_error *err)
{
    const lw_eval_context *eval = &question->eval;
    LW_AUTO lw_set *open = lw_set_new(eval->context, eval->size, err);
    if (!open)
        return false;
    const lw_value *value = column->items;
    LW_SET_FOREACH (state, query.wanted, eval->size) {
        if (value->bounds.lower != value->bounds.upper)
            lw_set_add(open, state);
        value++;
    }
    query.wanted = open;
    return lw_set_is_empty(open, eval->size) ||
           lw_bounded_solve_exactly(&query, 0, take_exact, column, err);
}

static bool solve_bounded(const lw_question *question, const lw_set *wanted, lw_effort_level effort,
                          lw_column *column, lw_error *err)
{
    lw_window window = lw_question_window(question);
    lw_bounded_query query = lw_question_query(question);
    query.windows = &window;
    query.window_count = 1;
    query.wanted = wanted;
    query.precision = lw_effort_precision(effort);
    return lw_bounded_solve(&query, take_bounds, column, err) &&
           (effort != LW_EFFORT_EXACT || solve_bounded_exactly(question, query, column, err));
}

/* Without a bound */

static bool is_until(lw_measure measure)
{
    return measure == LW_MEASURE_UNTIL || measure == LW_MEASURE_NOT_UNTIL;
}

/* Tells only 0 and 1 from what lies between, which is all that a threshold of 0 or 1 asks. */
static bool solve_qualitatively(const lw_problem *problem, lw_column *column, lw_error *err)
{
    const lw_objective *objective = &problem->objective;
    bool negated = objective->measure == LW_MEASURE_NOT_UNTIL;
    lw_direction direction =
        negated ? lw_direction_opposite(objective->direction) : objective->direction;
    LW_AUTO lw_set *possible = lw_prob_greater0(problem->graph, direction, objective->stay,
                                                objective->goal, objective->allowed, err);
    LW_AUTO lw_set *certain = possible ? lw_prob1_within(problem->graph, direction, possible,
                                                         objective->goal, objective->allowed, err)
                                       : NULL;
    for (size_t i = 0; certain && i < column->count; i++) {
        bool is_certain = lw_set_has(certain, problem->starts[i]);
        bool is_possible = lw_set_has(possible, problem->starts[i]);
        column->items[i].bounds =
            negated ? (lw_bounds){!is_possible, !is_certain} : (lw_bounds){is_certain, is_possible};
    }
    return certain != NULL;
}

static void free_plan(void *plan)
{
    lw_plan_free(plan);
}

static void free_problem(void *problem)
{
    lw_problem_clear(problem);
    g_free(problem);
}

static size_t plan_bytes(const lw_problem *problem)
{
    const lw_mdp *rows = lw_graph_rows(problem->graph);
    return ((size_t)rows->state_count + rows->entry_count) * PLAN_BYTES_PER_ITEM;
}

/* The key is empty if the plan is not to be shared. */
static lw_key plan_key(const lw_question *question, const lw_key *wanted)
{
    if (!wanted || (question->kind == LW_QUESTION_PRODUCT && question->rewards))
        return (lw_key){0};
    lw_key key = lw_key_extend(wanted, 'p');
    lw_question_key_path(question, &key);
    lw_question_key_limits(question, &key);
    if (key.weighted)
        lw_key_clear(&key);
    return key;
}

/* A product is shared along with its plan. `*owned` gets a problem that is not, and `plan` is then
 * cleared if it would rest on that. */
static const lw_problem *find_problem(const lw_question *question, const lw_set *wanted,
                                      lw_key *plan, lw_problem **owned, lw_error *err)
{
    lw_cache *shared = question->eval.checker->shared;
    bool share = plan->length && question->kind == LW_QUESTION_PRODUCT;
    g_auto(lw_key) key = share ? lw_key_extend(plan, 'x') : (lw_key){0};
    const lw_problem *known = share ? lw_cache_find(shared, &key) : NULL;
    if (known)
        return known;
    *owned = g_new(lw_problem, 1);
    if (!lw_problem_init(*owned, question, wanted, err))
        return NULL;
    size_t bytes = plan_bytes(*owned);
    if (share && lw_cache_has_room(shared, bytes))
        return lw_cache_add(shared, &key, g_steal_pointer(owned), free_problem, bytes);
    if (share)
        lw_key_clear(plan);
    return *owned;
}

/* `*owned` gets the plan if it is not shared. */
static const lw_plan *find_plan(const lw_question *question, const lw_problem *problem,
                                const lw_key *key, lw_plan **owned, lw_error *err)
{
    const lw_eval_context *eval = &question->eval;
    bool share = key->length > 0;
    const lw_plan *known = share ? lw_cache_find(eval->checker->shared, key) : NULL;
    if (known && (!problem->rewards || lw_plan_fits(known, problem->rewards)))
        return known;
    *owned = lw_plan_new(problem->graph, &problem->objective, problem->rewards, err);
    size_t bytes = plan_bytes(problem);
    /* Another thread's plan may be kept in place of this one, and be for other rewards. */
    if (*owned && share && !known && lw_cache_has_room(eval->checker->shared, bytes)) {
        lw_cache_add(eval->checker->shared, key, g_steal_pointer(owned), free_plan, bytes);
        return find_plan(question, problem, key, owned, err);
    }
    return *owned;
}

static bool solve_exactly(const lw_plan *plan, const lw_weights *weights, const lw_problem *problem,
                          const lw_bounds *hint, lw_column *column, lw_error *err)
{
    lw_exact *exact = lw_plan_solve_exactly(plan, weights, problem->rewards, NULL, hint, err);
    if (!exact)
        return false;
    lw_exact_status status = lw_exact_outcome(exact);
    for (size_t i = 0; status != LW_EXACT_TOO_HARD && i < column->count; i++)
        learn_exactly(&column->items[i], lw_exact_value(exact, problem->starts[i]),
                      status == LW_EXACT_IRRATIONAL);
    lw_exact_free(exact);
    return true;
}

static bool solve_plan(const lw_question *question, const lw_problem *problem, const lw_plan *plan,
                       const lw_dispatch_options *demand, lw_column *column, lw_error *err)
{
    const lw_weights *weights = question->eval.space->mdp.weights;
    size_t size = lw_graph_rows(problem->graph)->state_count;
    LW_AUTO lw_bounds *values = LW_NEW(question->eval.context, lw_bounds, size, err);
    if (!values)
        return false;
    lw_solve_options options = {
        .accuracy = {lw_effort_precision(demand->effort), demand->stop, demand->threshold}};
    lw_warm_start *trail = lw_plan_has_cycles(plan) ? demand->trail : NULL;
    if (trail && lw_warm_start_guess(trail, demand->slot, values, size))
        options.warm = values;
    if (!lw_plan_solve(plan, weights, problem->rewards, &options, values, err) ||
        (trail && !lw_warm_start_record(trail, demand->slot, values, size, err)))
        return false;
    for (size_t i = 0; i < column->count; i++)
        column->items[i].bounds = values[problem->starts[i]];
    return demand->effort != LW_EFFORT_EXACT ||
           solve_exactly(plan, weights, problem, values, column, err);
}

bool lw_measure_signed(const lw_question *question, const lw_product *product,
                       lw_signed_query query, const lw_solve_options *options, lw_bounds *values,
                       lw_error *err)
{
    uint32_t example = LW_NONE;
    query.weights = question->eval.space->mdp.weights;
    query.example = &example;
    if (lw_signed_solve(&query, options, values, err))
        return true;
    if (example == LW_NONE)
        return false;
    g_autofree char *state = lw_space_describe(
        question->eval.space, product && product->state ? product->state[example] : example);
    return lw_error_append(err, ", as from state %s", state);
}

static void keep_exact(void *user, uint32_t state, mpq_srcptr exact, bool irrational)
{
    lw_column *by_state = user;
    lw_value_set_exact(&by_state->items[state], exact, irrational);
}

bool lw_measure_signed_starts(const lw_question *question, const lw_product *product,
                              lw_signed_query query, const uint32_t *starts, lw_effort_level effort,
                              lw_column *column, lw_error *err)
{
    lw_context *context = question->eval.context;
    size_t size = lw_graph_rows(query.graph)->state_count;
    bool exactly = effort == LW_EFFORT_EXACT;
    LW_AUTO_COLUMN lw_column exact = {0};
    LW_AUTO lw_bounds *values = LW_NEW(context, lw_bounds, size, err);
    query.report = exactly ? keep_exact : NULL;
    query.user = &exact;
    lw_solve_options options = {.accuracy.precision = lw_effort_precision(effort)};
    if (!values || (exactly && !lw_column_init(&exact, context, size, err)) ||
        !lw_measure_signed(question, product, query, &options, values, err))
        return false;
    for (size_t i = 0; i < column->count; i++) {
        const lw_number *number = exactly ? exact.items[starts[i]].exact : NULL;
        column->items[i].bounds = values[starts[i]];
        if (number)
            learn_exactly(&column->items[i], number->value, number->irrational);
    }
    return true;
}

static bool solve_problem(const lw_question *question, const lw_problem *problem, const lw_key *key,
                          const lw_dispatch_options *demand, lw_column *column, lw_error *err)
{
    if (demand->stop != LW_STOP_NEVER && is_until(problem->objective.measure) &&
        (demand->threshold == 0 || demand->threshold == 1))
        return solve_qualitatively(problem, column, err);
    if (problem->rewards && problem->rewards->negative) {
        lw_signed_query query = {problem->graph, &problem->objective, .rewards = problem->rewards};
        return lw_measure_signed_starts(question, &problem->product, query, problem->starts,
                                        demand->effort, column, err);
    }
    lw_plan *owned = NULL;
    const lw_plan *plan = find_plan(question, problem, key, &owned, err);
    bool ok = plan && solve_plan(question, problem, plan, demand, column, err);
    if (owned)
        lw_plan_free(owned);
    return ok;
}

/* Earning nothing is not the worst that can happen where rewards may be negative. */
static void fail_stranded_starts(const lw_question *question, const lw_problem *problem,
                                 const lw_set *wanted, lw_column *column)
{
    lw_value *value = column->items;
    LW_SET_FOREACH (state, wanted, question->eval.size) {
        if (problem->stranded ? lw_set_has(problem->stranded, state)
                              : !lw_set_admits(question->viable, state))
            lw_value_set_bounds(value, (lw_bounds){-INFINITY, -INFINITY});
        value++;
    }
}

static bool solve_unbounded(const lw_question *question, const lw_set *wanted,
                            const lw_dispatch_options *demand, lw_column *column, lw_error *err)
{
    g_auto(lw_key) key = plan_key(question, demand->wanted);
    lw_problem *owned = NULL;
    const lw_problem *problem = find_problem(question, wanted, &key, &owned, err);
    bool ok = problem && solve_problem(question, problem, &key, demand, column, err);
    if (ok && question->rewards && question->rewards->negative &&
        question->breach == LW_BREACH_LEAST)
        fail_stranded_starts(question, problem, wanted, column);
    g_clear_pointer(&owned, free_problem);
    return ok;
}

static bool solve(const lw_question *question, const lw_set *wanted,
                  const lw_dispatch_options *demand, lw_column *column, lw_error *err)
{
    const lw_eval_context *eval = &question->eval;
    if (!lw_check_divergence_from(question, wanted, err) ||
        !lw_column_init(column, eval->context, lw_set_count(wanted, eval->size), err))
        return false;
    if (question->unknowable) {
        const lw_rewards *rewards = question->rewards;
        for (size_t i = 0; i < column->count; i++)
            column->items[i].bounds =
                (lw_bounds){rewards && rewards->negative ? -INFINITY : 0, rewards ? INFINITY : 1};
        return true;
    }
    if (!(question->kind == LW_QUESTION_BOUNDED
              ? solve_bounded(question, wanted, demand->effort, column, err)
              : solve_unbounded(question, wanted, demand, column, err)))
        return lw_locate_error(question->expr, err);
    for (size_t i = 0; i < column->count; i++) {
        column->items[i].exact_at_ends = !question->rewards;
        if (demand->effort == LW_EFFORT_EXACT)
            lw_value_make_exact(&column->items[i]);
    }
    return true;
}

/* Widens each lower value to reach its upper one. */
static void join_sides(lw_column *lower, const lw_column *upper)
{
    for (size_t i = 0; i < lower->count; i++) {
        lw_value *low = &lower->items[i];
        const lw_value *high = &upper->items[i];
        if (lw_value_order(low, high) == LW_MAY_BE_EQUAL)
            continue;
        bool exact_at_ends = low->exact_at_ends && low->bounds.upper > 0 && high->bounds.lower < 1;
        lw_value_set_bounds(low, (lw_bounds){low->bounds.lower, high->bounds.upper});
        low->exact_at_ends = exact_at_ends;
    }
}

bool lw_question_solve(const lw_question *question, const lw_set *among,
                       const lw_dispatch_options *demand, lw_column *column, lw_error *err)
{
    if (!question->undecided_atoms)
        return solve(question, among, demand, column, err);
    g_auto(lw_question) upper = {0};
    LW_AUTO_COLUMN lw_column other = {0};
    lw_dispatch_options whole = {.effort = demand->effort};
    if (!solve(question, among, &whole, column, err) ||
        !lw_question_init(&upper, &question->eval, question->expr, &question->limits, LW_SIDE_UPPER,
                          err) ||
        !solve(&upper, among, &whole, &other, err))
        return false;
    join_sides(column, &other);
    return true;
}

bool lw_solve_operator(const lw_eval_context *eval, const lw_expr *expr, const lw_limits *limits,
                       const lw_set *among, const lw_dispatch_options *demand, lw_column *column,
                       lw_error *err)
{
    g_auto(lw_question) question = {0};
    return lw_question_init(&question, eval, expr, limits, LW_SIDE_LOWER, err) &&
           lw_question_solve(&question, among, demand, column, err);
}

/* E and A */

static bool quantify_next(const lw_question *question, lw_runs runs, const lw_set *among,
                          lw_set *holds, lw_error *err)
{
    const lw_eval_context *eval = &question->eval;
    const lw_variant *sets = &question->sets;
    LW_AUTO lw_set *goal = lw_set_copy_or_all(eval->context, sets->keep, eval->size, err);
    if (!goal)
        return false;
    lw_set_intersect(goal, sets->goal, eval->size);
    LW_AUTO lw_set *before = lw_graph_next(eval->checker->graph, runs, goal, sets->allowed, err);
    LW_SET_FOREACH (state, among, before ? eval->size : 0)
        if (lw_set_has(before, state) && lw_set_admits(sets->keep, state))
            lw_set_add(holds, state);
    return before != NULL;
}

/* A finite run settles a deadline, so some run meets it just if that has a positive probability. */
static bool quantify_in_time(const lw_question *question, bool some, const lw_set *among,
                             lw_set *holds, lw_error *err)
{
    LW_AUTO_COLUMN lw_column column = {0};
    if (!solve(question, among, &(lw_dispatch_options){.effort = LW_EFFORT_NORMAL}, &column, err))
        return false;
    const lw_value *value = column.items;
    LW_SET_FOREACH (state, among, question->eval.size) {
        if (some ? value->bounds.upper > 0 : value->bounds.lower == 1)
            lw_set_add(holds, state);
        value++;
    }
    return true;
}

/* Adds to `holds` the states of `among` that satisfy the question. */
static bool quantify(const lw_question *question, const lw_set *among, lw_set *holds, lw_error *err)
{
    bool some = question->expr->op == LW_OP_EXISTS;
    if (question->kind == LW_QUESTION_BOUNDED && question->bounded != LW_BOUNDED_NEXT)
        return quantify_in_time(question, some, among, holds, err);
    if (question->kind == LW_QUESTION_BOUNDED)
        return quantify_next(question, some ? LW_SOME_RUN : LW_EVERY_RUN, among, holds, err);
    g_auto(lw_problem) problem = {0};
    if (!lw_problem_init(&problem, question, among, err))
        return lw_locate_error(question->expr, err);
    const lw_objective *objective = &problem.objective;
    bool negated = objective->measure == LW_MEASURE_NOT_UNTIL;
    LW_AUTO lw_set *until =
        lw_graph_until(problem.graph, some != negated ? LW_SOME_RUN : LW_EVERY_RUN, objective->stay,
                       objective->goal, objective->allowed, err);
    const uint32_t *start = problem.starts;
    LW_SET_FOREACH (state, among, until ? question->eval.size : 0)
        if (lw_set_has(until, *start++) != negated)
            lw_set_add(holds, state);
    return until != NULL;
}

bool lw_decide_quantifier(const lw_eval_context *eval, const lw_expr *expr, const lw_limits *limits,
                          const lw_set *among, lw_truth *truth, lw_error *err)
{
    g_auto(lw_question) lower = {0}, upper = {0};
    if (!lw_truth_init(truth, eval, err) ||
        !lw_question_init(&lower, eval, expr, limits, LW_SIDE_LOWER, err) ||
        !lw_check_divergence_from(&lower, among, err) ||
        (!lower.unknowable && !quantify(&lower, among, truth->sure, err)))
        return false;
    lw_set_unite(truth->possible, lower.unknowable ? among : truth->sure, eval->size);
    return !lower.undecided_atoms || lower.unknowable ||
           (lw_question_init(&upper, eval, expr, limits, LW_SIDE_UPPER, err) &&
            quantify(&upper, among, truth->possible, err));
}

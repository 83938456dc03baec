#include "oracles/prism/batch/ties.h"

#include "base/jobs.h"
#include "checker/dispatch.h"
#include "oracles/prism/batch/dimensions.h"

/* Fewer steps than this are quicker to take exactly than their limit is to find. */
#define MIN_LONG_BOUND 256

typedef struct {
    lw_checker *checker;
    GPtrArray *groups; /* each has the ties that share their solves */
    atomic_size_t *failed;
} tie_groups;

typedef enum { FINELY, BY_LIMIT, EXACTLY } stage;

/* One solve for the open ties of a group. */
typedef struct {
    lw_question question;
    GPtrArray *by_window; /* lists of ties; there is one if the question has no windows */
    lw_set *wanted;
    lw_set *still_wanted; /* the starts that may decide a tie which is still open */
    lw_column column;     /* of `wanted`, at the latest window */
    lw_error *err;
    bool ok; /* for a callback that cannot fail */
} shared_solve;

static void shared_solve_clear(shared_solve *solve)
{
    g_clear_pointer(&solve->by_window, g_ptr_array_unref);
    lw_free(solve->wanted);
    lw_free(solve->still_wanted);
    lw_column_clear(&solve->column);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(shared_solve, shared_solve_clear)

static const lw_tie *first_tie(const GPtrArray *lists, size_t list)
{
    return ((const GPtrArray *)lists->pdata[list])->pdata[0];
}

/* Lists of the open ties that have the same limits, and perhaps the same bound. */
static GPtrArray *partition(const GPtrArray *ties, bool by_window)
{
    GPtrArray *lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_key = lw_key_table_new(lw_key_free, NULL);
    for (size_t i = 0; i < ties->len; i++) {
        const lw_tie *tie = ties->pdata[i];
        if (tie->outcome->verdict != LW_UNDECIDED)
            continue;
        g_auto(lw_key) key = lw_key_extend(&tie->task.variant_key, 'T');
        if (by_window || !lw_shares_bounds(&tie->task.question))
            lw_task_key(&tie->task, LW_DIM_BOUND, &key);
        GPtrArray *list = g_hash_table_lookup(by_key, &key);
        if (!list) {
            list = g_ptr_array_new();
            g_ptr_array_add(lists, list);
            g_hash_table_insert(by_key, lw_key_clone(&key), list);
        }
        g_ptr_array_add(list, (void *)tie);
    }
    return lists;
}

/* Reduces the column over the tie's wanted starts. Clear the reduction whatever happens. */
static bool reduce_starts(const shared_solve *solve, const lw_tie *tie, lw_reduction *reduction,
                          lw_error *err)
{
    const lw_eval_context *eval = &solve->question.eval;
    const lw_expr *expr = solve->question.expr;
    lw_filter worst = lw_is_ceiling(expr) ? LW_FILTER_MAX : LW_FILTER_MIN;
    *reduction =
        (lw_reduction){eval, expr, .how = tie->task.request->mean ? LW_FILTER_AVERAGE : worst};
    lw_set *states = lw_set_copy(eval->context, tie->task.starts, eval->size, err);
    reduction->states = states;
    if (!states)
        return false;
    lw_set_intersect(states, solve->wanted, eval->size);
    if (!lw_column_init(&reduction->column, eval->context, lw_set_count(states, eval->size), err))
        return false;
    const lw_value *from = solve->column.items;
    lw_value *to = reduction->column.items;
    LW_SET_FOREACH (state, solve->wanted, eval->size) {
        if (lw_set_has(states, state))
            lw_value_copy(to++, from);
        from++;
    }
    return lw_reduce_column(reduction, err);
}

static bool judge_window(shared_solve *solve, size_t window, lw_error *err)
{
    const GPtrArray *ties = solve->by_window->pdata[window];
    for (size_t i = 0; i < ties->len; i++) {
        const lw_tie *tie = ties->pdata[i];
        g_auto(lw_reduction) reduction = {0};
        if (!reduce_starts(solve, tie, &reduction, err))
            return false;
        lw_task_outcome_of_value(&tie->task, tie->summary, &reduction.result, LW_ANY_ORDER,
                                 tie->outcome);
        if (tie->outcome->verdict == LW_UNDECIDED)
            lw_set_unite(solve->still_wanted, reduction.states, solve->question.eval.size);
    }
    return true;
}

static void take_bounds(void *user, size_t variant G_GNUC_UNUSED, size_t window,
                        const lw_bounds *values)
{
    shared_solve *solve = user;
    for (size_t i = 0; i < solve->column.count; i++)
        solve->column.items[i] =
            (lw_value){.bounds = values[i], .exact_at_ends = !solve->question.rewards};
    solve->ok = solve->ok && judge_window(solve, window, solve->err);
}

static void fill_exactly(lw_column *column, const mpq_srcptr *values, bool irrational)
{
    for (size_t i = 0; i < column->count; i++)
        if (values[i])
            lw_value_set_exact(&column->items[i], values[i], irrational);
        else
            lw_value_set_bounds(&column->items[i], (lw_bounds){INFINITY, INFINITY});
}

static bool take_exact(void *user, size_t window, const mpq_srcptr *values, bool irrational,
                       lw_error *err)
{
    shared_solve *solve = user;
    fill_exactly(&solve->column, values, irrational);
    return judge_window(solve, window, err);
}

/* Whether the reduction of the bounded values is proved to differ from that of their limits. */
static bool reduction_differs(const shared_solve *solve, const lw_reduction *limit,
                              const bool *differs)
{
    bool rises = solve->question.bounded != LW_BOUNDED_NOT_UNTIL, any = false, all = true;
    LW_SET_FOREACH (state, solve->wanted, solve->question.eval.size) {
        any |= lw_set_has(limit->states, state) && *differs;
        all &= !lw_set_has(limit->states, state) || *differs;
        differs++;
    }
    return limit->how == (rises ? LW_FILTER_MAX : LW_FILTER_MIN) ? all : any;
}

/* A value that rises towards a limit which is at most the threshold is no greater than that. */
static bool judge_by_limit(const shared_solve *solve, const lw_tie *tie, const bool *differs,
                           lw_error *err)
{
    g_auto(lw_reduction) limit = {0};
    if (!reduce_starts(solve, tie, &limit, err))
        return false;
    unsigned short_of =
        solve->question.bounded == LW_BOUNDED_NOT_UNTIL ? LW_MAY_BE_GREATER : LW_MAY_BE_LESS;
    unsigned orders = lw_value_order(&limit.result, &tie->task.threshold);
    if (orders != short_of && orders != LW_MAY_BE_EQUAL)
        return true;
    orders = reduction_differs(solve, &limit, differs) ? short_of : short_of | orders;
    lw_value value = {.bounds = {tie->outcome->lower, tie->outcome->upper}};
    if (short_of == LW_MAY_BE_LESS)
        value.bounds.upper = fmin(value.bounds.upper, limit.result.bounds.upper);
    else
        value.bounds.lower = fmax(value.bounds.lower, limit.result.bounds.lower);
    lw_task_outcome_of_value(&tie->task, tie->summary, &value, orders, tie->outcome);
    return true;
}

static bool take_limit(void *user, const mpq_srcptr *values, const bool *differs, lw_error *err)
{
    shared_solve *solve = user;
    fill_exactly(&solve->column, values, false);
    for (size_t window = 0; window < solve->by_window->len; window++) {
        const GPtrArray *ties = solve->by_window->pdata[window];
        for (size_t i = 0; i < ties->len; i++)
            if (!judge_by_limit(solve, ties->pdata[i], differs, err))
                return false;
    }
    return true;
}

static bool is_long(const lw_question *question)
{
    lw_bounded_query query = lw_question_query(question);
    lw_window window = lw_question_window(question);
    return lw_shares_bounds(question) && lw_bounded_has_limit(&query, &window) &&
           (question->eval.space->mdp.rates || mpq_cmp_ui(window.to, MIN_LONG_BOUND, 1) >= 0);
}

static bool solve_windows(shared_solve *solve, stage how, lw_error *err)
{
    const lw_eval_context *eval = &solve->question.eval;
    size_t count = solve->by_window->len;
    g_autofree lw_window *windows = g_new(lw_window, count);
    for (size_t i = 0; i < count; i++)
        windows[i] = lw_question_window(&first_tie(solve->by_window, i)->task.question);
    lw_bounded_query query = lw_question_query(&solve->question);
    query.windows = windows;
    query.window_count = count;
    query.wanted = solve->wanted;
    query.precision = lw_effort_precision(LW_EFFORT_FINE);
    if (!lw_column_init(&solve->column, eval->context, lw_set_count(solve->wanted, eval->size),
                        err))
        return false;
    bool ok = how == BY_LIMIT  ? lw_bounded_solve_limit(&query, 0, take_limit, solve, err)
              : how == EXACTLY ? lw_bounded_solve_exactly(&query, 0, take_exact, solve, err)
                               : lw_bounded_solve(&query, take_bounds, solve, err) && solve->ok;
    return ok || lw_locate_error(solve->question.expr, err);
}

static bool solve_for_ties(shared_solve *solve, const GPtrArray *ties, stage how, lw_error *err)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (size_t i = 0; i < ties->len; i++)
        if (how != BY_LIMIT || is_long(&((const lw_tie *)ties->pdata[i])->task.question))
            g_ptr_array_add(chosen, ties->pdata[i]);
    lw_column_clear(&solve->column);
    g_clear_pointer(&solve->by_window, g_ptr_array_unref);
    solve->by_window = partition(chosen, true);
    if (!solve->by_window->len)
        return true;
    if (lw_shares_bounds(&solve->question))
        return solve_windows(solve, how, err);
    lw_effort_level effort = how == EXACTLY ? LW_EFFORT_EXACT : LW_EFFORT_FINE;
    return lw_question_solve(&solve->question, solve->wanted,
                             &(lw_dispatch_options){.effort = effort}, &solve->column, err) &&
           judge_window(solve, 0, err);
}

static bool settle(lw_checker *checker, const GPtrArray *ties, lw_error *err)
{
    const lw_task *first = &((const lw_tie *)ties->pdata[0])->task;
    g_auto(shared_solve) solve = {.question = first->question, .err = err, .ok = true};
    lw_eval_context eval = solve.question.eval = lw_eval_context_on(&first->eval, checker);
    solve.wanted = lw_set_new(eval.context, eval.size, err);
    solve.still_wanted = solve.wanted ? lw_set_new(eval.context, eval.size, err) : NULL;
    if (!solve.still_wanted)
        return false;
    for (size_t i = 0; i < ties->len; i++)
        lw_set_unite(solve.wanted, ((const lw_tie *)ties->pdata[i])->task.starts, eval.size);
    if (!solve_for_ties(&solve, ties, FINELY, err))
        return false;
    memcpy(solve.wanted, solve.still_wanted, lw_set_bytes(eval.size));
    return solve_for_ties(&solve, ties, BY_LIMIT, err) &&
           solve_for_ties(&solve, ties, EXACTLY, err);
}

static bool settle_group(void *user, size_t index, lw_error *err)
{
    const tie_groups *all = user;
    if (settle(all->checker, all->groups->pdata[index], err))
        return true;
    *all->failed = first_tie(all->groups, index)->index;
    return false;
}

bool lw_settle_ties(lw_checker *checker, const lw_tie *ties, size_t count, bool may_be_parallel,
                    atomic_size_t *failed, lw_error *err)
{
    if (!count)
        return true;
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(all, (void *)&ties[i]);
    g_autoptr(GPtrArray) groups = partition(all, false);
    lw_context *context = checker->space->context;
    return lw_run_jobs(context, groups->len,
                       may_be_parallel && groups->len >= (size_t)lw_threads(context), settle_group,
                       &(tie_groups){checker, groups, failed}, err);
}

/* A batch goes in rounds: resolve its requests, group those that can share a pass, run the groups.
 * An agenda is a round whose passes are planned ahead, and which is run on many spaces. */
#include "checker/request.h"

#include <stdatomic.h>

#include "base/jobs.h"
#include "oracles/prism/batch/pass.h"
#include "oracles/prism/batch/ties.h"

/* A round ends at this many requests, or once its distinct sets and rewards take this much. */
#define ROUND_REQUESTS 65536
#define ROUND_BYTES ((size_t)256 << 20)
/* Larger spaces are solved one group at a time, which takes less memory. */
#define MAX_PARALLEL_ENTRIES 20000000
/* Beside the solve of a larger space, planning costs nothing. */
#define MAX_PLANNED_ENTRIES 100000
/* What a task takes with its request, constants and keys, roughly. */
#define TASK_BYTES 2048

typedef struct {
    GPtrArray *tasks;  /* in order */
    GPtrArray *passes; /* NULL unless they are planned ahead */
} group;

/* A request that is an earlier one's task with another threshold. */
typedef struct {
    const lw_task *task;
    size_t index;
    lw_value threshold;
    double shown_threshold;
} echo;

typedef struct {
    bool verdict_only;
    size_t first, end; /* of its requests */
    lw_task *tasks;
    echo *echoes;
    size_t count, echo_count, bytes;
    GArray *groups;
} round_of_tasks;

struct lw_batch_plan {
    const lw_request *requests;
    size_t count;
    round_of_tasks round;
    lw_checker *planner; /* holds the round's sets; NULL if each space must plan for itself */
    void *owner;
    GDestroyNotify release;
};

/* A round on one space. The arrays have an item per request of the call. */
typedef struct {
    const round_of_tasks *round;
    lw_checker *checker;
    lw_summary *summaries;
    lw_outcome *outcomes;
    atomic_size_t failed;
} performance;

static void group_clear(void *pointer)
{
    group *own = pointer;
    g_ptr_array_unref(own->tasks);
    g_clear_pointer(&own->passes, g_ptr_array_unref);
}

static void round_clear(round_of_tasks *round)
{
    g_clear_pointer(&round->groups, g_array_unref);
    for (size_t i = 0; i < round->count; i++)
        lw_task_clear(&round->tasks[i]);
    for (size_t i = 0; i < round->echo_count; i++)
        lw_value_clear(&round->echoes[i].threshold);
    lw_free(round->tasks);
    lw_free(round->echoes);
    *round = (round_of_tasks){.verdict_only = round->verdict_only};
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(round_of_tasks, round_clear)

/* What the checker must hold for this task and for none before it, roughly. */
static size_t bytes_added(GHashTable *seen, lw_task *task)
{
    const lw_mdp *rows = &task->eval.space->mdp;
    size_t set = lw_set_bytes(rows->state_count), bytes = 0;
    if (g_hash_table_add(seen, &task->start_key))
        bytes += set;
    if (!task->question.expr)
        return bytes + set;
    if (g_hash_table_add(seen, &task->variant_key))
        bytes += set + lw_set_bytes(rows->choice_count);
    if (g_hash_table_add(seen, &task->family_key))
        bytes += task->question.rewards || task->question.clock
                     ? ((size_t)rows->state_count + rows->choice_count) * sizeof(uint32_t)
                     : 4 * set;
    return bytes;
}

static void group_tasks(round_of_tasks *round)
{
    g_autoptr(GHashTable) by_key = lw_key_table_new(NULL, NULL);
    round->groups = g_array_new(false, false, sizeof(group));
    g_array_set_clear_func(round->groups, group_clear);
    for (size_t i = 0; i < round->count; i++) {
        lw_task *task = &round->tasks[i];
        const lw_key *key =
            lw_is_quantitative(task->request->requirement) ? lw_pass_key(task) : NULL;
        GPtrArray *tasks = key ? g_hash_table_lookup(by_key, key) : NULL;
        if (!tasks) {
            tasks = g_ptr_array_new();
            g_array_append_vals(round->groups, &(group){.tasks = tasks}, 1);
            if (key)
                g_hash_table_insert(by_key, (void *)key, tasks);
        }
        g_ptr_array_add(tasks, task);
    }
}

static bool add_echo(round_of_tasks *round, lw_task *task, const lw_request *request, lw_error *err)
{
    if (!LW_RESERVE(task->eval.context, round->echoes, round->echo_count + 1, err))
        return false;
    echo *added = &round->echoes[round->echo_count];
    *added = (echo){.task = task, .index = round->end};
    task->echoed = true;
    bool ok =
        lw_request_threshold(request, task->eval, &added->threshold, &added->shown_threshold, err);
    round->echo_count += ok;
    return ok;
}

static lw_task *add_task(round_of_tasks *round, lw_checker *checker, const lw_request *request,
                         GHashTable *seen, lw_error *err)
{
    lw_task *task = &round->tasks[round->count];
    if (!lw_task_init(task, checker, request, err) || !lw_task_check_starts(task, err)) {
        lw_task_clear(task);
        return NULL;
    }
    task->index = round->end;
    round->count++;
    round->bytes += bytes_added(seen, task);
    return task;
}

/* Takes the requests from `first` on, as far as they fit. If one fails, the round has those before
 * it. */
static bool gather_round(round_of_tasks *round, lw_checker *checker, const lw_request *requests,
                         size_t first, size_t end, lw_error *err)
{
    g_autoptr(GHashTable) seen = lw_key_table_new(NULL, NULL);
    size_t most = MIN(end - first, ROUND_REQUESTS), task_count = 0;
    for (size_t i = 0; i < most; i++)
        task_count += !requests[first + i].echoes || requests[first + i].echoes > i;
    round->first = round->end = first;
    round->tasks = LW_NEW(checker->space->context, lw_task, task_count, err);
    LW_AUTO lw_task **task_of = LW_NEW(checker->space->context, lw_task *, most, err);
    bool ok = round->tasks && task_of;
    for (size_t i = 0; ok && i < most && round->bytes < ROUND_BYTES; i++) {
        const lw_request *request = &requests[first + i];
        if (request->echoes && request->echoes <= i)
            ok = add_echo(round, task_of[i - request->echoes], request, err);
        else
            ok = (task_of[i] = add_task(round, checker, request, seen, err)) != NULL;
        round->end += ok;
    }
    group_tasks(round);
    return ok;
}

static bool plan_group(const round_of_tasks *round, const group *own, lw_summary *summaries,
                       lw_pass_taker *take, void *user, lw_error *err)
{
    lw_task *const *tasks = (lw_task *const *)own->tasks->pdata;
    return !lw_is_quantitative(tasks[0]->request->requirement) ||
           lw_passes_plan(tasks, own->tasks->len, round->verdict_only, summaries, take, user, err);
}

static bool solve_at_once(void *user, lw_pass *pass, lw_error *err)
{
    const performance *run = user;
    bool ok = lw_pass_solve(pass, run->checker, run->summaries, err);
    lw_pass_free(pass);
    return ok;
}

static bool run_group(void *user, size_t index, lw_error *err)
{
    performance *run = user;
    const group *own = &g_array_index(run->round->groups, group, index);
    const lw_task *task = own->tasks->pdata[0];
    bool ok = own->passes || plan_group(run->round, own, run->summaries, solve_at_once, run, err);
    for (size_t i = 0; ok && own->passes && i < own->passes->len; i++)
        ok = lw_pass_solve(own->passes->pdata[i], run->checker, run->summaries, err);
    for (size_t i = 0; ok && i < own->tasks->len; i++) {
        task = own->tasks->pdata[i];
        ok = lw_task_outcome(task, run->checker, &run->summaries[task->index],
                             &run->outcomes[task->index], err);
    }
    if (!ok)
        run->failed = task->index;
    return ok;
}

static lw_task task_of_echo(const echo *each)
{
    lw_task task = *each->task;
    task.threshold = each->threshold;
    task.shown_threshold = each->shown_threshold;
    return task;
}

static void note_tie(GArray *ties, const performance *run, const lw_task *task, size_t index)
{
    lw_outcome *outcome = &run->outcomes[index];
    if (outcome->numeric && outcome->verdict == LW_UNDECIDED)
        g_array_append_vals(ties, &(lw_tie){*task, &run->summaries[task->index], outcome, index},
                            1);
}

/* Concludes the echoes, and settles their ties together with those of the tasks. */
static bool finish(performance *run, bool may_spread, lw_error *err)
{
    const round_of_tasks *round = run->round;
    g_autoptr(GArray) ties = g_array_new(false, false, sizeof(lw_tie));
    for (size_t i = 0; i < round->count; i++)
        note_tie(ties, run, &round->tasks[i], round->tasks[i].index);
    for (size_t i = 0; i < round->echo_count; i++) {
        size_t index = round->echoes[i].index;
        lw_task task = task_of_echo(&round->echoes[i]);
        if (!lw_task_outcome(&task, run->checker, &run->summaries[task.index],
                             &run->outcomes[index], err)) {
            run->failed = index;
            return false;
        }
        note_tie(ties, run, &task, index);
    }
    return lw_settle_ties(run->checker, (const lw_tie *)ties->data, ties->len, may_spread,
                          &run->failed, err);
}

static bool perform(const round_of_tasks *round, lw_checker *checker, lw_outcome *outcomes,
                    size_t *failed, lw_error *err)
{
    if (!round->count)
        return true;
    lw_context *context = checker->space->context;
    size_t count = round->groups->len;
    LW_AUTO lw_summary *summaries = LW_NEW(context, lw_summary, round->end, err);
    performance run = {round, checker, summaries, outcomes, round->first};
    bool small = checker->space->mdp.entry_count <= MAX_PARALLEL_ENTRIES;
    bool spread = small && count >= (size_t)lw_threads(context);
    bool ok = summaries && lw_run_jobs(context, count, spread, run_group, &run, err) &&
              finish(&run, small, err);
    if (!ok && failed)
        *failed = run.failed;
    return ok;
}

bool lw_check_requests(lw_checker *checker, const lw_request *requests, size_t count,
                       bool verdict_only, lw_outcome *outcomes, size_t *failed, lw_error *err)
{
    for (size_t done = 0; done < count;) {
        g_auto(round_of_tasks) round = {.verdict_only = verdict_only};
        lw_checker_trim(checker);
        lw_error refusal;
        bool whole = gather_round(&round, checker, requests, done, count, &refusal);
        if (!perform(&round, checker, outcomes, failed, err))
            return false;
        done = round.end;
        if (!whole) {
            *err = refusal;
            if (failed)
                *failed = done;
            return false;
        }
    }
    return true;
}

/* Agendas */

static bool any_reads_weights(const lw_expr *const *exprs, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (lw_reads_weights(exprs[i]))
            return true;
    return false;
}

/* Whether all its sets of states follow from the graph. */
static bool can_plan_ahead(const lw_request *request)
{
    const lw_expr *expr = request->requirement;
    return !lw_reads_weights(lw_is_quantitative(expr) ? expr->args[0] : expr) &&
           !any_reads_weights(&request->start, request->start != NULL) &&
           !any_reads_weights(request->keeps, request->keep_count) &&
           !any_reads_weights(request->enforces, request->enforce_count);
}

static bool keep_pass(void *user, lw_pass *pass, lw_error *err G_GNUC_UNUSED)
{
    g_ptr_array_add(user, pass);
    return true;
}

static void drop_plans(lw_batch_plan *agenda)
{
    round_clear(&agenda->round);
    g_clear_pointer(&agenda->planner, lw_checker_free);
}

static void free_agenda(void *pointer)
{
    lw_batch_plan *agenda = pointer;
    drop_plans(agenda);
    agenda->release(agenda->owner);
    g_free(agenda);
}

/* A failure is passed over: each space meets it again, and reports it in its turn. */
static bool plan_ahead(lw_batch_plan *agenda, lw_checker *checker)
{
    const lw_space *space = checker->space;
    round_of_tasks *round = &agenda->round;
    bool ok = space->mdp.entry_count <= MAX_PLANNED_ENTRIES;
    for (size_t i = 0; ok && i < agenda->count; i++)
        ok = can_plan_ahead(&agenda->requests[i]);
    lw_error ignored;
    if (ok)
        agenda->planner =
            lw_checker_new_sharing(checker, space->lender ? space->lender : space, &ignored);
    if (!agenda->planner ||
        !gather_round(round, agenda->planner, agenda->requests, 0, agenda->count, &ignored) ||
        round->end < agenda->count)
        return false;
    for (size_t i = 0; i < round->groups->len; i++) {
        group *own = &g_array_index(round->groups, group, i);
        own->passes = g_ptr_array_new_with_free_func((GDestroyNotify)lw_pass_free);
        /* The planner has solved nothing, so it recalls no summary. */
        plan_group(round, own, NULL, keep_pass, own->passes, &ignored);
        for (size_t j = 0; j < own->passes->len; j++)
            round->bytes += lw_pass_neighbour_count(own->passes->pdata[j]) * TASK_BYTES;
        if (!lw_cache_has_room(checker->shared, round->bytes))
            return false;
    }
    return true;
}

const lw_batch_plan *lw_batch_plan_find(lw_checker *checker, const lw_key *name)
{
    return lw_cache_find(checker->shared, name);
}

const lw_batch_plan *lw_batch_plan_add(lw_checker *checker, const lw_key *name,
                                       const lw_request *requests, size_t count, bool verdict_only,
                                       void *owner, GDestroyNotify release)
{
    if (!lw_cache_has_room(checker->shared, count * TASK_BYTES))
        return NULL;
    lw_batch_plan *agenda = g_new(lw_batch_plan, 1);
    *agenda =
        (lw_batch_plan){requests, count, {.verdict_only = verdict_only}, NULL, owner, release};
    if (!plan_ahead(agenda, checker))
        drop_plans(agenda);
    return lw_cache_add(checker->shared, name, agenda, free_agenda,
                        count * TASK_BYTES + agenda->round.bytes);
}

bool lw_batch_plan_check(const lw_batch_plan *agenda, lw_checker *checker, lw_outcome *outcomes,
                         size_t *failed, lw_error *err)
{
    if (!agenda->planner)
        return lw_check_requests(checker, agenda->requests, agenda->count,
                                 agenda->round.verdict_only, outcomes, failed, err);
    lw_checker_trim(checker);
    return perform(&agenda->round, checker, outcomes, failed, err);
}

lw_set *lw_check_states(lw_checker *checker, const lw_constants *constants, const lw_expr *expr,
                        lw_error *err)
{
    lw_eval_context eval = lw_eval_context_of(checker, constants);
    lw_checker_trim(checker);
    const lw_set *states = lw_states_where(&eval, expr, err);
    return states ? lw_set_copy(eval.context, states, eval.size, err) : NULL;
}

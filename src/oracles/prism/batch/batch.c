/* A batch is checked in rounds that fit in memory. Each round has four steps:
 *
 *   1. gather_round evaluates each request's sets of states, which makes it a task;
 *   2. group_tasks groups the tasks by lw_pass_key;
 *   3. solve_group plans and solves the passes of each group;
 *   4. finish_round judges the duplicates, and settles ties.
 *
 * A batch plan is a round that stops before solving, and is then solved on many models. */
#include "oracles/prism/batch/batch.h"

#include <assert.h>
#include <stdatomic.h>

#include "base/jobs.h"
#include "oracles/prism/batch/pass.h"
#include "oracles/prism/batch/ties.h"

/* A round ends at this many requests, or once its distinct sets and rewards take this much. */
#define ROUND_REQUESTS 65536
#define ROUND_BYTES ((size_t)256 << 20)
/* Larger spaces are solved one group at a time, which takes less memory. */
#define MAX_PARALLEL_ENTRIES 20000000
/* What a task takes with its request, constants and keys, roughly. */
#define TASK_BYTES 2048

typedef struct {
    GPtrArray *tasks;  /* in order */
    GPtrArray *passes; /* NULL unless they are planned ahead */
} group;

/* A request that differs from an earlier task only in its threshold. */
typedef struct {
    const lw_task *task;
    size_t index;
    lw_value threshold;
    double shown_threshold;
} duplicate;

typedef struct {
    bool verdict_only;
    size_t first, end; /* of its requests */
    lw_task *tasks;
    duplicate *duplicates;
    size_t count, duplicate_count, bytes;
    GArray *groups;
} batch_round;

struct lw_batch_plan {
    const lw_request *requests;
    size_t count;
    batch_round round;
    lw_checker *planner; /* holds the round's sets; NULL if each space must plan for itself */
    void *owner;
    GDestroyNotify release;
};

/* A round on one space. The arrays have an item per request of the call. */
typedef struct {
    const batch_round *round;
    lw_checker *checker;
    lw_summary *summaries;
    lw_outcome *outcomes;
    atomic_size_t failed;
} solving;

static void group_clear(void *pointer)
{
    group *own = pointer;
    g_ptr_array_unref(own->tasks);
    g_clear_pointer(&own->passes, g_ptr_array_unref);
}

static void round_clear(batch_round *round)
{
    g_clear_pointer(&round->groups, g_array_unref);
    for (size_t i = 0; i < round->count; i++)
        lw_task_clear(&round->tasks[i]);
    for (size_t i = 0; i < round->duplicate_count; i++)
        lw_value_clear(&round->duplicates[i].threshold);
    lw_free(round->tasks);
    lw_free(round->duplicates);
    *round = (batch_round){.verdict_only = round->verdict_only};
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(batch_round, round_clear)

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

static void group_tasks(batch_round *round)
{
    g_autoptr(GHashTable) by_key = lw_key_table_new(NULL, NULL);
    round->groups = g_array_new(false, false, sizeof(group));
    g_array_set_clear_func(round->groups, group_clear);
    for (size_t i = 0; i < round->count; i++) {
        lw_task *task = &round->tasks[i];
        const lw_key *key = lw_pass_key(task);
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

static bool add_duplicate(batch_round *round, lw_task *task, const lw_request *request,
                          lw_error *err)
{
    assert(task && task->request->requirement == request->requirement);
    if (!LW_RESERVE(task->eval.context, round->duplicates, round->duplicate_count + 1, err))
        return false;
    duplicate *added = &round->duplicates[round->duplicate_count];
    *added = (duplicate){.task = task, .index = round->end};
    task->has_duplicates = true;
    bool ok =
        lw_request_threshold(request, task->eval, &added->threshold, &added->shown_threshold, err);
    round->duplicate_count += ok;
    return ok;
}

static lw_task *add_task(batch_round *round, lw_checker *checker, const lw_request *request,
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
static bool gather_round(batch_round *round, lw_checker *checker, const lw_request *requests,
                         size_t first, size_t end, lw_error *err)
{
    g_autoptr(GHashTable) seen = lw_key_table_new(NULL, NULL);
    size_t most = MIN(end - first, ROUND_REQUESTS), task_count = 0;
    for (size_t i = 0; i < most; i++)
        task_count += !requests[first + i].duplicate_of || requests[first + i].duplicate_of > i;
    round->first = round->end = first;
    round->tasks = LW_NEW(checker->space->context, lw_task, task_count, err);
    LW_AUTO lw_task **task_of = LW_NEW(checker->space->context, lw_task *, most, err);
    bool ok = round->tasks && task_of;
    for (size_t i = 0; ok && i < most && round->bytes < ROUND_BYTES; i++) {
        const lw_request *request = &requests[first + i];
        if (request->duplicate_of && request->duplicate_of <= i)
            ok = add_duplicate(round, task_of[i - request->duplicate_of], request, err);
        else
            ok = (task_of[i] = add_task(round, checker, request, seen, err)) != NULL;
        round->end += ok;
    }
    group_tasks(round);
    return ok;
}

static bool plan_group(const batch_round *round, const group *own, lw_summary *summaries,
                       lw_pass_taker *take, void *user, lw_error *err)
{
    lw_task *const *tasks = (lw_task *const *)own->tasks->pdata;
    return !lw_is_quantitative(tasks[0]->request->requirement) ||
           lw_passes_plan(tasks, own->tasks->len, round->verdict_only, summaries, take, user, err);
}

static bool solve_at_once(void *user, lw_pass *pass, lw_error *err)
{
    const solving *job = user;
    bool ok = lw_pass_solve(pass, job->checker, job->summaries, err);
    lw_pass_free(pass);
    return ok;
}

static bool solve_group(void *user, size_t index, lw_error *err)
{
    solving *job = user;
    const group *own = &g_array_index(job->round->groups, group, index);
    const lw_task *task = own->tasks->pdata[0];
    bool ok = own->passes || plan_group(job->round, own, job->summaries, solve_at_once, job, err);
    for (size_t i = 0; ok && own->passes && i < own->passes->len; i++)
        ok = lw_pass_solve(own->passes->pdata[i], job->checker, job->summaries, err);
    for (size_t i = 0; ok && i < own->tasks->len; i++) {
        task = own->tasks->pdata[i];
        ok = lw_task_outcome(task, job->checker, &job->summaries[task->index],
                             &job->outcomes[task->index], err);
    }
    if (!ok)
        job->failed = task->index;
    return ok;
}

static lw_task task_of_duplicate(const duplicate *each)
{
    lw_task task = *each->task;
    task.threshold = each->threshold;
    task.shown_threshold = each->shown_threshold;
    return task;
}

static void note_tie(GArray *ties, const solving *job, const lw_task *task, size_t index)
{
    lw_outcome *outcome = &job->outcomes[index];
    if (outcome->numeric && outcome->verdict == LW_UNDECIDED)
        g_array_append_vals(ties, &(lw_tie){*task, &job->summaries[task->index], outcome, index},
                            1);
}

/* Judges the duplicates, and settles their ties together with those of the tasks. */
static bool finish_round(solving *job, bool may_be_parallel, lw_error *err)
{
    const batch_round *round = job->round;
    g_autoptr(GArray) ties = g_array_new(false, false, sizeof(lw_tie));
    for (size_t i = 0; i < round->count; i++)
        note_tie(ties, job, &round->tasks[i], round->tasks[i].index);
    for (size_t i = 0; i < round->duplicate_count; i++) {
        size_t index = round->duplicates[i].index;
        lw_task task = task_of_duplicate(&round->duplicates[i]);
        if (!lw_task_outcome(&task, job->checker, &job->summaries[task.index],
                             &job->outcomes[index], err)) {
            job->failed = index;
            return false;
        }
        note_tie(ties, job, &task, index);
    }
    return lw_settle_ties(job->checker, (const lw_tie *)ties->data, ties->len, may_be_parallel,
                          &job->failed, err);
}

static bool solve_round(const batch_round *round, lw_checker *checker, lw_outcome *outcomes,
                        size_t *failed, lw_error *err)
{
    if (!round->count)
        return true;
    lw_context *context = checker->space->context;
    size_t count = round->groups->len;
    LW_AUTO lw_summary *summaries = LW_NEW(context, lw_summary, round->end, err);
    solving job = {round, checker, summaries, outcomes, round->first};
    bool small = checker->space->mdp.entry_count <= MAX_PARALLEL_ENTRIES;
    bool parallel = small && count >= (size_t)lw_threads(context);
    bool ok = summaries && lw_run_jobs(context, count, parallel, solve_group, &job, err) &&
              finish_round(&job, small, err);
    if (!ok && failed)
        *failed = job.failed;
    return ok;
}

bool lw_check_requests(lw_checker *checker, const lw_request *requests, size_t count,
                       bool verdict_only, lw_outcome *outcomes, size_t *failed, lw_error *err)
{
    for (size_t done = 0; done < count;) {
        g_auto(batch_round) round = {.verdict_only = verdict_only};
        lw_checker_trim(checker);
        lw_error cause;
        bool complete = gather_round(&round, checker, requests, done, count, &cause);
        if (!solve_round(&round, checker, outcomes, failed, err))
            return false;
        done = round.end;
        if (!complete) {
            *err = cause;
            if (failed)
                *failed = done;
            return false;
        }
    }
    return true;
}

/* --- Batch plans --- */

static bool keep_pass(void *user, lw_pass *pass, lw_error *err G_GNUC_UNUSED)
{
    g_ptr_array_add(user, pass);
    return true;
}

static void drop_passes(lw_batch_plan *plan)
{
    round_clear(&plan->round);
    g_clear_pointer(&plan->planner, lw_checker_free);
}

static void free_plan(void *pointer)
{
    lw_batch_plan *plan = pointer;
    drop_passes(plan);
    plan->release(plan->owner);
    g_free(plan);
}

/* A failure is passed over: each space meets it again, and reports it in its turn. */
static bool plan_ahead(lw_batch_plan *plan, lw_checker *checker)
{
    const lw_space *space = checker->space;
    batch_round *round = &plan->round;
    lw_error ignored;
    if (lw_shares_plan(space, plan->requests, plan->count))
        plan->planner =
            lw_checker_new_sharing(checker, space->lender ? space->lender : space, &ignored);
    if (!plan->planner ||
        !gather_round(round, plan->planner, plan->requests, 0, plan->count, &ignored) ||
        round->end < plan->count)
        return false;
    for (size_t i = 0; i < round->groups->len; i++) {
        group *own = &g_array_index(round->groups, group, i);
        own->passes = g_ptr_array_new_with_free_func((GDestroyNotify)lw_pass_free);
        /* The planner has solved nothing, so it finds no cached summary. */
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
    lw_batch_plan *plan = g_new(lw_batch_plan, 1);
    *plan = (lw_batch_plan){requests, count, {.verdict_only = verdict_only}, NULL, owner, release};
    if (!plan_ahead(plan, checker))
        drop_passes(plan);
    return lw_cache_add(checker->shared, name, plan, free_plan,
                        count * TASK_BYTES + plan->round.bytes);
}

bool lw_batch_plan_check(const lw_batch_plan *plan, lw_checker *checker, lw_outcome *outcomes,
                         size_t *failed, lw_error *err)
{
    if (!plan->planner)
        return lw_check_requests(checker, plan->requests, plan->count, plan->round.verdict_only,
                                 outcomes, failed, err);
    lw_checker_trim(checker);
    return solve_round(&plan->round, checker, outcomes, failed, err);
}

lw_set *lw_check_states(lw_checker *checker, const lw_constants *constants, const lw_expr *expr,
                        lw_error *err)
{
    lw_eval_context eval = lw_eval_context_of(checker, constants);
    lw_checker_trim(checker);
    const lw_set *states = lw_states_where(&eval, expr, err);
    return states ? lw_set_copy(eval.context, states, eval.size, err) : NULL;
}

/* A batch goes in rounds: resolve its requests, group those that can share a pass, run the groups.
 */
#include "check/request.h"

#include "check/pass.h"

/* A round ends at this many requests, or once its distinct sets and rewards take this much. */
#define ROUND_REQUESTS 65536
#define ROUND_BYTES ((size_t)256 << 20)
/* Larger spaces are solved one group at a time, which takes less memory. */
#define MAX_PARALLEL_ENTRIES 20000000

typedef struct {
    lw_checker *checker;
    bool verdict_only;
    lw_outcome *outcomes; /* of this round */
    lw_task *tasks;
    size_t count;
    GPtrArray *groups; /* each is a GPtrArray of tasks, in order */
    size_t failed;     /* the first task that failed, or SIZE_MAX */
    lw_error *err;
} round_of_tasks;

static GHashTable *key_table_new(void)
{
    return g_hash_table_new(lw_key_bytes_hash, lw_key_bytes_equal);
}

/* What the checker must hold for this task and for none before it, roughly. */
static size_t bytes_added(GHashTable *seen, const lw_task *task)
{
    const lw_mdp *rows = &task->scene.space->mdp;
    size_t set = lw_set_bytes(rows->state_count), bytes = 0;
    if (g_hash_table_add(seen, task->start_key.bytes))
        bytes += set;
    if (!task->question.expr)
        return bytes + set;
    if (g_hash_table_add(seen, task->variant_key.bytes))
        bytes += set + lw_set_bytes(rows->choice_count);
    if (g_hash_table_add(seen, task->family_key.bytes))
        bytes += task->question.rewards || task->question.clock
                     ? ((size_t)rows->state_count + rows->choice_count) * sizeof(uint32_t)
                     : 4 * set;
    return bytes;
}

static void resolve_tasks(round_of_tasks *round, const lw_request *requests, size_t count)
{
    g_autoptr(GHashTable) seen = key_table_new();
    for (size_t bytes = 0; round->count < count && bytes < ROUND_BYTES; round->count++) {
        lw_task *task = &round->tasks[round->count];
        if (!lw_task_resolve(task, round->checker, &requests[round->count], round->err) ||
            !lw_task_inspect(task, round->err)) {
            lw_task_clear(task);
            round->failed = round->count;
            return;
        }
        bytes += bytes_added(seen, task);
    }
}

static void group_tasks(round_of_tasks *round)
{
    g_autoptr(GHashTable) by_key = key_table_new();
    for (size_t i = 0; i < round->count; i++) {
        lw_task *task = &round->tasks[i];
        GString *key = lw_is_measured(task->request->requirement) ? lw_pass_key(task)->bytes : NULL;
        GPtrArray *group = key ? g_hash_table_lookup(by_key, key) : NULL;
        if (!group) {
            group = g_ptr_array_new();
            g_ptr_array_add(round->groups, group);
            if (key)
                g_hash_table_insert(by_key, key, group);
        }
        g_ptr_array_add(group, task);
    }
}

/* Returns the task that failed, or NULL. */
static const lw_task *run_group(const round_of_tasks *round, const GPtrArray *group, lw_error *err)
{
    lw_task *const *tasks = (lw_task *const *)group->pdata;
    if (!lw_is_measured(tasks[0]->request->requirement))
        return lw_task_decide(tasks[0], &round->outcomes[tasks[0] - round->tasks], err) ? NULL
                                                                                        : tasks[0];
    if (!lw_pass_run(tasks, group->len, round->verdict_only, err))
        return tasks[0];
    for (size_t i = 0; i < group->len; i++)
        if (!lw_task_conclude(tasks[i], &round->outcomes[tasks[i] - round->tasks], err))
            return tasks[i];
    return NULL;
}

static void attempt_group(round_of_tasks *round, const GPtrArray *group)
{
    size_t first_failure;
#pragma omp atomic read
    first_failure = round->failed;
    if ((size_t)((const lw_task *)group->pdata[0] - round->tasks) > first_failure)
        return;
    lw_error err;
    const lw_task *failed = run_group(round, group, &err);
    if (!failed)
        return;
#pragma omp critical(lw_request_failure)
    if ((size_t)(failed - round->tasks) < round->failed) {
        *round->err = err;
#pragma omp atomic write
        round->failed = failed - round->tasks;
    }
}

static void run_groups(round_of_tasks *round)
{
    const lw_space *space = round->checker->space;
    int threads = lw_threads(space->context);
    size_t count = round->groups->len;
    if (threads == 1 || count < (size_t)threads || space->mdp.entry_count > MAX_PARALLEL_ENTRIES) {
        for (size_t i = 0; i < count; i++)
            attempt_group(round, round->groups->pdata[i]);
        return;
    }
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (size_t i = 0; i < count; i++)
        attempt_group(round, round->groups->pdata[i]);
}

bool lw_check_requests(lw_checker *checker, const lw_request *requests, size_t count,
                       bool verdict_only, lw_outcome *outcomes, size_t *failed, lw_error *err)
{
    LW_AUTO lw_task *tasks =
        LW_NEW(checker->space->context, lw_task, MIN(count, ROUND_REQUESTS), err);
    if (failed)
        *failed = 0;
    for (size_t done = 0; tasks && done < count;) {
        g_autoptr(GPtrArray) groups =
            g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
        round_of_tasks round = {.checker = checker,
                                .verdict_only = verdict_only,
                                .outcomes = outcomes + done,
                                .tasks = tasks,
                                .groups = groups,
                                .failed = SIZE_MAX,
                                .err = err};
        lw_checker_trim(checker);
        resolve_tasks(&round, requests + done, MIN(count - done, ROUND_REQUESTS));
        group_tasks(&round);
        run_groups(&round);
        for (size_t i = 0; i < round.count; i++)
            lw_task_clear(&tasks[i]);
        if (round.failed != SIZE_MAX) {
            if (failed)
                *failed = done + round.failed;
            return false;
        }
        done += round.count;
    }
    return tasks != NULL;
}

lw_set *lw_check_states(lw_checker *checker, const lw_constants *constants, const lw_expr *expr,
                        lw_error *err)
{
    lw_scene scene = lw_scene_of(checker, constants);
    lw_checker_trim(checker);
    const lw_set *states = lw_states_where(&scene, expr, err);
    return states ? lw_set_copy(scene.context, states, scene.size, err) : NULL;
}

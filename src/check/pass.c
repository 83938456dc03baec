#include "check/pass.h"

#include "check/measure.h"

/* The combinations of limits, bound and start that one bounded pass summarises. */
#define MAX_CELLS 65536
/* To serve later batches, a pass goes on to this many times the largest bound that is asked for,
 * or to the least reach, and reports each whole bound on the way. */
#define REACH_FACTOR 2
#define LEAST_REACH 64
#define MOST_REACH 4096

static bool has_windows(const lw_task *task)
{
    return task->question.method == LW_METHOD_BOUNDED;
}

static bool has_lanes(const lw_task *task)
{
    return has_windows(task) && !task->question.vague;
}

const lw_key *lw_pass_key(const lw_task *task)
{
    return has_windows(task) ? &task->family_key : &task->variant_key;
}

static lw_key summary_key(const lw_task *task)
{
    lw_window window = lw_question_window(&task->question);
    return lw_summary_key(&task->variant_key, &task->start_key, has_windows(task) ? &window : NULL);
}

/* A solve that stopped early leaves its summary under a key of its own. */
static const lw_summary *recall(const lw_task *task, bool rough)
{
    g_auto(lw_key) key = summary_key(task);
    if (rough)
        lw_key_add(&key, rough);
    return lw_memo_find(task->scene.checker->summaries, &key);
}

static void remember(const lw_scene *scene, const lw_key *key, lw_summary summary)
{
    lw_memo_add(scene->checker->summaries, key, g_memdup2(&summary, sizeof summary), g_free,
                sizeof summary);
}

static const lw_summary *recall_sufficient(const lw_task *task, bool verdict_only)
{
    const lw_summary *whole = recall(task, false);
    const lw_summary *rough = whole || has_windows(task) ? NULL : recall(task, true);
    return rough && lw_task_accepts(task, rough, verdict_only) ? rough : whole;
}

/* The tasks that differ in one respect, in order of first appearance. */
typedef struct {
    GHashTable *seen;
    GPtrArray *tasks;
} distinct;

static void free_bytes(void *bytes)
{
    g_string_free(bytes, true);
}

static distinct distinct_new(void)
{
    return (distinct){g_hash_table_new_full((GHashFunc)g_string_hash, (GEqualFunc)g_string_equal,
                                            free_bytes, NULL),
                      g_ptr_array_new()};
}

static void distinct_add(distinct *list, const lw_key *key, const lw_task *task)
{
    if (g_hash_table_contains(list->seen, key->bytes))
        return;
    g_hash_table_add(list->seen, g_string_new_len(key->bytes->str, (gssize)key->bytes->len));
    g_ptr_array_add(list->tasks, (void *)task);
}

static const lw_task *distinct_at(const distinct *list, size_t index)
{
    return list->tasks->pdata[index];
}

static void distinct_clear(distinct *list)
{
    g_hash_table_unref(list->seen);
    g_ptr_array_unref(list->tasks);
}

typedef struct {
    const lw_task *first;
    distinct variants, bounds, starts;
    lw_set *wanted;    /* all the starts */
    uint32_t **places; /* of each set of starts among the wanted states */
    size_t *place_counts;
    GArray *windows;     /* of lw_window */
    mpq_t *whole_bounds; /* the ends of the windows that no task asked for */
    size_t whole_count;
    bool rough;
} pass;

static pass pass_new(void)
{
    return (pass){.variants = distinct_new(),
                  .bounds = distinct_new(),
                  .starts = distinct_new(),
                  .windows = g_array_new(false, false, sizeof(lw_window))};
}

static void pass_clear(pass *run)
{
    for (size_t i = 0; run->places && i < run->starts.tasks->len; i++)
        lw_free(run->places[i]);
    for (size_t i = 0; i < run->whole_count; i++)
        mpq_clear(run->whole_bounds[i]);
    g_free(run->whole_bounds);
    g_free(run->places);
    g_free(run->place_counts);
    lw_free(run->wanted);
    g_array_unref(run->windows);
    distinct_clear(&run->variants);
    distinct_clear(&run->bounds);
    distinct_clear(&run->starts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(pass, pass_clear)

static void pass_add(pass *run, const lw_task *task)
{
    if (!run->first)
        run->first = task;
    distinct_add(&run->variants, &task->variant_key, task);
    distinct_add(&run->starts, &task->start_key, task);
    if (has_windows(task)) {
        lw_window window = lw_question_window(&task->question);
        g_auto(lw_key) key = lw_key_new('W');
        lw_key_add_window(&key, &window);
        distinct_add(&run->bounds, &key, task);
    }
}

static bool pass_is_full(const pass *run)
{
    if (run->first && has_windows(run->first) && !has_lanes(run->first))
        return true;
    return (size_t)run->variants.tasks->len * run->bounds.tasks->len * run->starts.tasks->len >=
           MAX_CELLS;
}

static uint32_t *places_among(const lw_scene *scene, const lw_set *states, const lw_set *wanted,
                              size_t *count, lw_error *err)
{
    *count = lw_set_count(states, scene->size);
    uint32_t *places = LW_NEW(scene->context, uint32_t, *count, err), *next = places;
    uint32_t before = 0;
    for (size_t i = 0; places && i < lw_set_words(scene->size); i++) {
        for (lw_set bits = states[i]; bits; bits &= bits - 1)
            *next++ = before + __builtin_popcountll(wanted[i] & ((bits & -bits) - 1));
        before += __builtin_popcountll(wanted[i]);
    }
    return places;
}

static bool gather_starts(pass *run, lw_error *err)
{
    const lw_scene *scene = &run->first->scene;
    size_t count = run->starts.tasks->len;
    run->wanted = lw_set_new(scene->context, scene->size, err);
    if (!run->wanted)
        return false;
    for (size_t i = 0; i < count; i++)
        lw_set_unite(run->wanted, distinct_at(&run->starts, i)->starts, scene->size);
    run->places = g_new0(uint32_t *, count);
    run->place_counts = g_new0(size_t, count);
    for (size_t i = 0; i < count; i++) {
        run->places[i] = places_among(scene, distinct_at(&run->starts, i)->starts, run->wanted,
                                      &run->place_counts[i], err);
        if (!run->places[i])
            return false;
    }
    return true;
}

static void summarise_starts(void *user, size_t variant, size_t window, const lw_bounds *values)
{
    const pass *run = user;
    for (size_t i = 0; i < run->starts.tasks->len; i++) {
        g_auto(lw_key) key = lw_summary_key(
            &distinct_at(&run->variants, variant)->variant_key,
            &distinct_at(&run->starts, i)->start_key,
            run->windows->len ? &g_array_index(run->windows, lw_window, window) : NULL);
        if (run->rough)
            lw_key_add(&key, run->rough);
        remember(&run->first->scene, &key,
                 lw_summarise(values, run->places[i], run->place_counts[i]));
    }
}

/* The largest bound that a later batch may ask for, or 0 if that is not known. */
static double furthest_bound(const lw_task *task)
{
    const lw_expr *high = lw_question_interval(&task->question)->high;
    double bound;
    lw_error ignored; /* it is reported if that node is ever asked for */
    return task->request->furthest && high && (high->reads & LW_READS_CONSTANT) &&
                   lw_eval(high, &(lw_valuation){.constants = task->request->furthest}, &bound,
                           &ignored)
               ? bound
               : 0;
}

/* How far to report every whole bound, or 0 if that would not pay. */
static size_t reach_of(const pass *run, bool verdict_only)
{
    double asked = 0, furthest = 0;
    for (size_t i = 0; i < run->bounds.tasks->len; i++) {
        const lw_task *task = distinct_at(&run->bounds, i);
        const lw_question *question = &task->question;
        if (task->scene.space->mdp.rates || lw_question_is_late(question) ||
            mpz_cmp_ui(mpq_denref(question->to.value), 1) != 0)
            return 0;
        asked = fmax(asked, mpq_get_d(question->to.value));
        furthest = fmax(furthest, furthest_bound(task));
    }
    double reach = fmin(furthest, fmax(LEAST_REACH, REACH_FACTOR * asked));
    bool sweeps_all = !verdict_only && asked >= furthest;
    double cells = reach * run->variants.tasks->len * run->starts.tasks->len;
    return sweeps_all || !(reach >= asked) || reach > MOST_REACH || cells > MAX_CELLS
               ? 0
               : (size_t)reach;
}

static void gather_windows(pass *run, bool verdict_only)
{
    for (size_t i = 0; i < run->bounds.tasks->len; i++) {
        lw_window window = lw_question_window(&distinct_at(&run->bounds, i)->question);
        g_array_append_val(run->windows, window);
    }
    run->whole_count = reach_of(run, verdict_only);
    run->whole_bounds = g_new(mpq_t, run->whole_count);
    for (size_t i = 0; i < run->whole_count; i++) {
        mpq_init(run->whole_bounds[i]);
        mpq_set_ui(run->whole_bounds[i], i + 1, 1);
        lw_window window = {.to = run->whole_bounds[i],
                            .to_strict = run->first->question.to_strict};
        g_auto(lw_key) key = lw_key_new('W');
        lw_key_add_window(&key, &window);
        if (!g_hash_table_contains(run->bounds.seen, key.bytes))
            g_array_append_val(run->windows, window);
    }
}

static bool solve_in_lanes(pass *run, bool verdict_only, lw_error *err)
{
    gather_windows(run, verdict_only);
    g_autofree lw_variant *variants = g_new(lw_variant, run->variants.tasks->len);
    for (size_t i = 0; i < run->variants.tasks->len; i++)
        variants[i] = distinct_at(&run->variants, i)->question.sets;
    lw_bounded_query query = lw_question_query(&run->first->question);
    query.variants = variants;
    query.variant_count = run->variants.tasks->len;
    query.windows = &g_array_index(run->windows, lw_window, 0);
    query.window_count = run->windows->len;
    query.wanted = run->wanted;
    query.precision = lw_effort_precision(LW_EFFORT_NORMAL);
    return lw_bounded_solve(&query, summarise_starts, run, err) ||
           lw_blame(run->first->question.expr, err);
}

static bool solve_once(pass *run, lw_error *err)
{
    const lw_task *task = run->first;
    g_auto(lw_key) wanted = lw_key_new('U');
    for (size_t i = 0; i < run->starts.tasks->len; i++)
        lw_key_add_key(&wanted, &distinct_at(&run->starts, i)->start_key);
    lw_demand demand = {.wanted = &wanted};
    if (run->rough) {
        demand.stop = lw_is_ceiling(task->question.expr) ? LW_STOP_ANY_ABOVE : LW_STOP_ANY_BELOW;
        demand.threshold = lw_value_estimate(&task->threshold);
    }
    lw_window window = lw_question_window(&task->question);
    if (has_windows(task))
        g_array_append_val(run->windows, window);
    LW_AUTO_COLUMN lw_column column = {0};
    if (!lw_measure_operator(&task->scene, task->question.expr, &task->limits, run->wanted, &demand,
                             &column, err))
        return false;
    LW_AUTO lw_bounds *values = LW_NEW(task->scene.context, lw_bounds, column.count, err);
    if (!values)
        return false;
    for (size_t i = 0; i < column.count; i++)
        values[i] = column.items[i].bounds;
    summarise_starts(run, 0, 0, values);
    return true;
}

/* Solves for the first of the tasks, and for as many of the others as fit. */
static bool solve_some(const lw_task *const *tasks, size_t count, bool verdict_only, lw_error *err)
{
    g_auto(pass) run = pass_new();
    size_t served = 0;
    for (size_t i = 0; i < count && !pass_is_full(&run); i++) {
        if (!recall_sufficient(tasks[i], verdict_only)) {
            pass_add(&run, tasks[i]);
            served++;
        }
    }
    const lw_task *first = run.first;
    if (!gather_starts(&run, err))
        return false;
    if (has_lanes(first))
        return solve_in_lanes(&run, verdict_only, err);
    /* A solution that is asked about twice is likely to be asked about again, so it is finished. */
    run.rough = verdict_only && served == 1 && !first->request->mean && !has_windows(first) &&
                !recall(first, true);
    return solve_once(&run, err);
}

bool lw_pass_run(const lw_task *const *tasks, size_t count, bool verdict_only,
                 lw_summary *summaries, lw_error *err)
{
    for (size_t i = 0; i < count; i++) {
        const lw_summary *summary;
        while (!(summary = recall_sufficient(tasks[i], verdict_only)))
            if (!solve_some(tasks + i, count - i, verdict_only, err))
                return false;
        summaries[i] = *summary;
    }
    return true;
}

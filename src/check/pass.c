/* A run that is resumed, or shared among machines, must give the same digits. So a summary is used
 * again only where solving afresh would give the same bits: either the solver promises that, or the
 * summary's key has the signature of all else that its pass was asked. */
#include "check/pass.h"

#include "check/measure.h"

/* The combinations of limits, bound and start that one bounded pass summarises. */
#define MAX_CELLS 65536
/* To serve later batches, a pass reports each whole bound up to a power of two in this range. */
#define LEAST_REACH 64
#define MOST_REACH 4096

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
    GArray *windows; /* of lw_window: the whole bounds up to `reach`, then those that remain */
    size_t reach;
    mpq_t *whole_bounds;
    lw_demand demand;
    char *signature; /* NULL if the results are repeatable */

    lw_set *wanted;    /* all the starts */
    uint32_t **places; /* of each set of starts among the wanted states */
    size_t *place_counts;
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
    for (size_t i = 0; i < run->reach; i++)
        mpq_clear(run->whole_bounds[i]);
    g_free(run->whole_bounds);
    g_free(run->signature);
    g_free(run->places);
    g_free(run->place_counts);
    lw_free(run->wanted);
    g_array_unref(run->windows);
    distinct_clear(&run->variants);
    distinct_clear(&run->bounds);
    distinct_clear(&run->starts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(pass, pass_clear)

static bool has_windows(const lw_task *task)
{
    return task->question.method == LW_METHOD_BOUNDED;
}

static bool has_lanes(const lw_task *task)
{
    return has_windows(task) && !task->question.vague;
}

static bool is_repeatable(const lw_task *task)
{
    lw_bounded_query query = lw_question_query(&task->question);
    lw_window window = lw_question_window(&task->question);
    return has_lanes(task) && lw_bounded_repeats(&query, &window);
}

const lw_key *lw_pass_key(const lw_task *task)
{
    return has_windows(task) ? &task->family_key : &task->variant_key;
}

/* The memory of summaries */

static void key_window(lw_key *key, const lw_window *window)
{
    lw_key_add(key, (window->from != NULL) | (window->to != NULL) << 1 | window->from_strict << 2 |
                        window->to_strict << 3);
    if (window->from)
        lw_key_add_rational(key, window->from);
    if (window->to)
        lw_key_add_rational(key, window->to);
}

static lw_key summary_key(const lw_task *variant, const lw_task *start, const lw_window *window,
                          const char *signature)
{
    lw_key key = lw_key_extend(&variant->variant_key, 'S');
    lw_key_add_key(&key, &start->start_key);
    key_window(&key, window);
    if (signature)
        g_string_append(key.bytes, signature);
    return key;
}

static const lw_summary *recall(const lw_task *task, const char *signature)
{
    lw_window window = lw_question_window(&task->question);
    g_auto(lw_key) key = summary_key(task, task, &window, signature);
    return lw_memo_find(task->scene.checker->summaries, &key);
}

static void summarise_starts(void *user, size_t variant, size_t window, const lw_bounds *values)
{
    const pass *run = user;
    for (size_t i = 0; i < run->starts.tasks->len; i++) {
        g_auto(lw_key) key =
            summary_key(distinct_at(&run->variants, variant), distinct_at(&run->starts, i),
                        &g_array_index(run->windows, lw_window, window), run->signature);
        lw_summary summary = lw_summarise(values, run->places[i], run->place_counts[i]);
        lw_memo_add(run->first->scene.checker->summaries, &key, g_memdup2(&summary, sizeof summary),
                    g_free, sizeof summary);
    }
}

/* What a pass is asked */

/* Takes the first of the tasks and as many more as fit, and returns how many that is. */
static size_t enlist(pass *run, lw_task *const *tasks, size_t count)
{
    run->first = tasks[0];
    size_t taken = 0, cells = 0,
           most = has_windows(run->first) && !has_lanes(run->first) ? 1 : MAX_CELLS;
    for (; taken < count && cells < most; taken++) {
        lw_window window = lw_question_window(&tasks[taken]->question);
        g_auto(lw_key) key = lw_key_new('W');
        key_window(&key, &window);
        distinct_add(&run->variants, &tasks[taken]->variant_key, tasks[taken]);
        distinct_add(&run->starts, &tasks[taken]->start_key, tasks[taken]);
        distinct_add(&run->bounds, &key, tasks[taken]);
        cells = (size_t)run->variants.tasks->len * run->bounds.tasks->len * run->starts.tasks->len;
    }
    return taken;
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
static size_t reach_of(const pass *run)
{
    double most = 0, furthest = 0;
    for (size_t i = 0; i < run->bounds.tasks->len; i++) {
        const lw_task *task = distinct_at(&run->bounds, i);
        const lw_question *question = &task->question;
        if (!has_lanes(task) || task->scene.space->mdp.rates || lw_question_is_late(question) ||
            mpz_cmp_ui(mpq_denref(question->to.value), 1) != 0)
            return 0;
        most = fmax(most, mpq_get_d(question->to.value));
        furthest = fmax(furthest, furthest_bound(task));
    }
    double reach = LEAST_REACH;
    while (reach < most)
        reach *= 2;
    reach = fmin(reach, furthest);
    double cells = reach * run->variants.tasks->len * run->starts.tasks->len;
    return reach < most || reach > MOST_REACH || cells > MAX_CELLS ? 0 : (size_t)reach;
}

static void choose_windows(pass *run)
{
    run->reach = reach_of(run);
    run->whole_bounds = g_new(mpq_t, run->reach);
    for (size_t i = 0; i < run->reach; i++) {
        mpq_init(run->whole_bounds[i]);
        mpq_set_ui(run->whole_bounds[i], i + 1, 1);
        lw_window window = {.to = run->whole_bounds[i],
                            .to_strict = run->first->question.to_strict};
        g_array_append_val(run->windows, window);
    }
    for (size_t i = 0; i < run->bounds.tasks->len; i++) {
        lw_window window = lw_question_window(&distinct_at(&run->bounds, i)->question);
        if (!run->reach || mpq_sgn(window.to) == 0)
            g_array_append_val(run->windows, window);
    }
}

/* A solve may stop early if all its tasks compare their worst start with one threshold. */
static void choose_stop(pass *run, lw_task *const *tasks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (has_windows(tasks[i]) || tasks[i]->request->mean ||
            lw_value_order(&tasks[i]->threshold, &tasks[0]->threshold) != LW_MAY_BE_EQUAL)
            return;
    lw_early_stop any =
        lw_is_ceiling(tasks[0]->question.expr) ? LW_STOP_ANY_ABOVE : LW_STOP_ANY_BELOW;
    run->demand.stop = run->starts.tasks->len == 1 ? any : LW_STOP_EACH;
    run->demand.threshold = lw_value_estimate(&tasks[0]->threshold);
}

static lw_key wanted_key(const pass *run)
{
    lw_key key = lw_key_new('U');
    for (size_t i = 0; i < run->starts.tasks->len; i++)
        lw_key_add_key(&key, &distinct_at(&run->starts, i)->start_key);
    return key;
}

static char *signature_of(const pass *run)
{
    g_auto(lw_key) key = wanted_key(run);
    for (size_t i = 0; i < run->windows->len; i++)
        key_window(&key, &g_array_index(run->windows, lw_window, i));
    for (size_t i = 0; i < run->variants.tasks->len; i++)
        lw_key_add_key(&key, &distinct_at(&run->variants, i)->variant_key);
    lw_key_add(&key, run->demand.stop);
    g_string_append(key.bytes, lw_format(run->demand.threshold).text);
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)key.bytes->str,
                                       key.bytes->len);
}

/* Solving */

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

static bool solve_in_lanes(pass *run, lw_error *err)
{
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
    query.repeatable = !run->signature;
    return lw_bounded_solve(&query, summarise_starts, run, err) ||
           lw_blame(run->first->question.expr, err);
}

static bool solve_once(pass *run, lw_error *err)
{
    const lw_task *task = run->first;
    g_auto(lw_key) wanted = wanted_key(run);
    lw_demand demand = run->demand;
    demand.wanted = &wanted;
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

static bool solve(pass *run, lw_error *err)
{
    return gather_starts(run, err) &&
           (has_lanes(run->first) ? solve_in_lanes(run, err) : solve_once(run, err));
}

/* Fills in the summaries of the tasks, which are all repeatable or all not. */
static bool run_passes(lw_task *const *tasks, size_t count, bool verdict_only, lw_error *err)
{
    for (size_t taken; count; tasks += taken, count -= taken) {
        g_auto(pass) run = pass_new();
        taken = enlist(&run, tasks, count);
        choose_windows(&run);
        if (verdict_only)
            choose_stop(&run, tasks, taken);
        if (!is_repeatable(run.first))
            run.signature = signature_of(&run);
        if ((!run.signature || !recall(run.first, run.signature)) && !solve(&run, err))
            return false;
        for (size_t i = 0; i < taken; i++)
            tasks[i]->summary = *recall(tasks[i], run.signature);
    }
    return true;
}

bool lw_pass_run(lw_task *const *tasks, size_t count, bool verdict_only, lw_error *err)
{
    g_autofree lw_task **repeatable = g_new(lw_task *, count), **others = g_new(lw_task *, count);
    size_t repeatable_count = 0, other_count = 0;
    for (size_t i = 0; i < count; i++) {
        const lw_summary *known = recall(tasks[i], NULL);
        if (known)
            tasks[i]->summary = *known;
        else if (is_repeatable(tasks[i]))
            repeatable[repeatable_count++] = tasks[i];
        else
            others[other_count++] = tasks[i];
    }
    return run_passes(repeatable, repeatable_count, verdict_only, err) &&
           run_passes(others, other_count, verdict_only, err);
}

/* A run that is resumed, or shared among machines, must give the same digits. So a summary is used
 * again only where solving afresh would give the same bits: either the solver promises that, or the
 * summary's key has a signature of all else that its pass was asked. One that rests on a trail is
 * never used again. */
#include "check/pass.h"

#include "check/measure.h"
#include "check/roster.h"

/* The combinations of limits, bound and start that one pass summarises. */
#define MAX_CELLS 65536
/* For later batches a pass takes on this many sets of starts, or all that fit in these bytes. */
#define LEAST_INVITED_STARTS 64
#define INVITED_STARTS_BYTES ((size_t)32 << 20)
/* For later batches a pass goes on to the farthest bound of the lattice, divided by a power of
 * this. So the passes of a search together cost little more than the one of a sweep. */
#define REACH_FACTOR 4
/* A pass goes at least this far, unless it counts time, which has no natural unit. */
#define LEAST_REACH 64

typedef struct {
    const lw_task *first;
    lw_roster roster;
    lw_demand demand;
    char *signature;   /* NULL if the results are repeatable */
    lw_memo *overflow; /* NULL, or where the summaries go if the checker must not keep them */

    lw_set *wanted;    /* all the starts */
    uint32_t **places; /* of each set of starts among the wanted states */
    size_t *place_counts;
} pass;

static size_t count_of(const pass *run, lw_variation variation)
{
    return lw_roster_count(&run->roster, variation);
}

static const lw_task *task_of(const pass *run, lw_variation variation, size_t index)
{
    return lw_roster_task(&run->roster, variation, index);
}

static void pass_clear(pass *run)
{
    for (size_t i = 0; run->places && i < count_of(run, LW_VARY_START); i++)
        lw_free(run->places[i]);
    g_clear_pointer(&run->overflow, lw_memo_free);
    g_free(run->signature);
    g_free(run->places);
    g_free(run->place_counts);
    lw_free(run->wanted);
    lw_roster_clear(&run->roster);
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

static lw_key summary_key(const lw_task *limits, const lw_task *bound, const lw_task *start,
                          const char *signature)
{
    lw_key key = lw_key_new('S');
    lw_task_key(limits, LW_VARY_LIMITS, &key);
    lw_task_key(bound, LW_VARY_BOUND, &key);
    lw_task_key(start, LW_VARY_START, &key);
    if (signature)
        g_string_append(key.bytes, signature);
    return key;
}

/* `run` is NULL to look among the repeatable ones. */
static const lw_summary *recall(const lw_task *task, const pass *run)
{
    g_auto(lw_key) key = summary_key(task, task, task, run ? run->signature : NULL);
    const lw_summary *known =
        run && run->demand.trail ? NULL : lw_memo_find(task->scene.checker->summaries, &key);
    return known || !run || !run->overflow ? known : lw_memo_find(run->overflow, &key);
}

static void summarise_starts(void *user, size_t variant, size_t window, const lw_bounds *values)
{
    const pass *run = user;
    lw_memo *memo = run->overflow ? run->overflow : run->first->scene.checker->summaries;
    for (size_t i = 0; i < count_of(run, LW_VARY_START); i++) {
        g_auto(lw_key) key =
            summary_key(task_of(run, LW_VARY_LIMITS, variant), task_of(run, LW_VARY_BOUND, window),
                        task_of(run, LW_VARY_START, i), run->signature);
        lw_summary summary = lw_summarise(values, run->places[i], run->place_counts[i]);
        lw_memo_add(memo, &key, g_memdup2(&summary, sizeof summary), g_free, sizeof summary);
    }
}

/* What a pass is asked */

/* Takes the first of the tasks and as many more as fit, and returns how many that is. */
static size_t enlist(pass *run, lw_task *const *tasks, size_t count)
{
    size_t taken = 0, most = has_windows(run->first) && !has_lanes(run->first) ? 1 : MAX_CELLS;
    for (; taken < count && lw_roster_cells(&run->roster) < most; taken++)
        for (int variation = 0; variation < LW_VARIATIONS; variation++)
            lw_roster_add(&run->roster, variation, tasks[taken]);
    return taken;
}

/* How long one list may grow before the pass has too many cells. */
static size_t room_for(const pass *run, lw_variation variation)
{
    return MAX_CELLS * count_of(run, variation) / lw_roster_cells(&run->roster);
}

/* How far the pass must go that this task shares with its neighbours. */
static double distance_of(const lw_task *task)
{
    const lw_question *question = &task->question;
    return mpq_get_d(lw_question_is_late(question) ? question->from.value : question->to.value);
}

static double choose_reach(const pass *run, const GPtrArray *neighbours)
{
    double needed = run->first->scene.space->mdp.rates ? 0 : LEAST_REACH, reach = 0;
    for (size_t i = 0; i < count_of(run, LW_VARY_BOUND); i++)
        needed = fmax(needed, distance_of(task_of(run, LW_VARY_BOUND, i)));
    for (size_t i = 0; i < neighbours->len; i++)
        reach = fmax(reach, distance_of(neighbours->pdata[i]));
    while (isnormal(reach) && reach / REACH_FACTOR >= needed)
        reach /= REACH_FACTOR;
    return reach;
}

static void invite_bounds(pass *run)
{
    g_autoptr(GPtrArray) neighbours = g_ptr_array_new();
    bool repeatable = is_repeatable(run->first);
    uint64_t count = lw_roster_neighbour_count(run->first, LW_VARY_BOUND);
    for (uint64_t i = 0; i < count; i++) {
        const lw_task *neighbour = lw_roster_meet(&run->roster, LW_VARY_BOUND, run->first, i);
        if (neighbour && is_repeatable(neighbour) == repeatable)
            g_ptr_array_add(neighbours, (void *)neighbour);
    }
    double reach = choose_reach(run, neighbours);
    size_t most = room_for(run, LW_VARY_BOUND);
    for (size_t i = 0; i < neighbours->len && count_of(run, LW_VARY_BOUND) < most; i++)
        if (distance_of(neighbours->pdata[i]) <= reach)
            lw_roster_add(&run->roster, LW_VARY_BOUND, neighbours->pdata[i]);
}

static void invite_starts(pass *run)
{
    size_t fitting = INVITED_STARTS_BYTES / lw_set_bytes(run->first->scene.size);
    size_t most = MIN(MAX(fitting, LEAST_INVITED_STARTS), room_for(run, LW_VARY_START));
    lw_roster_invite(&run->roster, LW_VARY_START, run->first, most, NULL);
}

static bool is_unsolved(const lw_task *neighbour)
{
    return !recall(neighbour, NULL);
}

/* Drops the limits that are solved already, and fills the lanes that would otherwise idle. */
static void choose_limits(pass *run, lw_task *const *tasks, size_t count)
{
    size_t distinct = count_of(run, LW_VARY_LIMITS);
    lw_roster_reset(&run->roster, LW_VARY_LIMITS);
    for (size_t i = 0; i < count && count_of(run, LW_VARY_LIMITS) < distinct; i++)
        if (!recall(tasks[i], run))
            lw_roster_add(&run->roster, LW_VARY_LIMITS, tasks[i]);
    size_t lanes = (count_of(run, LW_VARY_LIMITS) + LW_BOUNDED_LANES - 1) / LW_BOUNDED_LANES *
                   LW_BOUNDED_LANES;
    if (!run->signature && lanes)
        lw_roster_invite(&run->roster, LW_VARY_LIMITS, run->first,
                         MIN(lanes, room_for(run, LW_VARY_LIMITS)), is_unsolved);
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
    run->demand.stop = count_of(run, LW_VARY_START) == 1 ? any : LW_STOP_EACH;
    run->demand.threshold = lw_value_estimate(&tasks[0]->threshold);
}

static char *signature_of(const pass *run)
{
    g_auto(lw_key) key = lw_key_new('P');
    lw_roster_key(&run->roster, LW_VARY_START, &key);
    lw_roster_key(&run->roster, LW_VARY_BOUND, &key);
    lw_key_add(&key, run->demand.stop);
    g_string_append(key.bytes, lw_format(run->demand.threshold).text);
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)key.bytes->str,
                                       key.bytes->len);
}

/* Returns how many of the tasks the pass serves. */
static size_t plan_pass(pass *run, lw_task *const *tasks, size_t count, bool verdict_only)
{
    size_t taken = enlist(run, tasks, count);
    if (has_lanes(run->first))
        invite_bounds(run);
    invite_starts(run);
    if (run->first->question.method == LW_METHOD_UNBOUNDED) {
        run->demand.trail = run->first->request->trail;
        run->demand.slot = run->first->request->slot;
    }
    if (verdict_only)
        choose_stop(run, tasks, taken);
    if (!is_repeatable(run->first))
        run->signature = signature_of(run);
    choose_limits(run, tasks, taken);
    return taken;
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
    size_t count = count_of(run, LW_VARY_START);
    run->wanted = lw_set_new(scene->context, scene->size, err);
    if (!run->wanted)
        return false;
    for (size_t i = 0; i < count; i++)
        lw_set_unite(run->wanted, task_of(run, LW_VARY_START, i)->starts, scene->size);
    run->places = g_new0(uint32_t *, count);
    run->place_counts = g_new0(size_t, count);
    for (size_t i = 0; i < count; i++) {
        run->places[i] = places_among(scene, task_of(run, LW_VARY_START, i)->starts, run->wanted,
                                      &run->place_counts[i], err);
        if (!run->places[i])
            return false;
    }
    return true;
}

static bool solve_in_lanes(pass *run, lw_error *err)
{
    lw_bounded_query query = lw_question_query(&run->first->question);
    query.variant_count = count_of(run, LW_VARY_LIMITS);
    query.window_count = count_of(run, LW_VARY_BOUND);
    g_autofree lw_variant *variants = g_new(lw_variant, query.variant_count);
    g_autofree lw_window *windows = g_new(lw_window, query.window_count);
    for (size_t i = 0; i < query.variant_count; i++)
        variants[i] = task_of(run, LW_VARY_LIMITS, i)->question.sets;
    for (size_t i = 0; i < query.window_count; i++)
        windows[i] = lw_question_window(&task_of(run, LW_VARY_BOUND, i)->question);
    query.variants = variants;
    query.windows = windows;
    query.wanted = run->wanted;
    query.precision = lw_effort_precision(LW_EFFORT_NORMAL);
    query.repeatable = !run->signature;
    return lw_bounded_solve(&query, summarise_starts, run, err) ||
           lw_blame(run->first->question.expr, err);
}

static bool solve_once(pass *run, lw_error *err)
{
    const lw_task *task = run->first;
    g_auto(lw_key) wanted = lw_key_new('U');
    lw_roster_key(&run->roster, LW_VARY_START, &wanted);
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
    if (run->demand.trail || !lw_memo_has_room(run->first->scene.checker->summaries, 0))
        run->overflow = lw_memo_new(SIZE_MAX);
    return gather_starts(run, err) &&
           (has_lanes(run->first) ? solve_in_lanes(run, err) : solve_once(run, err));
}

/* Fills in the summaries of the tasks, which are all repeatable or all not. */
static bool run_passes(lw_task *const *tasks, size_t count, bool verdict_only, lw_error *err)
{
    for (size_t taken; count; tasks += taken, count -= taken) {
        g_auto(pass) run = {.first = tasks[0], .roster = lw_roster_new()};
        taken = plan_pass(&run, tasks, count, verdict_only);
        if (count_of(&run, LW_VARY_LIMITS) && !solve(&run, err))
            return false;
        for (size_t i = 0; i < taken; i++)
            tasks[i]->summary = *recall(tasks[i], &run);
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

/* A run that is resumed, or shared among machines, must give the same digits. So a summary is used
 * again only where solving afresh would give the same bits: either the solver promises that, or the
 * summary's key has a signature of all else that its pass was asked. One that rests on a trail is
 * never used again. */
#include "oracles/prism/batch/pass.h"

#include "checker/dispatch.h"
#include "oracles/prism/batch/dimensions.h"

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

/* A task, and where the roster has its bound, start and limits. */
typedef struct {
    const lw_task *task;
    uint32_t at[LW_DIM_COUNT];
} seat;

struct lw_pass {
    const lw_task *first;
    lw_dimensions roster;
    GArray *seats;
    lw_dispatch_options demand;
    lw_key wanted;   /* identifies all the starts */
    char *signature; /* NULL if the results are repeatable */
};

/* A pass on one space. */
typedef struct {
    const lw_pass *pass;
    lw_question question;
    lw_set *wanted;    /* all the starts */
    uint32_t *places;  /* of each set of starts among the wanted states, one set after another */
    size_t *ends;      /* of those sets */
    lw_summary *cells; /* see cell_of */
} sitting;

static size_t count_of(const lw_pass *run, lw_dimension variation)
{
    return lw_dimensions_count(&run->roster, variation);
}

static const lw_task *task_of(const lw_pass *run, lw_dimension variation, size_t index)
{
    return lw_dimensions_task(&run->roster, variation, index);
}

void lw_pass_free(lw_pass *pass)
{
    g_free(pass->signature);
    g_array_unref(pass->seats);
    lw_key_clear(&pass->wanted);
    lw_dimensions_clear(&pass->roster);
    g_free(pass);
}

size_t lw_pass_neighbour_count(const lw_pass *pass)
{
    return pass->roster.neighbours->len;
}

static bool has_windows(const lw_task *task)
{
    return task->question.kind == LW_QUESTION_BOUNDED;
}

static bool has_lanes(const lw_task *task)
{
    return has_windows(task) && !task->question.undecided_atoms;
}

static bool is_repeatable(const lw_task *task)
{
    lw_bounded_query query = lw_question_query(&task->question);
    lw_window window = lw_question_window(&task->question);
    return has_lanes(task) && lw_bounded_is_repeatable(&query, &window);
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
    lw_task_key(limits, LW_DIM_LIMITS, &key);
    lw_task_key(bound, LW_DIM_BOUND, &key);
    lw_task_key(start, LW_DIM_START, &key);
    if (signature)
        lw_key_add_bytes(&key, signature, strlen(signature));
    return key;
}

static lw_warm_start *trail_for(const lw_task *task, const lw_checker *checker)
{
    return task->question.kind == LW_QUESTION_UNBOUNDED ? checker->trail : NULL;
}

/* `signature` is NULL to look among the repeatable ones. */
static const lw_summary *recall(const lw_task *task, const char *signature)
{
    if (trail_for(task, task->eval.checker))
        return NULL;
    g_auto(lw_key) key = summary_key(task, task, task, signature);
    return lw_cache_find(task->eval.checker->summaries, &key);
}

static size_t cell_of(const lw_pass *run, size_t limits, size_t bound, size_t start)
{
    return (limits * count_of(run, LW_DIM_BOUND) + bound) * count_of(run, LW_DIM_START) + start;
}

static void remember(const lw_pass *run, const lw_summary *cell)
{
    for (size_t i = 0; i < count_of(run, LW_DIM_LIMITS); i++)
        for (size_t j = 0; j < count_of(run, LW_DIM_BOUND); j++)
            for (size_t k = 0; k < count_of(run, LW_DIM_START); k++, cell++) {
                g_auto(lw_key) key =
                    summary_key(task_of(run, LW_DIM_LIMITS, i), task_of(run, LW_DIM_BOUND, j),
                                task_of(run, LW_DIM_START, k), run->signature);
                lw_cache_add(run->first->eval.checker->summaries, &key,
                             g_memdup2(cell, sizeof *cell), g_free, sizeof *cell);
            }
}

/* What a pass is asked */

/* Takes the first of the tasks and as many more as fit, and returns how many that is. */
static size_t enlist(lw_pass *run, lw_task *const *tasks, size_t count)
{
    size_t taken = 0, most = has_windows(run->first) && !has_lanes(run->first) ? 1 : MAX_CELLS;
    for (; taken < count && lw_dimensions_cells(&run->roster) < most; taken++) {
        seat given = {.task = tasks[taken]};
        for (int variation = 0; variation < LW_DIM_COUNT; variation++)
            given.at[variation] = lw_dimensions_add(&run->roster, variation, given.task);
        g_array_append_val(run->seats, given);
    }
    return taken;
}

/* How long one list may grow before the pass has too many cells. */
static size_t room_for(const lw_pass *run, lw_dimension variation)
{
    return MAX_CELLS * count_of(run, variation) / lw_dimensions_cells(&run->roster);
}

/* How far the pass must go that this task shares with its neighbours. */
static double distance_of(const lw_task *task)
{
    const lw_question *question = &task->question;
    return mpq_get_d(lw_question_has_lower_bound(question) ? question->from.value
                                                           : question->to.value);
}

static double choose_reach(const lw_pass *run, const GPtrArray *neighbours)
{
    double needed = run->first->eval.space->mdp.rates ? 0 : LEAST_REACH, reach = 0;
    for (size_t i = 0; i < count_of(run, LW_DIM_BOUND); i++)
        needed = fmax(needed, distance_of(task_of(run, LW_DIM_BOUND, i)));
    for (size_t i = 0; i < neighbours->len; i++)
        reach = fmax(reach, distance_of(neighbours->pdata[i]));
    while (isnormal(reach) && reach / REACH_FACTOR >= needed)
        reach /= REACH_FACTOR;
    return reach;
}

static void invite_bounds(lw_pass *run)
{
    g_autoptr(GPtrArray) neighbours = g_ptr_array_new();
    bool repeatable = is_repeatable(run->first);
    uint64_t count = lw_dimensions_neighbour_count(run->first, LW_DIM_BOUND);
    for (uint64_t i = 0; i < count; i++) {
        const lw_task *neighbour =
            lw_dimensions_resolve_neighbour(&run->roster, LW_DIM_BOUND, run->first, i);
        if (neighbour && is_repeatable(neighbour) == repeatable)
            g_ptr_array_add(neighbours, (void *)neighbour);
    }
    double reach = choose_reach(run, neighbours);
    size_t most = room_for(run, LW_DIM_BOUND);
    for (size_t i = 0; i < neighbours->len && count_of(run, LW_DIM_BOUND) < most; i++)
        if (distance_of(neighbours->pdata[i]) <= reach)
            lw_dimensions_add(&run->roster, LW_DIM_BOUND, neighbours->pdata[i]);
}

static void invite_starts(lw_pass *run)
{
    size_t fitting = INVITED_STARTS_BYTES / lw_set_bytes(run->first->eval.size);
    size_t most = MIN(MAX(fitting, LEAST_INVITED_STARTS), room_for(run, LW_DIM_START));
    lw_dimensions_add_neighbours(&run->roster, LW_DIM_START, run->first, most, NULL);
}

static bool is_unsolved(const lw_task *neighbour)
{
    return !recall(neighbour, NULL);
}

/* Drops the tasks that are solved already, and fills the lanes that would otherwise idle. */
static void choose_limits(lw_pass *run, lw_summary *summaries)
{
    seat *seats = &g_array_index(run->seats, seat, 0);
    size_t kept = 0;
    lw_dimensions_reset(&run->roster, LW_DIM_LIMITS);
    for (size_t i = 0; i < run->seats->len; i++) {
        const lw_task *task = seats[i].task;
        const lw_summary *known = run->signature ? recall(task, run->signature) : NULL;
        if (known) {
            summaries[task->index] = *known;
            continue;
        }
        seats[i].at[LW_DIM_LIMITS] = lw_dimensions_add(&run->roster, LW_DIM_LIMITS, task);
        seats[kept++] = seats[i];
    }
    g_array_set_size(run->seats, kept);
    size_t lanes =
        (count_of(run, LW_DIM_LIMITS) + LW_BOUNDED_LANES - 1) / LW_BOUNDED_LANES * LW_BOUNDED_LANES;
    if (!run->signature && lanes)
        lw_dimensions_add_neighbours(&run->roster, LW_DIM_LIMITS, run->first,
                                     MIN(lanes, room_for(run, LW_DIM_LIMITS)), is_unsolved);
}

/* A solve may stop early if all its tasks compare their worst start with one threshold. */
static void choose_stop(lw_pass *run, lw_task *const *tasks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (has_windows(tasks[i]) || tasks[i]->request->mean || tasks[i]->echoed ||
            lw_value_order(&tasks[i]->threshold, &tasks[0]->threshold) != LW_MAY_BE_EQUAL)
            return;
    lw_early_stop any =
        lw_is_ceiling(tasks[0]->question.expr) ? LW_STOP_ANY_ABOVE : LW_STOP_ANY_BELOW;
    run->demand.stop = count_of(run, LW_DIM_START) == 1 ? any : LW_STOP_EACH;
    run->demand.threshold = tasks[0]->shown_threshold;
}

static char *signature_of(const lw_pass *run)
{
    g_auto(lw_key) key = lw_key_extend(&run->wanted, 'P');
    lw_dimensions_key(&run->roster, LW_DIM_BOUND, &key);
    lw_key_add(&key, run->demand.stop);
    lw_key_add_bytes(&key, &run->demand.threshold, sizeof run->demand.threshold);
    return lw_key_digest(&key);
}

/* Returns how many of the tasks the pass serves. */
static size_t plan_pass(lw_pass *run, lw_task *const *tasks, size_t count, bool verdict_only,
                        lw_summary *summaries)
{
    *run = (lw_pass){.first = tasks[0],
                     .roster = lw_dimensions_new(),
                     .seats = g_array_new(false, false, sizeof(seat)),
                     .demand = {.slot = tasks[0]->index},
                     .wanted = lw_key_new('U')};
    size_t taken = enlist(run, tasks, count);
    if (has_lanes(run->first))
        invite_bounds(run);
    invite_starts(run);
    lw_dimensions_key(&run->roster, LW_DIM_START, &run->wanted);
    if (verdict_only)
        choose_stop(run, tasks, taken);
    if (!is_repeatable(run->first))
        run->signature = signature_of(run);
    choose_limits(run, summaries);
    return taken;
}

bool lw_passes_plan(lw_task *const *tasks, size_t count, bool verdict_only, lw_summary *summaries,
                    lw_pass_taker *take, void *user, lw_error *err)
{
    g_autofree lw_task **open = g_new(lw_task *, count);
    for (int repeatable = 1; repeatable >= 0; repeatable--) {
        size_t open_count = 0;
        for (size_t i = 0; i < count; i++) {
            if (is_repeatable(tasks[i]) != repeatable)
                continue;
            const lw_summary *known = repeatable ? recall(tasks[i], NULL) : NULL;
            if (known)
                summaries[tasks[i]->index] = *known;
            else
                open[open_count++] = tasks[i];
        }
        for (size_t done = 0; done < open_count;) {
            lw_pass *run = g_new(lw_pass, 1);
            done += plan_pass(run, open + done, open_count - done, verdict_only, summaries);
            if (!run->seats->len)
                lw_pass_free(run);
            else if (!take(user, run, err))
                return false;
        }
    }
    return true;
}

/* Solving */

static void sitting_clear(sitting *at)
{
    lw_free(at->wanted);
    lw_free(at->places);
    lw_free(at->cells);
    g_free(at->ends);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sitting, sitting_clear)

static void find_places(const lw_set *states, const lw_set *wanted, size_t size, uint32_t *places)
{
    uint32_t before = 0;
    for (size_t i = 0; i < lw_set_words(size); i++) {
        for (lw_set bits = states[i]; bits; bits &= bits - 1)
            *places++ = before + __builtin_popcountll(wanted[i] & ((bits & -bits) - 1));
        before += __builtin_popcountll(wanted[i]);
    }
}

static bool gather_starts(sitting *at, lw_error *err)
{
    const lw_eval_context *eval = &at->question.eval;
    size_t count = count_of(at->pass, LW_DIM_START);
    at->wanted = lw_set_new(eval->context, eval->size, err);
    if (!at->wanted)
        return false;
    at->ends = g_new0(size_t, count + 1);
    for (size_t i = 0; i < count; i++) {
        const lw_set *starts = task_of(at->pass, LW_DIM_START, i)->starts;
        lw_set_unite(at->wanted, starts, eval->size);
        at->ends[i + 1] = at->ends[i] + lw_set_count(starts, eval->size);
    }
    at->places = LW_NEW(eval->context, uint32_t, at->ends[count], err);
    for (size_t i = 0; at->places && i < count; i++)
        find_places(task_of(at->pass, LW_DIM_START, i)->starts, at->wanted, eval->size,
                    at->places + at->ends[i]);
    return at->places != NULL;
}

static void summarise_starts(void *user, size_t variant, size_t window, const lw_bounds *values)
{
    const sitting *at = user;
    for (size_t i = 0; i < count_of(at->pass, LW_DIM_START); i++)
        at->cells[cell_of(at->pass, variant, window, i)] =
            lw_summarise(values, at->places + at->ends[i], at->ends[i + 1] - at->ends[i]);
}

static bool solve_in_lanes(sitting *at, lw_error *err)
{
    const lw_pass *run = at->pass;
    lw_bounded_query query = lw_question_query(&at->question);
    query.variant_count = count_of(run, LW_DIM_LIMITS);
    query.window_count = count_of(run, LW_DIM_BOUND);
    g_autofree lw_variant *variants = g_new(lw_variant, query.variant_count);
    g_autofree lw_window *windows = g_new(lw_window, query.window_count);
    for (size_t i = 0; i < query.variant_count; i++)
        variants[i] = task_of(run, LW_DIM_LIMITS, i)->question.sets;
    for (size_t i = 0; i < query.window_count; i++)
        windows[i] = lw_question_window(&task_of(run, LW_DIM_BOUND, i)->question);
    query.variants = variants;
    query.windows = windows;
    query.wanted = at->wanted;
    query.precision = lw_effort_precision(LW_EFFORT_NORMAL);
    query.repeatable = !run->signature;
    return lw_bounded_solve(&query, summarise_starts, at, err) ||
           lw_locate_error(at->question.expr, err);
}

static bool solve_once(sitting *at, lw_warm_start *trail, lw_error *err)
{
    lw_dispatch_options demand = at->pass->demand;
    demand.trail = trail;
    /* Only other weights, or other values of the rewards, can use a plan again. */
    if (at->question.eval.checker->shares_graph || at->pass->first->request->rewards_vary)
        demand.wanted = &at->pass->wanted;
    LW_AUTO_COLUMN lw_column column = {0};
    if (!lw_question_solve(&at->question, at->wanted, &demand, &column, err))
        return false;
    LW_AUTO lw_bounds *values = LW_NEW(at->question.eval.context, lw_bounds, column.count, err);
    if (!values)
        return false;
    for (size_t i = 0; i < column.count; i++)
        values[i] = column.items[i].bounds;
    summarise_starts(at, 0, 0, values);
    return true;
}

bool lw_pass_solve(const lw_pass *pass, lw_checker *checker, lw_summary *summaries, lw_error *err)
{
    const lw_task *first = pass->first;
    lw_warm_start *trail = trail_for(first, checker);
    g_auto(sitting) at = {.pass = pass, .question = first->question};
    at.question.eval = lw_eval_context_on(&first->eval, checker);
    at.cells = LW_NEW(first->eval.context, lw_summary, lw_dimensions_cells(&pass->roster), err);
    if (!at.cells || !gather_starts(&at, err) ||
        !(has_lanes(first) ? solve_in_lanes(&at, err) : solve_once(&at, trail, err)))
        return false;
    for (size_t i = 0; i < pass->seats->len; i++) {
        const seat *each = &g_array_index(pass->seats, seat, i);
        summaries[each->task->index] = at.cells[cell_of(
            pass, each->at[LW_DIM_LIMITS], each->at[LW_DIM_BOUND], each->at[LW_DIM_START])];
    }
    if (checker == first->eval.checker && !trail && lw_cache_has_room(checker->summaries, 0))
        remember(pass, at.cells);
    return true;
}

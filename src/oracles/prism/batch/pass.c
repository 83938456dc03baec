/* Planning a pass, solving it, and caching its summaries.
 *
 * A study that is resumed, or shared among machines, must give the same digits. So a summary is
 * used again only where solving afresh would give the same bits: either the task is repeatable, or
 * the summary's key has a signature of all else that its pass was asked. One that rests on a warm
 * start is never used again. */
#include "oracles/prism/batch/pass.h"

#include <assert.h>

#include "checker/dispatch.h"
#include "oracles/prism/batch/dimensions.h"

/* The combinations of limits, bound and start that one pass summarises. */
#define MAX_CELLS 65536
/* A pass adds its neighbours' starts up to this many sets, or all that fit in these bytes. */
#define MIN_NEIGHBOUR_STARTS 64
#define NEIGHBOUR_STARTS_BYTES ((size_t)32 << 20)
/* A pass goes on to the greatest bound of its neighbours, divided by a power of this. So the passes
 * of a search together cost little more than the one of a sweep. */
#define HORIZON_FACTOR 4
/* A pass goes at least this far, unless it counts time, which has no natural unit. */
#define MIN_HORIZON 64

/* A task, and its place along each dimension. */
typedef struct {
    const lw_task *task;
    uint32_t at[LW_DIM_COUNT];
} member;

struct lw_pass {
    const lw_task *first;
    lw_dimensions dims;
    GArray *members;
    lw_dispatch_options options;
    lw_key wanted;   /* identifies all the starts */
    char *signature; /* NULL if the results are repeatable */
};

/* A pass while it is solved on one model. */
typedef struct {
    const lw_pass *pass;
    lw_question question;
    lw_set *wanted;    /* all the starts */
    uint32_t *places;  /* of each set of starts among the wanted states, one set after another */
    size_t *ends;      /* of those sets */
    lw_summary *cells; /* see cell_of */
} solving;

static size_t count_of(const lw_pass *pass, lw_dimension dimension)
{
    return lw_dimensions_count(&pass->dims, dimension);
}

static const lw_task *task_of(const lw_pass *pass, lw_dimension dimension, size_t index)
{
    return lw_dimensions_task(&pass->dims, dimension, index);
}

void lw_pass_free(lw_pass *pass)
{
    g_free(pass->signature);
    g_array_unref(pass->members);
    lw_key_clear(&pass->wanted);
    lw_dimensions_clear(&pass->dims);
    g_free(pass);
}

size_t lw_pass_neighbour_count(const lw_pass *pass)
{
    return pass->dims.neighbours->len;
}

/* --- The cache of summaries --- */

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

static lw_warm_start *warm_start_for(const lw_task *task, const lw_checker *checker)
{
    return task->question.kind == LW_QUESTION_UNBOUNDED ? checker->warm_start : NULL;
}

/* `signature` is NULL to look among the repeatable ones. */
static const lw_summary *find_summary(const lw_task *task, const char *signature)
{
    if (warm_start_for(task, task->eval.checker))
        return NULL;
    g_auto(lw_key) key = summary_key(task, task, task, signature);
    return lw_cache_find(task->eval.checker->summaries, &key);
}

static size_t cell_of(const lw_pass *pass, size_t limits, size_t bound, size_t start)
{
    return (limits * count_of(pass, LW_DIM_BOUND) + bound) * count_of(pass, LW_DIM_START) + start;
}

static void cache_summaries(const lw_pass *pass, const lw_summary *cell)
{
    for (size_t i = 0; i < count_of(pass, LW_DIM_LIMITS); i++)
        for (size_t j = 0; j < count_of(pass, LW_DIM_BOUND); j++)
            for (size_t k = 0; k < count_of(pass, LW_DIM_START); k++, cell++) {
                g_auto(lw_key) key =
                    summary_key(task_of(pass, LW_DIM_LIMITS, i), task_of(pass, LW_DIM_BOUND, j),
                                task_of(pass, LW_DIM_START, k), pass->signature);
                lw_cache_add(pass->first->eval.checker->summaries, &key,
                             g_memdup2(cell, sizeof *cell), g_free, sizeof *cell);
            }
}

/* --- Planning --- */

/* Takes the first of the tasks and as many more as fit, and returns how many that is. */
static size_t add_tasks(lw_pass *pass, lw_task *const *tasks, size_t count)
{
    size_t taken = 0;
    for (; taken < count && lw_dimensions_cells(&pass->dims) < MAX_CELLS; taken++) {
        assert(taken == 0 ||
               lw_key_compare(lw_pass_key(tasks[taken]), lw_pass_key(pass->first)) == 0);
        member given = {.task = tasks[taken]};
        for (int dimension = 0; dimension < LW_DIM_COUNT; dimension++)
            given.at[dimension] = lw_dimensions_add(&pass->dims, dimension, given.task);
        g_array_append_val(pass->members, given);
    }
    return taken;
}

/* How long one list may grow before the pass has too many cells. */
static size_t room_for(const lw_pass *pass, lw_dimension dimension)
{
    return MAX_CELLS * count_of(pass, dimension) / lw_dimensions_cells(&pass->dims);
}

/* The steps, time or reward that a pass must cover for this task. */
static double horizon_of(const lw_task *task)
{
    const lw_question *question = &task->question;
    return mpq_get_d(lw_question_has_lower_bound(question) ? question->from.value
                                                           : question->to.value);
}

static double choose_horizon(const lw_pass *pass, const GPtrArray *neighbours)
{
    double needed = pass->first->eval.space->mdp.rates ? 0 : MIN_HORIZON, horizon = 0;
    for (size_t i = 0; i < count_of(pass, LW_DIM_BOUND); i++)
        needed = fmax(needed, horizon_of(task_of(pass, LW_DIM_BOUND, i)));
    for (size_t i = 0; i < neighbours->len; i++)
        horizon = fmax(horizon, horizon_of(neighbours->pdata[i]));
    while (isnormal(horizon) && horizon / HORIZON_FACTOR >= needed)
        horizon /= HORIZON_FACTOR;
    return horizon;
}

static void add_neighbour_bounds(lw_pass *pass)
{
    g_autoptr(GPtrArray) neighbours = g_ptr_array_new();
    bool repeatable = lw_is_repeatable(pass->first);
    uint64_t count = lw_neighbour_count(pass->first, LW_DIM_BOUND);
    for (uint64_t i = 0; i < count; i++) {
        const lw_task *neighbour =
            lw_dimensions_resolve_neighbour(&pass->dims, LW_DIM_BOUND, pass->first, i);
        if (neighbour && lw_is_repeatable(neighbour) == repeatable)
            g_ptr_array_add(neighbours, (void *)neighbour);
    }
    double horizon = choose_horizon(pass, neighbours);
    size_t most = room_for(pass, LW_DIM_BOUND);
    for (size_t i = 0; i < neighbours->len && count_of(pass, LW_DIM_BOUND) < most; i++)
        if (horizon_of(neighbours->pdata[i]) <= horizon)
            lw_dimensions_add(&pass->dims, LW_DIM_BOUND, neighbours->pdata[i]);
}

static void add_neighbour_starts(lw_pass *pass)
{
    size_t fitting = NEIGHBOUR_STARTS_BYTES / lw_set_bytes(pass->first->eval.size);
    size_t most = MIN(MAX(fitting, MIN_NEIGHBOUR_STARTS), room_for(pass, LW_DIM_START));
    lw_dimensions_add_neighbours(&pass->dims, LW_DIM_START, pass->first, most, NULL);
}

static bool is_unsolved(const lw_task *neighbour)
{
    return !find_summary(neighbour, NULL);
}

/* Drops the tasks that are solved already, and fills the lanes that would otherwise idle. */
static void choose_limits(lw_pass *pass, lw_summary *summaries)
{
    member *members = &g_array_index(pass->members, member, 0);
    size_t kept = 0;
    lw_dimensions_reset(&pass->dims, LW_DIM_LIMITS);
    for (size_t i = 0; i < pass->members->len; i++) {
        const lw_task *task = members[i].task;
        const lw_summary *known = pass->signature ? find_summary(task, pass->signature) : NULL;
        if (known) {
            summaries[task->index] = *known;
            continue;
        }
        members[i].at[LW_DIM_LIMITS] = lw_dimensions_add(&pass->dims, LW_DIM_LIMITS, task);
        members[kept++] = members[i];
    }
    g_array_set_size(pass->members, kept);
    size_t lanes = (count_of(pass, LW_DIM_LIMITS) + LW_BOUNDED_LANES - 1) / LW_BOUNDED_LANES *
                   LW_BOUNDED_LANES;
    if (!pass->signature && lanes)
        lw_dimensions_add_neighbours(&pass->dims, LW_DIM_LIMITS, pass->first,
                                     MIN(lanes, room_for(pass, LW_DIM_LIMITS)), is_unsolved);
}

/* A solve may stop early if all its tasks compare their worst start with one threshold. */
static void choose_stop(lw_pass *pass, lw_task *const *tasks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (tasks[i]->question.kind == LW_QUESTION_BOUNDED || tasks[i]->request->mean ||
            tasks[i]->has_duplicates ||
            lw_value_order(&tasks[i]->threshold, &tasks[0]->threshold) != LW_MAY_BE_EQUAL)
            return;
    lw_early_stop any =
        lw_is_ceiling(tasks[0]->question.expr) ? LW_STOP_ANY_ABOVE : LW_STOP_ANY_BELOW;
    pass->options.stop = count_of(pass, LW_DIM_START) == 1 ? any : LW_STOP_EACH;
    pass->options.threshold = tasks[0]->shown_threshold;
}

static char *signature_of(const lw_pass *pass)
{
    g_auto(lw_key) key = lw_key_extend(&pass->wanted, 'P');
    lw_dimensions_key(&pass->dims, LW_DIM_BOUND, &key);
    lw_key_add(&key, pass->options.stop);
    lw_key_add_bytes(&key, &pass->options.threshold, sizeof pass->options.threshold);
    return lw_key_digest(&key);
}

/* Returns how many of the tasks the pass serves. */
static size_t plan_pass(lw_pass *pass, lw_task *const *tasks, size_t count, bool verdict_only,
                        lw_summary *summaries)
{
    *pass = (lw_pass){.first = tasks[0],
                      .dims = lw_dimensions_new(),
                      .members = g_array_new(false, false, sizeof(member)),
                      .options = {.slot = tasks[0]->index},
                      .wanted = lw_key_new('U')};
    size_t taken = add_tasks(pass, tasks, count);
    if (lw_shares_bounds(&pass->first->question))
        add_neighbour_bounds(pass);
    add_neighbour_starts(pass);
    lw_dimensions_key(&pass->dims, LW_DIM_START, &pass->wanted);
    if (verdict_only)
        choose_stop(pass, tasks, taken);
    if (!lw_is_repeatable(pass->first))
        pass->signature = signature_of(pass);
    choose_limits(pass, summaries);
    return taken;
}

bool lw_passes_plan(lw_task *const *tasks, size_t count, bool verdict_only, lw_summary *summaries,
                    lw_pass_taker *take, void *user, lw_error *err)
{
    g_autofree lw_task **open = g_new(lw_task *, count);
    for (int repeatable = 1; repeatable >= 0; repeatable--) {
        size_t open_count = 0;
        for (size_t i = 0; i < count; i++) {
            if (lw_is_repeatable(tasks[i]) != repeatable)
                continue;
            const lw_summary *known = repeatable ? find_summary(tasks[i], NULL) : NULL;
            if (known)
                summaries[tasks[i]->index] = *known;
            else
                open[open_count++] = tasks[i];
        }
        for (size_t done = 0; done < open_count;) {
            lw_pass *pass = g_new(lw_pass, 1);
            done += plan_pass(pass, open + done, open_count - done, verdict_only, summaries);
            if (!pass->members->len)
                lw_pass_free(pass);
            else if (!take(user, pass, err))
                return false;
        }
    }
    return true;
}

/* --- Solving --- */

static void solving_clear(solving *at)
{
    lw_free(at->wanted);
    lw_free(at->places);
    lw_free(at->cells);
    g_free(at->ends);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(solving, solving_clear)

static void find_places(const lw_set *states, const lw_set *wanted, size_t size, uint32_t *places)
{
    uint32_t before = 0;
    for (size_t i = 0; i < lw_set_words(size); i++) {
        for (lw_set bits = states[i]; bits; bits &= bits - 1)
            *places++ = before + __builtin_popcountll(wanted[i] & ((bits & -bits) - 1));
        before += __builtin_popcountll(wanted[i]);
    }
}

static bool gather_starts(solving *at, lw_error *err)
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
    const solving *at = user;
    for (size_t i = 0; i < count_of(at->pass, LW_DIM_START); i++)
        at->cells[cell_of(at->pass, variant, window, i)] =
            lw_summarise(values, at->places + at->ends[i], at->ends[i + 1] - at->ends[i]);
}

static bool solve_in_lanes(solving *at, lw_error *err)
{
    const lw_pass *pass = at->pass;
    lw_bounded_query query = lw_question_query(&at->question);
    query.variant_count = count_of(pass, LW_DIM_LIMITS);
    query.window_count = count_of(pass, LW_DIM_BOUND);
    g_autofree lw_variant *variants = g_new(lw_variant, query.variant_count);
    g_autofree lw_window *windows = g_new(lw_window, query.window_count);
    for (size_t i = 0; i < query.variant_count; i++)
        variants[i] = task_of(pass, LW_DIM_LIMITS, i)->question.sets;
    for (size_t i = 0; i < query.window_count; i++)
        windows[i] = lw_question_window(&task_of(pass, LW_DIM_BOUND, i)->question);
    query.variants = variants;
    query.windows = windows;
    query.wanted = at->wanted;
    query.precision = lw_effort_precision(LW_EFFORT_NORMAL);
    query.repeatable = !pass->signature;
    return lw_bounded_solve(&query, summarise_starts, at, err) ||
           lw_locate_error(at->question.expr, err);
}

static bool solve_once(solving *at, lw_warm_start *warm, lw_error *err)
{
    lw_dispatch_options options = at->pass->options;
    options.warm_start = warm;
    /* Only other weights, or other values of the rewards, can use the graph analysis again. */
    const lw_sharing *sharing = at->pass->first->request->sharing;
    if (at->question.eval.checker->shares_graph || (sharing && sharing->rewards_vary))
        options.wanted = &at->pass->wanted;
    LW_AUTO_COLUMN lw_column column = {0};
    if (!lw_question_solve(&at->question, at->wanted, &options, &column, err))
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
    lw_warm_start *warm = warm_start_for(first, checker);
    g_auto(solving) at = {.pass = pass, .question = first->question};
    at.question.eval = lw_eval_context_on(&first->eval, checker);
    at.cells = LW_NEW(first->eval.context, lw_summary, lw_dimensions_cells(&pass->dims), err);
    if (!at.cells || !gather_starts(&at, err) ||
        !(lw_shares_bounds(&first->question) ? solve_in_lanes(&at, err)
                                             : solve_once(&at, warm, err)))
        return false;
    for (size_t i = 0; i < pass->members->len; i++) {
        const member *each = &g_array_index(pass->members, member, i);
        summaries[each->task->index] = at.cells[cell_of(
            pass, each->at[LW_DIM_LIMITS], each->at[LW_DIM_BOUND], each->at[LW_DIM_START])];
    }
    if (checker == first->eval.checker && !warm && lw_cache_has_room(checker->summaries, 0))
        cache_summaries(pass, at.cells);
    return true;
}

#include "oracles/prism/batch/visit.h"

#include "base/compare.h"
#include "base/jobs.h"
#include "base/memory.h"
#include "oracles/prism/batch/model_cache.h"

/* A model with fewer transitions is better off with one thread to itself than with a share of all
 * of them. */
#define SMALL_MODEL 1000000

/* A weight that becomes zero changes the graph. After so many such graphs, the points that fit
 * none of them are built one by one, which keeps the failed attempts linear. */
#define MOST_SHAPES 4

/* Threads take several runs at a time, so that they keep out of each other's cache lines, but there
 * are at least so many jobs for each. */
#define JOBS_PER_THREAD 32

/* A stretch of sorted points. */
typedef struct {
    const uint32_t *const *points;
    size_t count;
    bool served;
} stretch;

typedef struct {
    const lw_prism_study *prism;
    lw_visitor *visitor;
    void *user;
    const stretch *graphs;
} tour;

typedef struct {
    const tour *all;
    stretch *models;
    const size_t *runs; /* the first model of each, and one more */
    size_t run_count, runs_per_job;
    lw_built_model *base;
    bool last_shape;
} stop;

bool lw_prism_blame(const lw_prism_study *prism, const uint32_t *point, uint32_t axes,
                    lw_error *err)
{
    const lw_lattice *lattice = prism->study->lattice;
    uint32_t shown[LW_MAX_AXES];
    for (uint32_t i = 0; i < lattice->axis_count; i++)
        shown[i] = axes >> i & 1 ? point[i] : LW_ANY_POSITION;
    g_autofree char *text = lw_lattice_describe(lattice, shown);
    return *text && err->status != LW_CANCELLED && lw_error_append(err, " (at %s)", text);
}

static bool blame_model(const lw_prism_study *prism, const uint32_t *point, lw_error *err)
{
    return lw_prism_blame(prism, point, prism->graph_axes | prism->weight_axes, err);
}

/* Cuts sorted points into the stretches that agree on `axes`. */
static stretch *split(lw_context *context, stretch whole, uint32_t axes, size_t *count,
                      lw_error *err)
{
    stretch *stretches = NULL;
    *count = 0;
    for (size_t i = 0; i < whole.count; i++) {
        if (i == 0 || lw_compare_along(axes, whole.points[i - 1], whole.points[i]) != 0) {
            if (!LW_RESERVE(context, stretches, ++*count, err)) {
                lw_free(stretches);
                return NULL;
            }
            stretches[*count - 1].points = whole.points + i;
        }
        stretches[*count - 1].count++;
    }
    return stretches;
}

/* Reweighing is cheap, so a model is worth keeping only if its solve answers further points. */
static bool is_lasting(const lw_prism_study *prism, const stretch *model)
{
    return model->count < lw_lattice_points_along(prism->study->lattice, prism->pass_axes);
}

/* Whether `model[0]` is in the run of the model before it. A solve in a run is never used again. */
static bool continues_run(const lw_prism_study *prism, uint32_t run_axes, const stretch *model)
{
    if (!run_axes || is_lasting(prism, model - 1) || is_lasting(prism, model))
        return false;
    const uint32_t *before = model[-1].points[0], *point = model->points[0];
    int axis = __builtin_ctz(run_axes);
    return point[axis] == before[axis] + 1 && point[axis] % LW_RUN_LENGTH != 0 &&
           lw_compare_along(prism->weight_axes & ~run_axes, before, point) == 0;
}

/* Lists the first model of each run, and then `count`. */
static size_t *find_runs(const lw_prism_study *prism, const stretch *models, size_t count,
                         size_t *run_count, lw_error *err)
{
    size_t *firsts = LW_NEW(prism->study->context, size_t, count + 1, err);
    if (!firsts)
        return NULL;
    uint32_t run_axes = lw_lattice_run_axes(prism->study->lattice) & prism->weight_axes;
    *run_count = 1;
    for (size_t i = 1; i < count; i++)
        if (!continues_run(prism, run_axes, &models[i]))
            firsts[(*run_count)++] = i;
    firsts[*run_count] = count;
    return firsts;
}

static bool serve(const tour *all, const stretch *model, const lw_built_model *built,
                  lw_warm_start *trail, lw_error *err)
{
    lw_visited_model instance = {built->space, built->checker, model->count, model->points,
                                 is_lasting(all->prism, model)};
    lw_checker_set_history(built->checker, trail);
    bool ok = all->visitor(all->user, &instance, err);
    lw_checker_set_history(built->checker, NULL);
    return ok;
}

/* Serves the model if it has the graph of `base`, and says in `fits` whether it has. */
static bool serve_from(const tour *all, const stretch *model, lw_built_model *base,
                       lw_warm_start *trail, bool *fits, lw_error *err)
{
    const lw_prism_study *prism = all->prism;
    *fits = true;
    if (!base->expired && lw_compare_along(prism->weight_axes, base->point, model->points[0]) == 0)
        return serve(all, model, base, trail, err);
    bool lasting = is_lasting(prism, model);
    lw_built_model *reweighed =
        lasting ? lw_model_cache_take_reweighed(prism->shelf, base, model->points[0]) : NULL;
    if (!reweighed && !lw_built_model_reweigh(prism, base, model->points[0], &reweighed, err))
        return blame_model(prism, model->points[0], err);
    *fits = reweighed != NULL;
    if (!reweighed)
        return true;
    bool ok = serve(all, model, reweighed, trail, err);
    if (ok && lasting)
        lw_model_cache_put_reweighed(prism->shelf, base, reweighed);
    else
        lw_built_model_free(reweighed);
    return ok;
}

/* Serves the models from `*next` on that have the graph of `base`, up to the first that has not.
 * They count as served only together, so that a second attempt follows the same trail. */
static bool serve_alike(const stop *here, lw_built_model *base, size_t *next, size_t end,
                        lw_error *err)
{
    size_t first = *next;
    g_autoptr(lw_warm_start) trail =
        end - first > 1 ? lw_warm_start_new(here->all->prism->study->context) : NULL;
    for (bool fits = true; fits && *next < end && !here->models[*next].served; *next += fits) {
        if (!serve_from(here->all, &here->models[*next], base, trail, &fits, err))
            return false;
        if (trail)
            lw_warm_start_advance(trail);
    }
    for (size_t i = first; i < *next; i++)
        here->models[i].served = true;
    return true;
}

static bool serve_apart(const stop *here, size_t *next, size_t end, lw_error *err)
{
    const lw_prism_study *prism = here->all->prism;
    const uint32_t *point = here->models[*next].points[0];
    lw_built_model *built = lw_model_cache_build(prism->shelf, point, err);
    bool ok = built ? serve_alike(here, built, next, end, err) : blame_model(prism, point, err);
    lw_built_model_free(built);
    return ok;
}

static bool serve_run(const stop *here, size_t index, lw_error *err)
{
    for (size_t next = here->runs[index], end = here->runs[index + 1]; next < end;) {
        size_t first = next;
        if (!serve_alike(here, here->base, &next, end, err))
            return false;
        if (next > first)
            continue;
        if (!here->last_shape || here->models[next].served)
            next++;
        else if (!serve_apart(here, &next, end, err))
            return false;
    }
    return true;
}

static bool serve_runs(void *user, size_t job, lw_error *err)
{
    const stop *here = user;
    size_t first = job * here->runs_per_job;
    for (size_t i = first; i < MIN(first + here->runs_per_job, here->run_count); i++)
        if (!serve_run(here, i, err))
            return false;
    return true;
}

/* Leaves the last graph that it used in `here->base`. */
static bool serve_models(stop *here, size_t count, lw_error *err)
{
    const lw_prism_study *prism = here->all->prism;
    lw_context *context = prism->study->context;
    size_t run_count;
    LW_AUTO size_t *runs = find_runs(prism, here->models, count, &run_count, err);
    if (!runs)
        return false;
    here->runs = runs;
    here->run_count = run_count;
    here->runs_per_job = MAX(run_count / JOBS_PER_THREAD / lw_threads(context), 1);
    size_t jobs = (run_count + here->runs_per_job - 1) / here->runs_per_job;
    for (size_t next = 0, shapes = 1;; shapes++) {
        const uint32_t *point = here->models[next].points[0];
        if (!here->base)
            here->base = lw_model_cache_build(prism->shelf, point, err);
        if (!here->base)
            return blame_model(prism, point, err);
        here->last_shape = shapes == MOST_SHAPES;
        bool spread = here->base->space->mdp.entry_count < SMALL_MODEL ||
                      MIN(count - next, run_count) >= 2 * (size_t)lw_threads(context);
        if (!lw_run_jobs(context, jobs, spread, serve_runs, here, err))
            return false;
        while (next < count && here->models[next].served)
            next++;
        if (next == count)
            return true;
        lw_built_model_free(g_steal_pointer(&here->base));
    }
}

/* Takes over `base`, which may be NULL. */
static bool try_graph(const tour *all, stretch points, lw_built_model *base, lw_error *err)
{
    const lw_prism_study *prism = all->prism;
    size_t count;
    LW_AUTO stretch *models = split(prism->study->context, points, prism->weight_axes, &count, err);
    stop here = {.all = all, .models = models, .base = base};
    bool ok = models && serve_models(&here, count, err);
    if (ok && !prism->only_asked && !here.base->vetted)
        ok = here.base->vetted =
            lw_prism_check_weights(prism, here.base->space, here.base->point, err);
    if (ok)
        lw_model_cache_put(prism->shelf, here.base);
    else
        lw_built_model_free(here.base);
    return ok;
}

/* A job that meets a limit may have lacked the memory that earlier ones still hold. */
static bool serve_graph(void *user, size_t index, lw_error *err)
{
    const tour *all = user;
    lw_model_cache *shelf = all->prism->shelf;
    stretch points = all->graphs[index];
    lw_built_model *base = lw_model_cache_take(shelf, points.points[0]);
    bool reused = base != NULL;
    return try_graph(all, points, base, err) ||
           (err->status == LW_UNSUPPORTED && (lw_model_cache_clear(shelf) || reused) &&
            try_graph(all, points, NULL, err));
}

/* Threads share out the graphs, or else the runs of each: whichever there are more of. */
static bool has_more_graphs_than_runs(const lw_prism_study *prism, const stretch *graphs,
                                      size_t count)
{
    size_t models = count;
    for (const stretch *graph = graphs; graph < graphs + count; graph++)
        for (size_t i = 1; i < graph->count; i++)
            models +=
                lw_compare_along(prism->weight_axes, graph->points[i - 1], graph->points[i]) != 0;
    size_t run_length = lw_lattice_run_axes(prism->study->lattice) ? LW_RUN_LENGTH : 1;
    return count * count * run_length >= models;
}

enum { SORT_KEYS = 3 };

static int compare_points(const void *a, const void *b, void *keys)
{
    const uint32_t *first = *(const uint32_t *const *)a, *second = *(const uint32_t *const *)b;
    int order = 0;
    for (int i = 0; !order && i < SORT_KEYS; i++)
        order = lw_compare_along(((const uint32_t *)keys)[i], first, second);
    return order ? order : LW_COMPARE(first, second);
}

bool lw_prism_visit(const lw_prism_study *prism, const uint32_t *points, size_t count,
                    lw_visitor *visitor, void *user, lw_error *err)
{
    lw_context *context = prism->study->context;
    LW_AUTO const uint32_t **sorted = LW_NEW(context, const uint32_t *, count, err);
    if (!sorted || count == 0)
        return sorted != NULL;
    uint32_t run_axes = lw_lattice_run_axes(prism->study->lattice) & prism->weight_axes;
    uint32_t keys[SORT_KEYS] = {prism->graph_axes, prism->weight_axes & ~run_axes, run_axes};
    bool in_order = true;
    for (size_t i = 0; i < count; i++) {
        sorted[i] = points + i * prism->study->lattice->axis_count;
        in_order &= i == 0 || compare_points(&sorted[i - 1], &sorted[i], keys) < 0;
    }
    if (!in_order)
        qsort_r(sorted, count, sizeof *sorted, compare_points, keys);
    size_t graph_count;
    LW_AUTO stretch *graphs = split(context, (stretch){.points = sorted, .count = count},
                                    prism->graph_axes, &graph_count, err);
    if (!graphs)
        return false;
    tour all = {prism, visitor, user, graphs};
    /* The first build tells how large the models are. */
    if (lw_model_cache_largest(prism->shelf) == 0) {
        if (!serve_graph(&all, 0, err))
            return false;
        all.graphs++;
        graph_count--;
    }
    bool spread = graph_count > 1 && lw_model_cache_largest(prism->shelf) < SMALL_MODEL &&
                  has_more_graphs_than_runs(prism, all.graphs, graph_count);
    return lw_run_jobs(context, graph_count, spread, serve_graph, &all, err);
}

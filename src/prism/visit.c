#include "prism/visit.h"

#include "base/compare.h"
#include "base/jobs.h"
#include "base/memory.h"
#include "prism/shelf.h"

/* A model with fewer transitions is better off with one thread to itself than with a share of all
 * of them. */
#define SMALL_MODEL 1000000

/* A weight that becomes zero changes the graph. After so many such graphs, the points that fit
 * none of them are built one by one, which keeps the failed attempts linear. */
#define MOST_SHAPES 4

/* A run of sorted points. */
typedef struct {
    const uint32_t *const *points;
    size_t count;
    bool served;
} run;

typedef struct {
    const lw_prism_study *prism;
    lw_visitor *visitor;
    void *user;
    const run *graphs;
} tour;

typedef struct {
    const tour *all;
    run *models;
    lw_built *base;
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

/* Cuts sorted points into the runs that agree on `axes`. */
static run *split(lw_context *context, run whole, uint32_t axes, size_t *count, lw_error *err)
{
    run *runs = NULL;
    *count = 0;
    for (size_t i = 0; i < whole.count; i++) {
        if (i == 0 || lw_compare_along(axes, whole.points[i - 1], whole.points[i]) != 0) {
            if (!LW_RESERVE(context, runs, ++*count, err)) {
                lw_free(runs);
                return NULL;
            }
            runs[*count - 1].points = whole.points + i;
        }
        runs[*count - 1].count++;
    }
    return runs;
}

static bool serve(const tour *all, run *model, const lw_built *built, lw_error *err)
{
    lw_visited_model instance = {built->space, built->checker, model->count, model->points};
    model->served = all->visitor(all->user, &instance, err);
    return model->served;
}

static bool serve_alone(const tour *all, run *model, lw_error *err)
{
    lw_built *built = lw_shelf_build(all->prism->shelf, model->points[0], err);
    bool ok =
        built ? serve(all, model, built, err) : blame_model(all->prism, model->points[0], err);
    lw_built_free(built);
    return ok;
}

static bool serve_model(void *user, size_t index, lw_error *err)
{
    const stop *here = user;
    const lw_prism_study *prism = here->all->prism;
    run *model = &here->models[index];
    if (model->served)
        return true;
    if (!here->base->expired &&
        lw_compare_along(prism->weight_axes, here->base->point, model->points[0]) == 0)
        return serve(here->all, model, here->base, err);
    lw_built *reweighed;
    if (!lw_shelf_borrow(prism->shelf, here->base, model->points[0], &reweighed, err))
        return blame_model(prism, model->points[0], err);
    if (!reweighed)
        return !here->last_shape || serve_alone(here->all, model, err);
    /* Reweighing is cheap, so this is worth keeping only if its solve answers further points. */
    bool lasting = model->count < lw_lattice_points_along(prism->study->lattice, prism->pass_axes);
    bool ok = serve(here->all, model, reweighed, err);
    if (ok && lasting)
        lw_shelf_return(prism->shelf, here->base, reweighed);
    else
        lw_built_free(reweighed);
    return ok;
}

/* Leaves the last graph that it used in `here->base`. */
static bool serve_models(stop *here, size_t count, lw_error *err)
{
    const lw_prism_study *prism = here->all->prism;
    lw_context *context = prism->study->context;
    for (size_t next = 0, shapes = 1;; shapes++) {
        const uint32_t *point = here->models[next].points[0];
        if (!here->base)
            here->base = lw_shelf_build(prism->shelf, point, err);
        if (!here->base)
            return blame_model(prism, point, err);
        here->last_shape = shapes == MOST_SHAPES;
        bool spread = here->base->space->mdp.entry_count < SMALL_MODEL ||
                      count - next >= 2 * (size_t)lw_threads(context);
        if (!lw_run_jobs(context, count, spread, serve_model, here, err))
            return false;
        while (next < count && here->models[next].served)
            next++;
        if (next == count)
            return true;
        lw_built_free(g_steal_pointer(&here->base));
    }
}

/* Takes over `base`, which may be NULL. */
static bool try_graph(const tour *all, run points, lw_built *base, lw_error *err)
{
    const lw_prism_study *prism = all->prism;
    size_t count;
    LW_AUTO run *models = split(prism->study->context, points, prism->weight_axes, &count, err);
    stop here = {.all = all, .models = models, .base = base};
    bool ok = models && serve_models(&here, count, err);
    if (ok)
        lw_shelf_put(prism->shelf, here.base);
    else
        lw_built_free(here.base);
    return ok;
}

/* A job that meets a limit may have lacked the memory that earlier ones still hold. */
static bool serve_graph(void *user, size_t index, lw_error *err)
{
    const tour *all = user;
    lw_shelf *shelf = all->prism->shelf;
    run points = all->graphs[index];
    lw_built *base = lw_shelf_take(shelf, points.points[0]);
    bool reused = base != NULL;
    return try_graph(all, points, base, err) ||
           (err->status == LW_UNSUPPORTED && (lw_shelf_clear(shelf) || reused) &&
            try_graph(all, points, NULL, err));
}

static int compare_points(const void *a, const void *b, void *user)
{
    const lw_prism_study *prism = user;
    const uint32_t *first = *(const uint32_t *const *)a, *second = *(const uint32_t *const *)b;
    int order = lw_compare_along(prism->graph_axes, first, second);
    order = order ? order : lw_compare_along(prism->weight_axes, first, second);
    return order ? order : LW_COMPARE(first, second);
}

bool lw_prism_visit(const lw_prism_study *prism, const uint32_t *points, size_t count,
                    lw_visitor *visitor, void *user, lw_error *err)
{
    lw_context *context = prism->study->context;
    LW_AUTO const uint32_t **sorted = LW_NEW(context, const uint32_t *, count, err);
    if (!sorted || count == 0)
        return sorted != NULL;
    for (size_t i = 0; i < count; i++)
        sorted[i] = points + i * prism->study->lattice->axis_count;
    qsort_r(sorted, count, sizeof *sorted, compare_points, (void *)prism);
    size_t graph_count;
    LW_AUTO run *graphs = split(context, (run){.points = sorted, .count = count}, prism->graph_axes,
                                &graph_count, err);
    if (!graphs)
        return false;
    tour all = {prism, visitor, user, graphs};
    /* The first build tells how large the models are. */
    if (lw_shelf_largest(prism->shelf) == 0) {
        if (!serve_graph(&all, 0, err))
            return false;
        all.graphs++;
        graph_count--;
    }
    bool spread = lw_shelf_largest(prism->shelf) < SMALL_MODEL;
    return lw_run_jobs(context, graph_count, spread, serve_graph, &all, err);
}

#include "oracles/prism/batch/model_cache.h"

#include "base/lock.h"

/* The shelf keeps at most so many graphs. They may take so many bytes, or what a few of the
 * largest need, but never more than a third of the memory. */
#define MOST_GRAPHS 256
#define USUAL_BYTES ((uint64_t)128 << 20)
#define BYTES_PER_TRANSITION_OF_LARGEST 128

struct lw_model_cache {
    const lw_prism_study *prism;
    lw_context *context;
    bool *varying;        /* NULL if no axis changes a weight */
    size_t memory;        /* that was left at first */
    pthread_mutex_t lock; /* guards the rest */
    GQueue graphs;        /* the latest first */
    uint64_t largest;     /* the most transitions of any graph so far */
};

lw_model_cache *lw_model_cache_new(const lw_prism_study *prism)
{
    lw_model_cache *shelf = g_new0(lw_model_cache, 1);
    shelf->prism = prism;
    shelf->context = prism->study->context;
    shelf->memory = lw_memory_left(shelf->context);
    if (prism->weight_axes) {
        shelf->varying = g_new(bool, prism->model->constant_count);
        for (uint32_t i = 0; i < prism->model->constant_count; i++)
            shelf->varying[i] = prism->binding->constant_axes[i] & prism->weight_axes;
    }
    pthread_mutex_init(&shelf->lock, NULL);
    return shelf;
}

void lw_model_cache_free(lw_model_cache *shelf)
{
    if (!shelf)
        return;
    lw_model_cache_clear(shelf);
    pthread_mutex_destroy(&shelf->lock);
    g_free(shelf->varying);
    g_free(shelf);
}

void lw_built_model_free(lw_built_model *built)
{
    if (!built)
        return;
    g_queue_clear_full(&built->reweighed, (GDestroyNotify)lw_built_model_free);
    lw_checker_free(built->checker);
    if (built->space)
        lw_space_free(built->space);
    g_free(built);
}

static bool is_crowded(const lw_model_cache *shelf, const GQueue *queue)
{
    uint64_t allowed = MAX(USUAL_BYTES, shelf->largest * BYTES_PER_TRANSITION_OF_LARGEST);
    return queue->length >= MOST_GRAPHS ||
           lw_memory_left(shelf->context) + MIN(allowed, shelf->memory / 3) < shelf->memory;
}

static void make_room(lw_model_cache *shelf, GQueue *queue)
{
    LW_HOLD(&shelf->lock);
    while (queue->length > 0 && is_crowded(shelf, queue))
        lw_built_model_free(g_queue_pop_tail(queue));
}

bool lw_model_cache_clear(lw_model_cache *shelf)
{
    LW_HOLD(&shelf->lock);
    bool had_some = shelf->graphs.length > 0;
    g_queue_clear_full(&shelf->graphs, (GDestroyNotify)lw_built_model_free);
    return had_some;
}

void lw_model_cache_let_vary(lw_model_cache *shelf, const bool *constants)
{
    uint32_t count = shelf->prism->model->constant_count;
    lw_model_cache_clear(shelf);
    if (!shelf->varying)
        shelf->varying = g_new0(bool, count);
    for (uint32_t i = 0; i < count; i++)
        shelf->varying[i] |= constants[i];
}

void lw_model_cache_expire(lw_model_cache *shelf)
{
    for (GList *link = shelf->graphs.head; link; link = link->next) {
        lw_built_model *built = link->data;
        built->expired = true;
        g_queue_clear_full(&built->reweighed, (GDestroyNotify)lw_built_model_free);
    }
}

static void record_size(lw_model_cache *shelf, const lw_space *space)
{
    uint64_t transitions = lw_space_transition_count(space);
    json_t *size =
        json_pack("{sI sI sI}", "states", (json_int_t)space->mdp.state_count, "choices",
                  (json_int_t)space->mdp.choice_count, "transitions", (json_int_t)transitions);
    LW_HOLD(&shelf->lock);
    shelf->largest = MAX(shelf->largest, transitions);
    lw_size_merge(shelf->prism->study->size, size);
    json_decref(size);
}

static lw_built_model *built_new(const lw_prism_study *prism, const uint32_t *point)
{
    lw_built_model *built = g_new0(lw_built_model, 1);
    for (uint32_t i = 0; i < prism->study->lattice->axis_count; i++)
        built->point[i] = point[i];
    return built;
}

lw_built_model *lw_model_cache_build(lw_model_cache *shelf, const uint32_t *point, lw_error *err)
{
    const lw_prism_study *prism = shelf->prism;
    make_room(shelf, &shelf->graphs);
    lw_built_model *built = built_new(prism, point);
    lw_constants *constants = lw_binding_constants(prism->binding, point, err);
    if (constants && prism->source.build)
        built->space = prism->source.build(prism->source.self, constants, err);
    else if (constants)
        built->space = lw_space_build(shelf->context, prism->model, constants, shelf->varying, err);
    lw_constants_free(constants);
    built->checker = built->space ? lw_checker_new(built->space, err) : NULL;
    if (!built->checker) {
        lw_built_model_free(built);
        return NULL;
    }
    record_size(shelf, built->space);
    return built;
}

static lw_built_model *take_from(lw_model_cache *shelf, GQueue *queue, uint32_t axes,
                                 const uint32_t *point)
{
    LW_HOLD(&shelf->lock);
    for (GList *link = queue->head; link; link = link->next) {
        lw_built_model *built = link->data;
        if (lw_compare_along(axes, built->point, point) == 0) {
            g_queue_delete_link(queue, link);
            return built;
        }
    }
    return NULL;
}

lw_built_model *lw_model_cache_take(lw_model_cache *shelf, const uint32_t *point)
{
    return take_from(shelf, &shelf->graphs, shelf->prism->graph_axes, point);
}

void lw_model_cache_put(lw_model_cache *shelf, lw_built_model *built)
{
    LW_HOLD(&shelf->lock);
    g_queue_push_head(&shelf->graphs, built);
}

lw_built_model *lw_model_cache_take_reweighed(lw_model_cache *shelf, lw_built_model *base,
                                              const uint32_t *point)
{
    lw_built_model *kept = take_from(shelf, &base->reweighed, shelf->prism->weight_axes, point);
    if (!kept)
        make_room(shelf, &base->reweighed);
    return kept;
}

bool lw_built_model_reweigh(const lw_prism_study *prism, lw_built_model *base,
                            const uint32_t *point, lw_built_model **result, lw_error *err)
{
    *result = NULL;
    lw_built_model *built = built_new(prism, point);
    lw_constants *constants = lw_binding_constants(prism->binding, point, err);
    bool ok = constants && lw_space_reweight(base->space, constants, &built->space, err);
    lw_constants_free(constants);
    if (ok && built->space) {
        built->checker = lw_checker_new_sharing(base->checker, built->space, err);
        ok = built->checker != NULL;
    }
    if (built->checker)
        *result = built;
    else
        lw_built_model_free(built);
    return ok;
}

void lw_model_cache_put_reweighed(lw_model_cache *shelf, lw_built_model *base,
                                  lw_built_model *reweighed)
{
    LW_HOLD(&shelf->lock);
    g_queue_push_head(&base->reweighed, reweighed);
}

uint64_t lw_model_cache_largest(lw_model_cache *shelf)
{
    LW_HOLD(&shelf->lock);
    return shelf->largest;
}

#include "oracles/prism/batch/dimensions.h"

#include "language/constants.h"

typedef struct {
    lw_constants *constants;
    lw_request request;
    lw_task task;
} neighbour;

static void free_neighbour(void *pointer)
{
    neighbour *other = pointer;
    lw_task_clear(&other->task);
    lw_constants_free(other->constants);
    g_free(other);
}

lw_dimensions lw_dimensions_new(void)
{
    lw_dimensions dims = {.neighbours = g_ptr_array_new_with_free_func(free_neighbour)};
    for (int i = 0; i < LW_DIM_COUNT; i++) {
        dims.tasks[i] = g_ptr_array_new();
        dims.keys[i] = lw_key_table_new(lw_key_free, NULL);
    }
    return dims;
}

void lw_dimensions_clear(lw_dimensions *dims)
{
    for (int i = 0; i < LW_DIM_COUNT; i++) {
        g_ptr_array_unref(dims->tasks[i]);
        g_hash_table_unref(dims->keys[i]);
    }
    g_ptr_array_unref(dims->neighbours);
}

size_t lw_dimensions_cells(const lw_dimensions *dims)
{
    size_t cells = 1;
    for (int i = 0; i < LW_DIM_COUNT; i++)
        cells *= lw_dimensions_count(dims, i);
    return cells;
}

void lw_task_key(const lw_task *task, lw_dimension dimension, lw_key *key)
{
    if (dimension != LW_DIM_BOUND) {
        lw_key_add_key(key, dimension == LW_DIM_START ? &task->start_key : &task->variant_key);
        return;
    }
    lw_window window = lw_question_window(&task->question);
    lw_key_add(key, (window.from != NULL) | (window.to != NULL) << 1 | window.from_strict << 2 |
                        window.to_strict << 3);
    if (window.from)
        lw_key_add_rational(key, window.from);
    if (window.to)
        lw_key_add_rational(key, window.to);
}

uint32_t lw_dimensions_add(lw_dimensions *dims, lw_dimension dimension, const lw_task *task)
{
    g_auto(lw_key) key = lw_key_new('R');
    lw_task_key(task, dimension, &key);
    void *known;
    if (g_hash_table_lookup_extended(dims->keys[dimension], &key, NULL, &known))
        return GPOINTER_TO_UINT(known);
    uint32_t place = lw_dimensions_count(dims, dimension);
    g_hash_table_insert(dims->keys[dimension], lw_key_clone(&key), GUINT_TO_POINTER(place));
    g_ptr_array_add(dims->tasks[dimension], (void *)task);
    return place;
}

void lw_dimensions_reset(lw_dimensions *dims, lw_dimension dimension)
{
    g_ptr_array_set_size(dims->tasks[dimension], 0);
    g_hash_table_remove_all(dims->keys[dimension]);
}

/* A neighbour that fails is passed over: its error is reported if it is ever asked for. */
const lw_task *lw_dimensions_resolve_neighbour(lw_dimensions *dims, lw_dimension dimension,
                                               const lw_task *task, uint64_t index)
{
    neighbour *other = g_new0(neighbour, 1);
    g_ptr_array_add(dims->neighbours, other);
    lw_error ignored;
    other->request = *task->request;
    other->request.constants = other->constants =
        lw_neighbour_constants(task, dimension, index, &ignored);
    bool fits = other->constants &&
                lw_task_init(&other->task, task->eval.checker, &other->request, &ignored) &&
                lw_key_compare(&other->task.family_key, &task->family_key) == 0;
    return fits ? &other->task : NULL;
}

void lw_dimensions_add_neighbours(lw_dimensions *dims, lw_dimension dimension, const lw_task *task,
                                  size_t most, lw_neighbour_test *test)
{
    uint64_t count = lw_neighbour_count(task, dimension);
    for (uint64_t i = 0; i < count && lw_dimensions_count(dims, dimension) < most; i++) {
        const lw_task *other = lw_dimensions_resolve_neighbour(dims, dimension, task, i);
        if (other && (!test || test(other)))
            lw_dimensions_add(dims, dimension, other);
    }
}

void lw_dimensions_key(const lw_dimensions *dims, lw_dimension dimension, lw_key *key)
{
    g_autoptr(GList) keys =
        g_list_sort(g_hash_table_get_keys(dims->keys[dimension]), lw_key_compare);
    lw_key_add(key, lw_dimensions_count(dims, dimension));
    for (const GList *item = keys; item; item = item->next)
        lw_key_add_key(key, item->data);
}

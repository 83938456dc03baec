#include "oracles/prism/batch/dimensions.h"

#include "language/constants.h"

/* More neighbours than this are not looked at, as that would cost more than it saves. But beside a
 * step on a large space, one more bound costs nothing. */
#define MAX_NEIGHBOURS 4096
#define MAX_BOUNDS_ON_LARGE_SPACE 65536
#define LARGE_SPACE_ENTRIES 100000

typedef struct {
    lw_constants *constants;
    lw_request request;
    lw_task task;
} neighbour;

static void free_neighbour(void *pointer)
{
    neighbour *guest = pointer;
    lw_task_clear(&guest->task);
    lw_constants_free(guest->constants);
    g_free(guest);
}

lw_dimensions lw_dimensions_new(void)
{
    lw_dimensions roster = {.neighbours = g_ptr_array_new_with_free_func(free_neighbour)};
    for (int i = 0; i < LW_DIM_COUNT; i++) {
        roster.tasks[i] = g_ptr_array_new();
        roster.keys[i] = lw_key_table_new(lw_key_free, NULL);
    }
    return roster;
}

void lw_dimensions_clear(lw_dimensions *roster)
{
    for (int i = 0; i < LW_DIM_COUNT; i++) {
        g_ptr_array_unref(roster->tasks[i]);
        g_hash_table_unref(roster->keys[i]);
    }
    g_ptr_array_unref(roster->neighbours);
}

size_t lw_dimensions_cells(const lw_dimensions *roster)
{
    size_t cells = 1;
    for (int i = 0; i < LW_DIM_COUNT; i++)
        cells *= lw_dimensions_count(roster, i);
    return cells;
}

void lw_task_key(const lw_task *task, lw_dimension variation, lw_key *key)
{
    if (variation != LW_DIM_BOUND) {
        lw_key_add_key(key, variation == LW_DIM_START ? &task->start_key : &task->variant_key);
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

uint32_t lw_dimensions_add(lw_dimensions *roster, lw_dimension variation, const lw_task *task)
{
    g_auto(lw_key) key = lw_key_new('R');
    lw_task_key(task, variation, &key);
    void *known;
    if (g_hash_table_lookup_extended(roster->keys[variation], &key, NULL, &known))
        return GPOINTER_TO_UINT(known);
    uint32_t place = lw_dimensions_count(roster, variation);
    g_hash_table_insert(roster->keys[variation], lw_key_clone(&key), GUINT_TO_POINTER(place));
    g_ptr_array_add(roster->tasks[variation], (void *)task);
    return place;
}

void lw_dimensions_reset(lw_dimensions *roster, lw_dimension variation)
{
    g_ptr_array_set_size(roster->tasks[variation], 0);
    g_hash_table_remove_all(roster->keys[variation]);
}

static bool any_has_operator(const lw_expr *const *conditions, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (conditions[i]->reads & LW_READS_OPERATOR)
            return true;
    return false;
}

/* A start or a limit with a property operator in it would need a solve for each neighbour. */
uint64_t lw_dimensions_neighbour_count(const lw_task *task, lw_dimension variation)
{
    const lw_request *request = task->request;
    uint64_t count = request->neighbours ? request->neighbours->counts[variation] : 0;
    if (variation == LW_DIM_BOUND) {
        bool large = task->eval.space->mdp.entry_count >= LARGE_SPACE_ENTRIES;
        return count > (large ? MAX_BOUNDS_ON_LARGE_SPACE : MAX_NEIGHBOURS) ? 0 : count;
    }
    bool costly = any_has_operator(&request->start, request->start != NULL) ||
                  any_has_operator(request->keeps, request->keep_count) ||
                  any_has_operator(request->enforces, request->enforce_count);
    return count > MAX_NEIGHBOURS || costly ? 0 : count;
}

/* A neighbour that fails is passed over: its error is reported if it is ever asked for. */
static bool resolve_neighbour(neighbour *guest, const lw_task *host, lw_dimension variation,
                              uint64_t index)
{
    const lw_neighbours *around = host->request->neighbours;
    lw_error ignored;
    guest->constants =
        around->constants(around->self, host->request->point, variation, index, &ignored);
    guest->request = *host->request;
    guest->request.constants = guest->constants;
    return guest->constants &&
           lw_task_init(&guest->task, host->eval.checker, &guest->request, &ignored) &&
           lw_key_compare(&guest->task.family_key, &host->family_key) == 0;
}

const lw_task *lw_dimensions_resolve_neighbour(lw_dimensions *roster, lw_dimension variation,
                                               const lw_task *task, uint64_t index)
{
    neighbour *guest = g_new0(neighbour, 1);
    g_ptr_array_add(roster->neighbours, guest);
    return resolve_neighbour(guest, task, variation, index) ? &guest->task : NULL;
}

void lw_dimensions_add_neighbours(lw_dimensions *roster, lw_dimension variation,
                                  const lw_task *task, size_t most, lw_neighbour_test *test)
{
    uint64_t count = lw_dimensions_neighbour_count(task, variation);
    for (uint64_t i = 0; i < count && lw_dimensions_count(roster, variation) < most; i++) {
        const lw_task *guest = lw_dimensions_resolve_neighbour(roster, variation, task, i);
        if (guest && (!test || test(guest)))
            lw_dimensions_add(roster, variation, guest);
    }
}

void lw_dimensions_key(const lw_dimensions *roster, lw_dimension variation, lw_key *key)
{
    g_autoptr(GList) keys =
        g_list_sort(g_hash_table_get_keys(roster->keys[variation]), lw_key_compare);
    lw_key_add(key, lw_dimensions_count(roster, variation));
    for (const GList *item = keys; item; item = item->next)
        lw_key_add_key(key, item->data);
}

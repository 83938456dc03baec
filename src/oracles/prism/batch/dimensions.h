/* What one pass is asked: the distinct limits, bounds and starts of its tasks and their neighbours.
 */
#ifndef LW_ORACLES_PRISM_BATCH_DIMENSIONS_H
#define LW_ORACLES_PRISM_BATCH_DIMENSIONS_H

#include "checker/task.h"

typedef struct {
    /* For each variation, a task for each distinct bound, start or limits; and from their keys
     * to their places. */
    GPtrArray *tasks[LW_DIM_COUNT];
    GHashTable *keys[LW_DIM_COUNT];
    GPtrArray *neighbours; /* those of the tasks that the roster owns */
} lw_dimensions;

lw_dimensions lw_dimensions_new(void);
void lw_dimensions_clear(lw_dimensions *roster);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_dimensions, lw_dimensions_clear)

static inline size_t lw_dimensions_count(const lw_dimensions *roster, lw_dimension variation)
{
    return roster->tasks[variation]->len;
}

static inline const lw_task *lw_dimensions_task(const lw_dimensions *roster, lw_dimension variation,
                                                size_t index)
{
    return roster->tasks[variation]->pdata[index];
}

/* The combinations of a bound, a start and limits. */
size_t lw_dimensions_cells(const lw_dimensions *roster);

/* Lists the task, which must outlive the roster, unless an equal bound, start or limits is there.
 * Returns the place of either in the list. */
uint32_t lw_dimensions_add(lw_dimensions *roster, lw_dimension variation, const lw_task *task);

/* Empties one list. */
void lw_dimensions_reset(lw_dimensions *roster, lw_dimension variation);

/* The `index`-th neighbour of `task`, which the roster owns but does not list. It is NULL if it is
 * not of the task's family. */
uint64_t lw_dimensions_neighbour_count(const lw_task *task, lw_dimension variation);
const lw_task *lw_dimensions_resolve_neighbour(lw_dimensions *roster, lw_dimension variation,
                                               const lw_task *task, uint64_t index);

typedef bool lw_neighbour_test(const lw_task *neighbour);

/* Lists the neighbours of `task` that are of its family and pass `test` (NULL for all), until the
 * list has `most` entries. */
void lw_dimensions_add_neighbours(lw_dimensions *roster, lw_dimension variation,
                                  const lw_task *task, size_t most, lw_neighbour_test *test);

/* Adds one list to the key, in an order that does not depend on how it was made. */
void lw_dimensions_key(const lw_dimensions *roster, lw_dimension variation, lw_key *key);

/* Adds the task's bound, start or limits to the key. */
void lw_task_key(const lw_task *task, lw_dimension variation, lw_key *key);

#endif

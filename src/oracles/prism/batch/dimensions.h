/* The table that one pass fills. Its three dimensions list the distinct bounds, starts and limits
 * of the pass's tasks and of their neighbours. */
#pragma once

#include "oracles/prism/batch/sharing.h"

typedef struct {
    /* Per dimension: a task for each distinct entry, and a map from their keys to their places. */
    GPtrArray *tasks[LW_DIM_COUNT];
    GHashTable *keys[LW_DIM_COUNT];
    GPtrArray *neighbours; /* the tasks that it has made, and owns */
} lw_dimensions;

lw_dimensions lw_dimensions_new(void);
void lw_dimensions_clear(lw_dimensions *dims);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_dimensions, lw_dimensions_clear)

static inline size_t lw_dimensions_count(const lw_dimensions *dims, lw_dimension dimension)
{
    return dims->tasks[dimension]->len;
}

static inline const lw_task *lw_dimensions_task(const lw_dimensions *dims, lw_dimension dimension,
                                                size_t index)
{
    return dims->tasks[dimension]->pdata[index];
}

/* The combinations of a bound, a start and limits. */
size_t lw_dimensions_cells(const lw_dimensions *dims);

/* Lists the task, which must outlive the table, unless an equal bound, start or limits is there.
 * Returns the place of either in the list. */
uint32_t lw_dimensions_add(lw_dimensions *dims, lw_dimension dimension, const lw_task *task);

/* Empties one list. */
void lw_dimensions_reset(lw_dimensions *dims, lw_dimension dimension);

/* Makes the `index`-th neighbour of `task`, without listing it. It is NULL if it has another
 * `family_key`. */
const lw_task *lw_dimensions_resolve_neighbour(lw_dimensions *dims, lw_dimension dimension,
                                               const lw_task *task, uint64_t index);

typedef bool lw_neighbour_test(const lw_task *neighbour);

/* Lists the neighbours of `task` that pass `test` (NULL for all), until the
 * list has `most` entries. */
void lw_dimensions_add_neighbours(lw_dimensions *dims, lw_dimension dimension, const lw_task *task,
                                  size_t most, lw_neighbour_test *test);

/* Adds one list to the key, in an order that does not depend on how it was made. */
void lw_dimensions_key(const lw_dimensions *dims, lw_dimension dimension, lw_key *key);

/* Adds the task's bound, start or limits to the key. */
void lw_task_key(const lw_task *task, lw_dimension dimension, lw_key *key);

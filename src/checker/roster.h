/* What one pass is asked: the distinct limits, bounds and starts of its tasks and their neighbours.
 */
#ifndef LW_CHECKER_ROSTER_H
#define LW_CHECKER_ROSTER_H

#include "checker/task.h"

typedef struct {
    /* For each variation, a task for each distinct bound, start or limits; and from their keys
     * to their places. */
    GPtrArray *tasks[LW_VARIATIONS];
    GHashTable *keys[LW_VARIATIONS];
    GPtrArray *neighbours; /* those of the tasks that the roster owns */
} lw_roster;

lw_roster lw_roster_new(void);
void lw_roster_clear(lw_roster *roster);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_roster, lw_roster_clear)

static inline size_t lw_roster_count(const lw_roster *roster, lw_variation variation)
{
    return roster->tasks[variation]->len;
}

static inline const lw_task *lw_roster_task(const lw_roster *roster, lw_variation variation,
                                            size_t index)
{
    return roster->tasks[variation]->pdata[index];
}

/* The combinations of a bound, a start and limits. */
size_t lw_roster_cells(const lw_roster *roster);

/* Lists the task, which must outlive the roster, unless an equal bound, start or limits is there.
 * Returns the place of either in the list. */
uint32_t lw_roster_add(lw_roster *roster, lw_variation variation, const lw_task *task);

/* Empties one list. */
void lw_roster_reset(lw_roster *roster, lw_variation variation);

/* The `index`-th neighbour of `task`, which the roster owns but does not list. It is NULL if it is
 * not of the task's family. */
uint64_t lw_roster_neighbour_count(const lw_task *task, lw_variation variation);
const lw_task *lw_roster_meet(lw_roster *roster, lw_variation variation, const lw_task *task,
                              uint64_t index);

typedef bool lw_neighbour_test(const lw_task *neighbour);

/* Lists the neighbours of `task` that are of its family and pass `test` (NULL for all), until the
 * list has `most` entries. */
void lw_roster_invite(lw_roster *roster, lw_variation variation, const lw_task *task, size_t most,
                      lw_neighbour_test *test);

/* Adds one list to the key, in an order that does not depend on how it was made. */
void lw_roster_key(const lw_roster *roster, lw_variation variation, lw_key *key);

/* Adds the task's bound, start or limits to the key. */
void lw_task_key(const lw_task *task, lw_variation variation, lw_key *key);

#endif

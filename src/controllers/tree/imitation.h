/* A decision tree for any controller that is a table: with stages, coins, or several models to
 * serve. The tree imitates the table where runs come most often, as far as a check demands. */
#pragma once

#include "checker/task.h"
#include "controllers/controller.h"

typedef struct lw_imitation lw_imitation;

/* `table` must outlive the result, and gains the choices that it lacks. */
lw_imitation *lw_imitation_new(lw_fsc *table);
void lw_imitation_free(lw_imitation *imitation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_imitation, lw_imitation_free)

/* Adds the table's runs from the starts of a task. Call it once for each model. */
bool lw_imitation_observe(lw_imitation *imitation, const lw_task *task, lw_error *err);

typedef bool lw_tree_check_fn(void *user, const lw_fsc *tree, bool *meets, lw_error *err);

/* A small tree that passes the check. It succeeds with `*tree` NULL if none is found. */
bool lw_imitation_learn(lw_imitation *imitation, lw_tree_check_fn *check, void *user, lw_fsc **tree,
                        lw_error *err);

/* The parts of a decision tree as text. Release each text with g_free. */
#pragma once

#include "controllers/controller.h"

/* What a column of situations holds: a variable, the counter in its units, or the stage. */
char *lw_tree_column_name(const lw_fsc *tree, uint32_t column);

/* The left side of a node's test, as "x - y", with a name for each column. */
char *lw_tree_sum(const lw_fsc *tree, const lw_fsc_node *node, char *const *names);

/* What tells a choice from the others with its action, or "" if there are none: the commands that
 * they do not all share, and what those assign. */
char *lw_tree_own_commands(const lw_fsc *tree, uint32_t choice);
char *lw_tree_own_updates(const lw_fsc *tree, uint32_t choice);

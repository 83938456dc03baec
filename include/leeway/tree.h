/* A controller as a small decision tree, to read and to ship: what `leeway controller --tree` does.
 *
 * The tree gives up what the optimal controller has to spare over its thresholds. Where there is
 * nothing to spare, it keeps the optimal value within the usual precision. */
#ifndef LEEWAY_TREE_H
#define LEEWAY_TREE_H

#include "leeway/instance.h"

/* How the tree itself fares under one requirement, at the worst value of each `forall`. */
typedef struct {
    char *property; /* as text */
    bool has_threshold;
    lw_outcome outcome;
    double table_value; /* the `value` of the controller that it was learnt from */
} lw_tree_check;

/* It owns all that it points to, and threads may share it. Release it before the context. */
typedef struct {
    size_t node_count; /* tests and leaves */
    size_t check_count;
    lw_tree_check *checks;
} lw_tree;

/* Learns and checks a tree for an mdp or a pta. The arguments are those of lw_instance_controller.
 * Release with lw_tree_free, which accepts NULL. */
lw_tree *lw_instance_tree(lw_instance *instance, const char *property, const char *requirement,
                          lw_error *err);
void lw_tree_free(lw_tree *tree);

/* Its size and its checks, as lines for a reader; the tree as a saved controller; and as a C
 * function, whose names start with `name`. Release the texts with lw_text_free. */
char *lw_tree_text(const lw_tree *tree);
char *lw_tree_json(const lw_tree *tree);
char *lw_tree_c(const lw_tree *tree, const char *name);

/* Graphviz source. It is LW_UNSUPPORTED for more than 300 nodes. Release with lw_text_free. */
char *lw_tree_draw(const lw_tree *tree, lw_error *err);

/* Saves it as the name of the file asks: .json, .c, or a drawing (explain.h). */
bool lw_tree_save(const lw_tree *tree, const char *path, lw_error *err);

/* Fails if the name has none of those endings, which is best known before any work. */
bool lw_tree_check_path(const char *path, lw_error *err);

#endif

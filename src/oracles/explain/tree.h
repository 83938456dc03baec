/* The decision tree of a node or a property, checked against all that its controller must meet. */
#pragma once

#include "controllers/controller.h"
#include "leeway/tree.h"
#include "study/family.h"

typedef struct {
    lw_tree view; /* first, so that the public pointer is one to the whole */
    lw_fsc *fsc;
} lw_checked_tree;

/* Fills a tree that is all zero. Clear it whatever happens. */
bool lw_prism_tree(const lw_subject *subject, const char *requirement, lw_checked_tree *tree,
                   lw_error *err);
void lw_checked_tree_clear(lw_checked_tree *tree);

/* tree_exhibit.c. Release the summary with g_free. */
char *lw_tree_summary(const lw_checked_tree *tree);
bool lw_tree_diagram(const lw_checked_tree *tree, lw_diagram *diagram, lw_error *err);

/* Cost-sensitive decision trees: the steps that lower a tree's regret on weighted examples. */
#pragma once

#include "controllers/tree/split.h"

enum { LW_MOST_PREFERRED = 8 };

/* A leaf takes the first of its actions that is on offer, or else the lowest that is. */
typedef struct {
    lw_split split;
    uint32_t yes, no; /* 0 in a leaf */
    uint32_t length, preferred[LW_MOST_PREFERRED];
} lw_draft_node;

/* A tree while it is being learnt. Its nodes are in preorder. */
typedef struct {
    uint32_t count;
    lw_draft_node *nodes;
} lw_tree_draft;

/* These replace what `draft` held, which may be all zero. */
bool lw_draft_make_leaf(lw_tree_draft *draft, lw_context *context, lw_error *err);
bool lw_draft_copy(lw_tree_draft *draft, const lw_tree_draft *from, lw_context *context,
                   lw_error *err);

void lw_draft_clear(lw_tree_draft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_tree_draft, lw_draft_clear)

/* The leaf that an example comes to, and what a leaf takes there. */
uint32_t lw_draft_leaf(const lw_tree_draft *draft, const lw_examples *examples, uint32_t example);
const lw_offer *lw_leaf_offer(const lw_draft_node *leaf, const lw_examples *examples,
                              uint32_t example);

/* Fits each test and each leaf in turn, while the rest of the tree stays as it is. */
bool lw_draft_refit(lw_tree_draft *draft, lw_training_set set, lw_error *err);

/* Splits the `most` leaves that gain most. A leaf without regret is never split. */
bool lw_draft_grow(lw_tree_draft *draft, lw_training_set set, uint32_t most, lw_error *err);

/* Replaces `count` tests by one of their branches: the cheapest, after `skip` of those. */
bool lw_draft_prune(lw_tree_draft *draft, lw_training_set set, uint32_t skip, uint32_t count,
                    lw_error *err);

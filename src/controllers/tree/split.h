/* Weighted examples, and the search for the test that parts them best. */
#pragma once

#include <glib.h>

#include "solvers/solve.h"

/* An action that is on offer in an example. */
typedef struct {
    uint32_t action;
    uint32_t choice; /* of the graph; LW_NONE if it is not allowed */
    float regret;    /* what it loses against the best one */
} lw_offer;

/* The situations in which a controller has something to decide. */
typedef struct {
    lw_context *context;
    uint32_t count, width, action_count;
    uint32_t longest_leaf; /* how many actions a leaf may list */
    bool *unpaired;        /* by input: it is tested only on its own */
    size_t offer_count;
    int32_t *inputs;     /* `width` for each example */
    size_t *first_offer; /* one more than there are examples */
    lw_offer *offers;    /* those of an example are in increasing order of action */
} lw_examples;

typedef struct {
    uint32_t example;
    double weight;
} lw_weighted_example;

/* A call that takes one may reorder its items. */
typedef struct {
    const lw_examples *examples;
    lw_weighted_example *items;
    size_t count;
} lw_training_set;

/* inputs[x] + sign * inputs[y] <= bound. The sign is -1, 0 or 1. */
typedef struct {
    uint32_t x, y;
    int sign;
    int64_t bound;
} lw_split;

static inline int64_t lw_split_value(const lw_split *split, const lw_examples *examples,
                                     uint32_t example)
{
    const int32_t *inputs = examples->inputs + (size_t)example * examples->width;
    return inputs[split->x] + (int64_t)split->sign * inputs[split->y];
}

void lw_split_partition(const lw_split *split, lw_training_set set, lw_training_set *yes,
                        lw_training_set *no);

typedef struct {
    int64_t value; /* of a test's left side */
    size_t item;
} lw_sorted_item;

/* Sets gains[i] to the gain of a test that passes the items up to `order[i]`. It is read only if
 * the next one has a greater value. */
typedef void lw_gains_fn(void *user, lw_training_set set, const lw_sorted_item *order,
                         double *gains);

/* The test with the greatest gain, which is -INFINITY if none parts the set. */
bool lw_best_split(lw_training_set set, lw_gains_fn *find_gains, void *user, lw_split *split,
                   double *gain, lw_error *err);

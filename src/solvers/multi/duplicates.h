/* Duplicate rows: states whose choices have the same rewards and lead to the same states have the
 * same values after a step of backward induction. So have, a step later, those that lead to such
 * duplicates. They arise where a variable is overwritten before anything reads it. */
#pragma once

#include "solvers/multi/model.h"

/* The steps after which all the duplicates that are found have equal values. */
enum { LW_DUPLICATE_ROUNDS = 4 };

/* All are NULL if there are too few to pay. */
typedef struct {
    uint32_t *representative; /* of each state */
    uint32_t *target;         /* the representative of each entry's target */
    lw_set *layers;           /* the representatives of the model's */
} lw_multi_duplicates;

/* Clear them whatever happens. */
bool lw_multi_duplicates_find(lw_multi_duplicates *duplicates, const lw_multi_model *model,
                              lw_error *err);
void lw_multi_duplicates_clear(lw_multi_duplicates *duplicates);

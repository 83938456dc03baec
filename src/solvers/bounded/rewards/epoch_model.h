/* The epoch model of a reward bound (Hartmanns, Junges, Katoen and Quatmann, 2018).
 *
 * An epoch is the values of all rows for one remaining budget. Transitions that cost something read
 * earlier epochs, and zero-cost ones read the present epoch. So each row gets a slot in the
 * topological order of the zero-cost SCCs. The two constant rows keep their numbers.
 *
 * Zero-cost MECs are collapsed, which makes the fixed point unique: one row of each has the choices
 * of all, the others copy its value, and staying for ever becomes a choice that misses the goal.
 * Zero-cost loops are divided out. */
#pragma once

#include "solvers/bounded/matrix/worklist.h"

/* One zero-cost SCC (`cyclic`), or else slots without a zero-cost transition among them. */
typedef struct {
    uint32_t first, end;
    uint32_t height; /* in its own epoch it reads only itself and lower stages */
    bool cyclic;
} lw_epoch_stage;

typedef struct {
    uint32_t *slot_of_row;
    /* By slot. A target indexes `reach` + 1 epochs of `stride` values each, oldest first. The
     * last of them is the one that is computed. */
    lw_submatrix csr;
    uint32_t reach, stride;
    lw_epoch_stage *stages;
    uint32_t stage_count;
} lw_epoch_model;

/* The roundings in one choice, whose weights are divided by their sum. */
static inline double lw_epoch_roundings(const lw_subproblem *sub)
{
    return 2.0 * sub->widest + 8;
}

/* From a submatrix of all rows. A cost above `reach` counts as `reach`, and the epochs must have
 * fewer than 2^32 values together. Clear the model whatever happens. */
bool lw_epoch_model_build(const lw_subproblem *sub, const lw_submatrix *csr, uint32_t reach,
                          lw_epoch_model *model, lw_error *err);

/* A lower bound, for each block of slots, on the cost of reaching it from a wanted state.
 * Returns NULL and fills `err` on failure. Release with lw_free. */
uint32_t *lw_epoch_model_distances(const lw_subproblem *sub, const lw_epoch_model *model,
                                   lw_error *err);

void lw_epoch_model_clear(lw_epoch_model *model);

/* The rows of a subproblem with costs, in the order in which one layer of budget is computed.
 *
 * A node comes after all that it reaches for free, unless they lie on a free cycle. No controller
 * can stay on one forever: the first node of each free end component has the choices of all its
 * members, which only copy it, and a choice that cannot leave becomes a miss. Free loops of a node
 * to itself are divided out. The two constant rows keep their numbers. */
#ifndef LW_SOLVERS_BOUNDED_REWARDS_EPOCH_MODEL_H
#define LW_SOLVERS_BOUNDED_REWARDS_EPOCH_MODEL_H

#include "solvers/bounded/matrix/worklist.h"

/* Nodes that do not read each other for free, or else one strongly connected set of them. */
typedef struct {
    uint32_t first, end;
    uint32_t level; /* it reads only lower ones, and itself */
    bool cyclic;
} lw_epoch_stage;

typedef struct {
    uint32_t *node_of_row;
    /* Of the nodes. A target counts from the oldest of `reach` + 1 layers of `stride` values, of
     * which the last is the one that is computed. */
    lw_submatrix slab;
    uint32_t reach, stride;
    lw_epoch_stage *stages;
    uint32_t stage_count;
} lw_epoch_model;

/* The roundings in one choice, whose weights are divided by their sum. */
static inline double lw_epoch_roundings(const lw_subproblem *part)
{
    return 2.0 * part->widest + 8;
}

/* From a slab of all rows. A cost above `reach` counts as `reach`, and the layers must have fewer
 * than 2^32 values together. Clear the circuit whatever happens. */
bool lw_epoch_model_build(const lw_subproblem *part, const lw_submatrix *slab, uint32_t reach,
                          lw_epoch_model *circuit, lw_error *err);

/* Gives each block of nodes a least cost of reaching it from a wanted state, or less. Returns NULL
 * and fills `err` on failure. Release with lw_free. */
uint32_t *lw_epoch_model_distances(const lw_subproblem *part, const lw_epoch_model *circuit,
                                   lw_error *err);

void lw_epoch_model_clear(lw_epoch_model *circuit);

#endif

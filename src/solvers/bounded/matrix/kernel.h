/* The inner loop of iteration: one step for a run of rows. */
#ifndef LW_SOLVERS_BOUNDED_MATRIX_KERNEL_H
#define LW_SOLVERS_BOUNDED_MATRIX_KERNEL_H

#include "solvers/bounded/matrix/ellpack.h"

/* For each byte of lanes: a value below `floor` becomes full in them, and one above `ceiling`
 * becomes 0. Other lanes are left as they are. */
typedef struct {
    double floor[256][LW_BOUNDED_LANES], ceiling[256][LW_BOUNDED_LANES];
} lw_lane_clamps;

void lw_lane_clamps_init(lw_lane_clamps *clamps, double full);

/* One lane has bands, and a value for each row. More have a slab of all rows, and LW_BOUNDED_LANES
 * values for each. */
typedef struct {
    const lw_subproblem *part;
    lw_ellpack bands;
    lw_submatrix slab;
    lw_lane_clamps *clamps; /* NULL with one lane */
    lw_step_arrays arrays;
} lw_kernel;

/* Computes the rows first .. end - 1 of one page, and says whether any has changed. */
bool lw_kernel_step(const lw_kernel *kernel, uint32_t first, uint32_t end);

#endif

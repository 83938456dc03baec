/* The inner loop of step-bounded iteration: one step for a run of rows. */
#ifndef LW_SOLVE_BOUNDED_KERNEL_H
#define LW_SOLVE_BOUNDED_KERNEL_H

#include "solve/bounded/bands.h"

/* For each byte of lanes: a value below `floor` becomes full in them, and one above `ceiling`
 * becomes 0. Other lanes are left as they are. */
typedef struct {
    double floor[256][LW_BOUNDED_LANES], ceiling[256][LW_BOUNDED_LANES];
} lw_lane_clamps;

void lw_lane_clamps_init(lw_lane_clamps *clamps, double full);

/* Values have one double per row if there is one lane, else LW_BOUNDED_LANES. */
typedef struct {
    const lw_subproblem *part;
    const double *weights;
    const lw_lane_clamps *clamps; /* NULL with one lane */
    lw_bands bands;               /* of a ctmc, where they pay */
    const double *before;
    double *after; /* may be `before`, if no row that is written is also read */
} lw_kernel;

/* Computes the rows first .. end - 1, and says whether any differs from its value before. */
bool lw_kernel_run(const lw_kernel *kernel, uint32_t first, uint32_t end);

#endif

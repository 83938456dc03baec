/* Confidence intervals. */
#pragma once

#include "solvers/solve.h"

/* Clopper and Pearson's exact interval for a probability, when the number of successes is known
 * only to lie from `least` to `most`. */
lw_bounds lw_clopper_pearson_interval(uint64_t least, uint64_t most, uint64_t runs,
                                      double confidence);

/* Student's interval for a mean; `squares` is the sum of squared deviations from it. */
lw_bounds lw_student_interval(double mean, double squares, uint64_t runs, double confidence);

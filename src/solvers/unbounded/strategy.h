/* From the best choice of each node to a strategy for all states. */
#ifndef LW_SOLVERS_UNBOUNDED_STRATEGY_H
#define LW_SOLVERS_UNBOUNDED_STRATEGY_H

#include "solvers/unbounded/instance.h"

/* Completes `options->strategy`, which has the best choice of each node and LW_NONE elsewhere. */
bool lw_strategy_finish(const lw_instance *instance, const lw_solve_options *options,
                        const lw_bounds *values, lw_error *err);

#endif

/* State aggregation: the quotient of a block, in which a controller may take the choices of any
 * node of a class. That can only help it, so the quotient's values bound the block's. */
#ifndef LW_SOLVERS_UNBOUNDED_AGGREGATION_H
#define LW_SOLVERS_UNBOUNDED_AGGREGATION_H

#include "solvers/unbounded/block.h"
#include "solvers/unbounded/precise_vector.h"

/* Puts neighbours in one class if their `values` differ by at most a relative `tolerance`. Fills
 * `class_of`, which has room for each node, and returns the number of classes. */
uint32_t lw_find_level_sets(const lw_block *block, const lw_precise_vector *values,
                            long double tolerance, uint32_t *class_of);

/* `block` must be open, and `quotient` all zero. Its `x` is left at 0. */
bool lw_block_aggregate(lw_block *quotient, const lw_block *block, const uint32_t *class_of,
                        uint32_t class_count, lw_error *err);

#endif

/* Elimination without subtraction in a dense matrix of probabilities. */
#pragma once

#include "base/memory.h"

/* Smaller factors are taken as 0, so that no product underflows. */
#define LW_DENSE_TINY 1e-150

/* A row has a probability for each row, and then these. A step of the row's vertex earns the last
 * three.
 */
enum { LW_DENSE_EXIT, LW_DENSE_REWARD, LW_DENSE_TIME, LW_DENSE_STEPS, LW_DENSE_EXTRAS };

typedef double lw_quad __attribute__((vector_size(32), aligned(8), may_alias));

typedef struct {
    double *cells; /* release with lw_free */
    size_t size, stride;
} lw_dense;

/* All zero. Its `cells` is NULL on failure. */
lw_dense lw_dense_new(lw_context *context, size_t size, lw_error *err);

static inline double *lw_dense_row(lw_dense matrix, size_t row)
{
    return matrix.cells + row * matrix.stride;
}

static inline lw_quad *lw_dense_extras(lw_dense matrix, size_t row)
{
    return (lw_quad *)(lw_dense_row(matrix, row) + matrix.size);
}

/* Eliminates the first `pivots` rows. To the right of the diagonal each then has its equation in
 * terms of later rows, and the other rows bypass them. It shares the work through OpenMP tasks.
 * Returns false if a pivot is next to never left, or the job is cancelled. */
bool lw_dense_eliminate(lw_context *context, lw_dense matrix, size_t pivots);

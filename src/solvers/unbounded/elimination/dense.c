/* Pivots are taken a panel at a time, for the sake of the cache. Each number goes through the same
 * operations, in the same order, as if they were taken one by one. */
#include "solvers/unbounded/elimination/dense.h"

#include <glib.h>
#include <math.h>

#include "base/simd.h"

enum {
    PANEL = 32,
    TILE_ROWS = 4, /* a tile stays in registers, and may overhang into a margin of zeros */
    TILE_COLUMNS = 8,
    TASK_ROWS = 128,
};

lw_dense lw_dense_new(lw_context *context, size_t size, lw_error *err)
{
    /* An odd number of cache lines spreads the rows over the cache. */
    size_t stride = ((size + LW_DENSE_EXTRAS + 2 * (size_t)TILE_COLUMNS) / 8 | 1) * 8;
    return (lw_dense){LW_NEW(context, double, (size + TILE_ROWS) * stride, err), size, stride};
}

LW_INLINE double unless_tiny(double number)
{
    return fabs(number) < LW_DENSE_TINY ? 0 : number;
}

/* Bypasses the pivots from `first` to `last` in the columns of `row` before `end`. Their own
 * columns keep the probabilities of coming to them. */
LW_INLINE void bypass(lw_dense matrix, double *restrict row, size_t first, size_t last, size_t end)
{
    for (size_t pivot = first; pivot < last; pivot++) {
        const double *restrict from = lw_dense_row(matrix, pivot);
        double share = row[pivot] = unless_tiny(row[pivot]);
        for (size_t column = pivot + 1; share > 0 && column < end; column++)
            row[column] += share * from[column];
    }
}

LW_SIMD static bool reduce_panel(lw_dense matrix, size_t first, size_t last)
{
    size_t end = matrix.size + LW_DENSE_EXTRAS;
    for (size_t pivot = first; pivot < last; pivot++) {
        double *row = lw_dense_row(matrix, pivot);
        bypass(matrix, row, first, pivot, end);
        long double sum = 0;
        for (size_t column = pivot + 1; column <= matrix.size + LW_DENSE_EXIT; column++)
            sum += row[column];
        double total = (double)sum;
        if (total < LW_DENSE_TINY)
            return false;
        for (size_t column = pivot + 1; column < end; column++)
            row[column] = unless_tiny(row[column] / total);
    }
    return true;
}

LW_INLINE void bypass_in_tile(lw_dense matrix, size_t top, size_t left, size_t first, size_t last)
{
    lw_quad tile[TILE_ROWS][2];
    for (size_t i = 0; i < TILE_ROWS; i++)
        for (size_t k = 0; k < 2; k++)
            tile[i][k] = ((lw_quad *)(lw_dense_row(matrix, top + i) + left))[k];
    for (size_t pivot = first; pivot < last; pivot++) {
        const lw_quad *from = (lw_quad *)(lw_dense_row(matrix, pivot) + left);
        for (size_t i = 0; i < TILE_ROWS; i++)
            for (size_t k = 0; k < 2; k++)
                tile[i][k] += lw_dense_row(matrix, top + i)[pivot] * from[k];
    }
    for (size_t i = 0; i < TILE_ROWS; i++)
        for (size_t k = 0; k < 2; k++)
            ((lw_quad *)(lw_dense_row(matrix, top + i) + left))[k] = tile[i][k];
}

LW_SIMD static void bypass_panel(lw_dense matrix, size_t top, size_t first, size_t last)
{
    for (size_t end = MIN(top + TASK_ROWS, matrix.size); top < end; top += TILE_ROWS) {
        for (size_t i = 0; i < TILE_ROWS; i++)
            bypass(matrix, lw_dense_row(matrix, top + i), first, last, last);
        for (size_t left = last; left < matrix.size + LW_DENSE_EXTRAS; left += TILE_COLUMNS)
            bypass_in_tile(matrix, top, left, first, last);
    }
}

bool lw_dense_eliminate(lw_context *context, lw_dense matrix, size_t pivots)
{
    for (size_t first = 0; first < pivots; first += PANEL) {
        size_t last = MIN(first + PANEL, pivots);
        lw_error cancelled;
        if (!lw_keep_going(context, &cancelled) || !reduce_panel(matrix, first, last))
            return false;
        for (size_t top = last; top < matrix.size; top += TASK_ROWS) {
#pragma omp task if (top + TASK_ROWS < matrix.size)
            bypass_panel(matrix, top, first, last);
        }
#pragma omp taskwait
    }
    return true;
}

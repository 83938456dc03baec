/* The rows of a pass with one lane, laid out for its many steps.
 *
 * A band is LW_SLICE_ROWS consecutive rows, padded to one shape and stored column by column, as in
 * the sliced ELLPACK format (Monakov, Lokhmotov and Avetisyan, 2010). Its rows are computed
 * together, with one branch for all. A page has the bands of LW_PAGE_ROWS rows, and threads may
 * write different pages. */
#ifndef LW_SOLVERS_BOUNDED_MATRIX_ELLPACK_H
#define LW_SOLVERS_BOUNDED_MATRIX_ELLPACK_H

#include "solvers/bounded/matrix/submatrix.h"

enum { LW_SLICE_ROWS = 8, LW_PAGE_ROWS = 2048 };

typedef struct {
    const lw_subproblem *part;
    struct lw_ellpack_page *pages;
    size_t page_count;
} lw_ellpack;

/* The arrays of one step. Those of bands have room for whole bands. */
typedef struct {
    const double *before; /* where targets point */
    const double *last;   /* each row's value so far */
    double *after;        /* may overlap those, if no row that is written is also read */
    double *mirror;       /* NULL, or it gets the same as `after`; only for bands */
} lw_step_arrays;

static inline size_t lw_round_to_slices(size_t rows)
{
    return (rows + LW_SLICE_ROWS - 1) / LW_SLICE_ROWS * LW_SLICE_ROWS;
}

static inline size_t lw_page_count(const lw_subproblem *part)
{
    return ((size_t)part->row_count + LW_PAGE_ROWS - 1) / LW_PAGE_ROWS;
}

/* The row after a page's last. */
static inline uint32_t lw_page_end(const lw_subproblem *part, size_t page)
{
    return page + 1 < lw_page_count(part) ? (uint32_t)(page + 1) * LW_PAGE_ROWS : part->row_count;
}

/* Its pages are blank. Clear them whatever happens. */
bool lw_ellpack_init(lw_ellpack *bands, const lw_subproblem *part, lw_error *err);
void lw_ellpack_clear(lw_ellpack *bands);

/* From a slab that has the page's rows, with their `chance`. */
bool lw_ellpack_write_page(const lw_ellpack *bands, size_t page, const lw_submatrix *slab,
                           lw_error *err);

/* As lw_kernel_step, for rows of one page. The other rows of their bands are computed too, from
 * whatever they read, and dropped, except in a ctmc. */
bool lw_ellpack_step(const lw_ellpack *bands, const lw_step_arrays *arrays, uint32_t first,
                     uint32_t end);

#endif

/* The kernel for one lane, in the sliced ELLPACK format (Monakov, Lokhmotov and Avetisyan, 2010).
 *
 * A slice is LW_SLICE_ROWS consecutive rows, padded to one shape and stored column by column, so
 * that SIMD instructions compute its rows together. A page has the slices of LW_PAGE_ROWS rows, and
 * threads may write different pages. */
#pragma once

#include "solvers/bounded/matrix/submatrix.h"

enum { LW_SLICE_ROWS = 8, LW_PAGE_ROWS = 2048 };

typedef struct {
    const lw_subproblem *sub;
    struct lw_ellpack_page *pages;
    size_t page_count;
} lw_ellpack;

/* The vectors of one step. With one lane they have room for whole slices. */
typedef struct {
    const double *before; /* where targets point */
    const double *last;   /* each row's value so far */
    double *after;        /* may overlap those, if no row that is written is also read */
    double *mirror;       /* NULL, or it gets a copy of `after`; only with one lane */
} lw_step_arrays;

static inline size_t lw_round_to_slices(size_t rows)
{
    return (rows + LW_SLICE_ROWS - 1) / LW_SLICE_ROWS * LW_SLICE_ROWS;
}

static inline size_t lw_page_count(const lw_subproblem *sub)
{
    return ((size_t)sub->row_count + LW_PAGE_ROWS - 1) / LW_PAGE_ROWS;
}

/* The row after a page's last. */
static inline uint32_t lw_page_end(const lw_subproblem *sub, size_t page)
{
    return page + 1 < lw_page_count(sub) ? (uint32_t)(page + 1) * LW_PAGE_ROWS : sub->row_count;
}

/* Its pages are blank. Clear them whatever happens. */
bool lw_ellpack_init(lw_ellpack *ellpack, const lw_subproblem *sub, lw_error *err);
void lw_ellpack_clear(lw_ellpack *ellpack);

/* From a submatrix that has the page's rows, with their `probability`. */
bool lw_ellpack_write_page(const lw_ellpack *ellpack, size_t page, const lw_submatrix *csr,
                           lw_error *err);

/* As lw_kernel_step. The rest of each slice is computed too, but is stored only in a ctmc. */
bool lw_ellpack_step(const lw_ellpack *ellpack, const lw_step_arrays *arrays, uint32_t first,
                     uint32_t end);

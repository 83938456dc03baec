/* The rows of a uniformised ctmc, laid out for the thousands of steps that a time bound takes.
 *
 * A band is LW_BAND_ROWS consecutive rows, padded to one length and stored column by column, with
 * their weights written out: the sliced ELLPACK format (Monakov, Lokhmotov and Avetisyan, 2010).
 * Its rows are computed together, with one branch for all. */
#ifndef LW_SOLVE_BOUNDED_BANDS_H
#define LW_SOLVE_BOUNDED_BANDS_H

#include "solve/bounded/subproblem.h"

enum { LW_BAND_ROWS = 8 };

/* All zero is no bands. */
typedef struct {
    const lw_subproblem *part;
    uint32_t *first_column;           /* of each band, and one more */
    uint32_t (*target)[LW_BAND_ROWS]; /* of each column */
    struct lw_shuffle *shuffle;       /* NULL, or that in another form (shuffles.h) */
    double (*weight)[LW_BAND_ROWS];   /* of each column, unless shuffles share them */
    double *loop;                     /* of each row, the weight of its last entry */
} lw_bands;

/* Makes no bands if they would outgrow the processor's cache, where compact rows are faster. Clear
 * them whatever happens. */
bool lw_bands_init(lw_bands *bands, const lw_subproblem *part, const double *weights,
                   lw_error *err);
void lw_bands_clear(lw_bands *bands);

/* As lw_kernel_run, for whole bands without a constant row. */
bool lw_bands_run(const lw_bands *bands, const double *before, double *after, uint32_t first,
                  uint32_t end);

#endif

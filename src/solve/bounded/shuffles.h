/* Bands (bands.h) for processors with AVX-512. States that are numbered side by side mostly have
 * successors that are too, so a column can read two short stretches of values and shuffle them into
 * place, in place of eight single values. A row sums its terms in the same order either way, so
 * the digits are the same. */
#ifndef LW_SOLVE_BOUNDED_SHUFFLES_H
#define LW_SOLVE_BOUNDED_SHUFFLES_H

#include "solve/bounded/bands.h"

#ifdef __x86_64__
#define LW_SHUFFLES
#endif

/* Gives `bands` its `first_column`, `shuffle` and `weight`, unless the processor can't shuffle or
 * that would take more than `most_columns`. Then `shuffle` stays NULL. */
bool lw_shuffles_init(lw_bands *bands, const double *weights, size_t most_columns, lw_error *err);

/* As lw_bands_run, for bands with shuffles. */
bool lw_shuffles_run(const lw_bands *bands, const double *before, double *after, uint32_t first,
                     uint32_t end);

#endif

/* A run of a subproblem's rows, written out as sparse rows. */
#ifndef LW_SOLVERS_BOUNDED_MATRIX_SUBMATRIX_H
#define LW_SOLVERS_BOUNDED_MATRIX_SUBMATRIX_H

#include "solvers/bounded/matrix/subproblem.h"

/* Zeros after the last target, so that a loop may look ahead. */
enum { LW_SPARE_TARGETS = 32 };

/* All zero is an empty one. */
typedef struct {
    uint32_t first_row;    /* which is state 0 of `rows` */
    lw_mdp rows;           /* with no table; a row of a ctmc begins with its only loop */
    double *chance;        /* of each entry, with one lane and no clock; a ctmc is uniformised */
    lw_fixed_lanes *fixed; /* of each entry; NULL with one lane */
    uint8_t *denied;       /* of each choice, the lanes that may not take it; or NULL */
    double *earned;        /* of each choice, for C on steps; or NULL */
    uint64_t *cost;        /* of each entry, with a clock; or NULL */

    /* If so, a row whose choices are all sure is a menu: one choice, with an entry for each of
     * them. Its weights stay LW_WEIGHT_ZERO, so their pages need never be touched. */
    bool has_menus;
} lw_submatrix;

/* Writes the rows first .. end - 1. Clear the slab whatever happens. */
bool lw_submatrix_build(const lw_subproblem *part, uint32_t first, uint32_t end, lw_submatrix *slab,
                        lw_error *err);
void lw_submatrix_clear(lw_submatrix *slab);

static inline uint32_t lw_submatrix_first_entry(const lw_submatrix *slab, uint32_t row)
{
    return lw_first_entry_of(&slab->rows, row - slab->first_row);
}

/* The rate at which a state of a ctmc moves to others. */
long double lw_exit_rate(const lw_subproblem *part, uint32_t state);

#endif

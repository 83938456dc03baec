/* Nested dissection of a system (George, 1973): a few vertices that cut it apart are eliminated
 * last, and so on within each part. It ignores which way entries lead and whose choice they are, so
 * it serves every policy, and it knows the cost of an elimination beforehand. */
#pragma once

#include "solvers/unbounded/equations.h"

/* Its pivots are the vertices that cut it into its children. With its border they make its front.
 */
typedef struct {
    uint32_t begin, pivots, end; /* places: the children's vertices come first, then the pivots */
    uint32_t first_child, child_count;
    uint32_t depth;
    uint32_t border_size; /* the vertices outside that the part touches */
    size_t first_border;  /* their places are in `borders`, in increasing order */
    size_t first_factor;  /* numbers the entries of all pivots' reduced equations */
} lw_frontal_matrix;

/* Start it as all zero. */
typedef struct {
    uint32_t *order, *place;   /* the vertex at each place, and the place of each vertex */
    uint32_t *front_at;        /* per place: the front that has it as a pivot */
    lw_frontal_matrix *fronts; /* the whole graph is the first, and children follow their parents */
    uint32_t front_count;
    uint32_t *borders;
    size_t factor_count;
    double multiplications, cells; /* of an elimination, and of all fronts' matrices */
} lw_dissection;

/* It is too costly if a single cut takes over `most` multiplications, and imprecise if no `most`
 * would do. */
lw_attempt lw_dissect(lw_dissection *dissection, const lw_equations *eq, double most,
                      lw_error *err);
void lw_dissection_clear(lw_dissection *dissection);

static inline uint32_t lw_frontal_pivot_count(const lw_frontal_matrix *front)
{
    return front->end - front->pivots;
}

static inline uint32_t lw_frontal_size(const lw_frontal_matrix *front)
{
    return lw_frontal_pivot_count(front) + front->border_size;
}

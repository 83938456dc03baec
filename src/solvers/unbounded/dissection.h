/* Nested dissection of a block (George, 1973): a few nodes that cut it apart are eliminated last,
 * and so on within each piece. It ignores which way entries lead and whose choice they are, so it
 * serves every policy, and it knows the cost of an elimination beforehand. */
#ifndef LW_SOLVERS_UNBOUNDED_DISSECTION_H
#define LW_SOLVERS_UNBOUNDED_DISSECTION_H

#include "solvers/unbounded/block.h"

/* Its pivots are the nodes that cut it into its children. With its border they make its front. */
typedef struct {
    uint32_t begin, pivots, end; /* places: the children's nodes come first, then the pivots */
    uint32_t first_child, child_count;
    uint32_t depth;
    uint32_t border_size; /* the nodes outside that the piece touches */
    size_t first_border;  /* their places are in `borders`, in increasing order */
    size_t first_factor;  /* numbers the entries of all pivots' reduced equations */
} lw_piece;

/* Start it as all zero. */
typedef struct {
    uint32_t *order, *place; /* the node at each place, and the place of each node */
    uint32_t *front_at;      /* per place: the front that has it as a pivot */
    lw_piece *fronts;        /* the whole block is the first, and children follow their parents */
    uint32_t front_count;
    uint32_t *borders;
    size_t factor_count;
    double multiplications, cells; /* of an elimination, and of all fronts' matrices */
} lw_dissection;

/* It is too costly if a single cut takes over `most` multiplications, and imprecise if no `most`
 * would do. */
lw_attempt lw_dissect(lw_dissection *dissection, const lw_block *block, double most, lw_error *err);
void lw_dissection_clear(lw_dissection *dissection);

static inline uint32_t lw_piece_pivot_count(const lw_piece *front)
{
    return front->end - front->pivots;
}

static inline uint32_t lw_piece_front_size(const lw_piece *front)
{
    return lw_piece_pivot_count(front) + front->border_size;
}

#endif

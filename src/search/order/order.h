/* The product order on nodes. A node is STRONGER than another if it demands at least as much on
 * every axis, so that it implies the other: if it holds, the WEAKER one holds too. Text for users
 * says "more demanding" and "easier". */
#pragma once

#include "study/lattice/lattice.h"

/* A node as a rank per axis (study/lattice/axis.h), 0 being the strongest; 0 on a `forall`. */
typedef struct {
    uint32_t at[LW_MAX_AXES];
} lw_ranks;

/* Axes, as one bit each. */
typedef uint32_t lw_axes;

#define LW_ALL_AXES (~(lw_axes)0)

static inline lw_axes lw_axes_of(size_t axis)
{
    return (lw_axes)1 << axis;
}

static inline bool lw_axes_have(lw_axes axes, size_t axis)
{
    return axes >> axis & 1;
}

/* The order along some LINKED axes. Two nodes are comparable only if they agree on all the other
 * axes. The nodes that agree on those form a SLICE. */
typedef struct {
    const lw_lattice *lattice;
    uint32_t width;             /* the number of axes */
    uint32_t size[LW_MAX_AXES]; /* 1 for a `forall` */
    lw_axes node_axes;          /* all but the `forall` axes */
    lw_axes linked;
    lw_axes partial; /* those of the linked axes that are not chains */
} lw_order;

/* The axes with more than one value, by their role, ground and cost (study/lattice/axis.h). */
typedef struct {
    lw_axes attributes, proved, marked, one_pass, in_lanes;
} lw_varying_axes;

lw_varying_axes lw_varying(const lw_lattice *lattice);

lw_order lw_order_linking(const lw_lattice *lattice, lw_axes linked);

/* The order along which verdicts carry over: the proved axes, and the marked ones in `marks`. */
lw_order lw_order_inferring(const lw_lattice *lattice, lw_axes marks);

lw_ranks lw_ranks_of(const lw_lattice *lattice, const uint32_t *point);
void lw_point_of(const lw_lattice *lattice, const lw_ranks *ranks, uint32_t *point);

/* Whether `a` is `b` or stronger: on one linked axis, and as a node. */
bool lw_order_rank_implies(const lw_order *order, uint32_t axis, uint32_t a, uint32_t b);
bool lw_order_implies(const lw_order *order, const uint32_t *a, const uint32_t *b);

/* The axes on which two nodes differ. */
lw_axes lw_order_difference(const lw_order *order, const lw_ranks *a, const lw_ranks *b);

/* A linear extension of the order: a stronger node has a smaller index than a weaker one. */
uint64_t lw_order_index(const lw_order *order, const lw_ranks *ranks);

/* The number of combinations of the values of some axes. */
uint64_t lw_order_combinations(const lw_order *order, lw_axes axes);

/* Sets those axes to one combination, the last axis varying fastest. Leaves the others alone. */
void lw_order_combination(const lw_order *order, lw_axes axes, uint64_t index, uint32_t *at);

/* Goes on to the next combination, or returns false and goes back to the first. */
static inline bool lw_order_advance(const lw_order *order, lw_axes axes, uint32_t *at)
{
    return lw_lattice_advance(order->lattice, axes & order->node_axes, at);
}

/* A step of about the golden ratio of `count`. Such steps, modulo `count`, visit every index once,
 * and are evenly spread at any time. */
uint64_t lw_spreading_stride(uint64_t count);

/* The place of a node in the tables: by scenario, then in listed order. */
uint64_t lw_listed_index(const lw_lattice *lattice, const uint32_t *point);

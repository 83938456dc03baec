/* Interval arithmetic. A result holds both the exact values and those that doubles give. */
#ifndef LW_LANGUAGE_ENCLOSURE_H
#define LW_LANGUAGE_ENCLOSURE_H

#include <math.h>

#include "language/expr.h"

typedef struct {
    double low, high;
} lw_enclosure;

#define LW_UNENCLOSED ((lw_enclosure){-INFINITY, INFINITY})

/* `exact` may be NULL. */
lw_enclosure lw_enclosure_of(double value, const lw_number *exact);

lw_enclosure lw_enclosure_join(lw_enclosure a, lw_enclosure b);

/* An arithmetic operator with one operand, or with two. */
lw_enclosure lw_enclosure_map(lw_op op, lw_enclosure a);
lw_enclosure lw_enclosure_combine(lw_op op, lw_enclosure a, lw_enclosure b);

#endif

/* Interval arithmetic. A result holds both the exact values and those that doubles give. */
#ifndef LW_ORACLE_RANGE_H
#define LW_ORACLE_RANGE_H

#include <math.h>

#include "lang/expr.h"

typedef struct {
    double low, high;
} lw_range;

#define LW_ANY_NUMBER ((lw_range){-INFINITY, INFINITY})

/* `exact` may be NULL. */
lw_range lw_range_of(double value, const lw_number *exact);

lw_range lw_range_join(lw_range a, lw_range b);

/* An arithmetic operator with one operand, or with two. */
lw_range lw_range_map(lw_op op, lw_range a);
lw_range lw_range_combine(lw_op op, lw_range a, lw_range b);

#endif

/* A number as far as it is known: between two doubles, and sometimes as a rational. */
#pragma once

#include "language/property.h"
#include "leeway/oracle.h"
#include "solvers/solve.h"

/* All zero is the number 0. Both bounds are NaN for what is not a number. */
typedef struct {
    lw_bounds bounds;
    lw_number *exact;   /* owned; NULL if it is not known, or is infinite */
    bool exact_at_ends; /* a probability that has equal bounds if it is 0 or 1 */
} lw_value;

/* How hard a number is worked on. Only ties and cancellation need more than the first. */
typedef enum { LW_EFFORT_NORMAL, LW_EFFORT_FINE, LW_EFFORT_EXACT } lw_effort_level;

/* The relative precision to ask of a solver. */
double lw_effort_precision(lw_effort_level effort);

#define LW_ANY_NUMBER ((lw_bounds){-INFINITY, INFINITY})

void lw_value_clear(lw_value *value);
void lw_value_free(void *value); /* for one from g_new */
#define LW_AUTO_VALUE __attribute__((cleanup(lw_value_clear)))

/* These replace what `value` held. */
void lw_value_copy(lw_value *value, const lw_value *from);
void lw_value_set_exact(lw_value *value, mpq_srcptr number, bool irrational);
void lw_value_set_bounds(lw_value *value, lw_bounds bounds);

/* Gives a value whose bounds are equal and finite its rational. */
void lw_value_make_exact(lw_value *value);

/* Replaces `left` by the result of an arithmetic operator; `right` is NULL if that has one
 * operand. With `whole`, the rules of ints apply. */
bool lw_value_apply(lw_op op, bool whole, lw_where where, lw_value *left, const lw_value *right,
                    lw_error *err);

/* How one number may compare with another, as a union of these. */
enum { LW_MAY_BE_LESS = 1, LW_MAY_BE_EQUAL = 2, LW_MAY_BE_GREATER = 4, LW_MAY_BE_NAN = 8 };
unsigned lw_value_order(const lw_value *a, const lw_value *b);

/* The orders that satisfy a threshold, or a relational operator. */
unsigned lw_comparator_orders(lw_comparator comparison);
unsigned lw_relation_orders(lw_op op);

static inline lw_verdict lw_order_verdict(unsigned order, unsigned satisfying)
{
    if (!(order & satisfying))
        return LW_FAILS;
    return order & ~satisfying ? LW_UNDECIDED : LW_HOLDS;
}

/* Whether the bounds are within the default precision, or too near 0 for doubles to say more. */
bool lw_bounds_precise(lw_bounds bounds);

/* The double to show: the nearest to the rational, or a short decimal amid the bounds. */
double lw_value_estimate(const lw_value *value);

/* Exact numbers, and numbers as text. */
#pragma once

#include <gmp.h>
#include <stdbool.h>
#include <stdint.h>

/* The exact meaning of a probability, rate, reward or threshold. */
typedef struct {
    mpq_t value;
    bool irrational; /* `log` or a fractional power was used: `value` is good to 256 bits only */
    bool printed;    /* it rests on a literal that was printed from a double (language/expr.h) */
} lw_number;

/* A new number is 0. */
void lw_number_init(lw_number *number);
void lw_number_clear(lw_number *number);
void lw_number_set(lw_number *number, const lw_number *from);

/* The double that is nearest to `value`, and the doubles next below and next above it. All three
 * are equal if `value` is a double. */
double lw_rational_nearest(mpq_srcptr value);
double lw_rational_below(mpq_srcptr value);
double lw_rational_above(mpq_srcptr value);

/* Short text that reads back as the same double, in any locale: `lw_format(x).text`. */
typedef struct {
    char text[32];
} lw_formatted;

lw_formatted lw_format(double value);

/* A number for a reader, to `digits` significant digits and in any locale. */
lw_formatted lw_format_rounded(double value, int digits);

/* "966,128" */
lw_formatted lw_format_count(uint64_t count);

/* The ending of a plural noun, unless `count` is 1. */
const char *lw_plural(uint64_t count);

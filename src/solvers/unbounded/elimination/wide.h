/* Numbers with the precision of a long double and no limit on their range.
 * The probability of a long run against the odds can be far below 1e-4932, and still decide a
 * value. */
#pragma once

#include <float.h>
#include <math.h>
#include <stdint.h>

/* It stands for digits * LW_WIDE_UNIT^scale. All zero is 0. */
typedef struct {
    long double digits;
    int64_t scale;
} lw_wide;

#define LW_WIDE_UNIT 0x1p400

/* Brings the digits within one unit of 1, so that no operation on them leaves the range. */
static inline lw_wide lw_wide_make(long double digits, int64_t scale)
{
    for (; fabsl(digits) < 1 / LW_WIDE_UNIT && digits != 0; scale--)
        digits *= LW_WIDE_UNIT;
    for (; fabsl(digits) > LW_WIDE_UNIT; scale++)
        digits /= LW_WIDE_UNIT;
    return (lw_wide){digits, scale};
}

/* `value` must be finite. */
static inline lw_wide lw_wide_of(long double value)
{
    return lw_wide_make(value, 0);
}

/* It is 0 or infinite if it is out of range. */
static inline long double lw_wide_value(lw_wide a)
{
    for (; a.scale < 0 && a.digits != 0; a.scale++)
        a.digits /= LW_WIDE_UNIT;
    for (; a.scale > 0 && a.digits != 0 && isfinite(a.digits); a.scale--)
        a.digits *= LW_WIDE_UNIT;
    return a.digits;
}

static inline lw_wide lw_wide_add(lw_wide a, lw_wide b)
{
    if (a.scale == b.scale)
        return lw_wide_make(a.digits + b.digits, a.scale);
    if (a.digits == 0 || b.digits == 0)
        return a.digits == 0 ? b : a;
    lw_wide high = a.scale > b.scale ? a : b, low = a.scale > b.scale ? b : a;
    low.scale -= high.scale;
    return lw_wide_make(high.digits + lw_wide_value(low), high.scale);
}

static inline lw_wide lw_wide_add_product(lw_wide sum, lw_wide a, lw_wide b)
{
    return lw_wide_add(sum, (lw_wide){a.digits * b.digits, a.scale + b.scale});
}

/* `b` must not be 0. */
static inline lw_wide lw_wide_divide(lw_wide a, lw_wide b)
{
    return a.digits == 0 ? (lw_wide){0} : lw_wide_make(a.digits / b.digits, a.scale - b.scale);
}

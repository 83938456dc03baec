#include "base/number.h"

#include <float.h>
#include <math.h>
#include <mpfr.h>
#include <stdint.h>

void lw_number_init(lw_number *number)
{
    mpq_init(number->value);
    number->irrational = number->printed = false;
}

void lw_number_clear(lw_number *number)
{
    mpq_clear(number->value);
}

void lw_number_set(lw_number *number, const lw_number *from)
{
    mpq_set(number->value, from->value);
    number->irrational = from->irrational;
    number->printed = from->printed;
}

static bool is_double(mpz_srcptr integer)
{
    return mpz_size(integer) <= 1 && (uint64_t)mpz_getlimbn(integer, 0) >> DBL_MANT_DIG == 0;
}

/* The remainder of a rounded quotient is a double, so its sign is exact. */
static double divide(double numerator, double denominator, mpfr_rnd_t direction)
{
    double nearest = numerator / denominator;
    if (direction == MPFR_RNDN)
        return nearest;
    double outwards = direction == MPFR_RNDU ? INFINITY : -INFINITY;
    double remainder = fma(-nearest, denominator, numerator);
    return remainder * outwards > 0 ? nextafter(nearest, outwards) : nearest;
}

static double round_rational(mpq_srcptr value, mpfr_rnd_t direction)
{
    if (is_double(mpq_numref(value)) && is_double(mpq_denref(value)))
        return divide(mpq_sgn(value) * (double)mpz_getlimbn(mpq_numref(value), 0),
                      (double)mpz_getlimbn(mpq_denref(value), 0), direction);
    MPFR_DECL_INIT(rounded, DBL_MANT_DIG);
    mpfr_set_q(rounded, value, direction);
    return mpfr_get_d(rounded, direction);
}

double lw_rational_nearest(mpq_srcptr value)
{
    return round_rational(value, MPFR_RNDN);
}

double lw_rational_below(mpq_srcptr value)
{
    return round_rational(value, MPFR_RNDD);
}

double lw_rational_above(mpq_srcptr value)
{
    return round_rational(value, MPFR_RNDU);
}

#include "solvers/unbounded/elimination/precise_vector.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <stdlib.h>

enum { FIRST_BITS = 127, DOUBLE_LIMBS = (DBL_MANT_DIG - 1) / GMP_NUMB_BITS + 1 };

bool lw_precise_vector_start(lw_precise_vector *vector, lw_context *context, size_t count,
                             lw_error *err)
{
    *vector = (lw_precise_vector){.context = context, .count = count};
    return LW_RESERVE(context, vector->rounded, count, err);
}

void lw_precise_vector_clear(lw_precise_vector *vector)
{
    lw_free(vector->rounded);
    lw_free(vector->numbers);
    lw_free(vector->limbs);
}

/* The digits are the caller's memory, so they count against the budget. */
static void start_number(mpfr_ptr number, int bits, mp_limb_t *limbs)
{
    mpfr_custom_init(limbs, bits);
    mpfr_custom_init_set(number, MPFR_ZERO_KIND, 0, bits, limbs);
}

/* These two keep the digits of a double and the range of a long double. MPFR's own calls for long
 * doubles are several times slower. */
static long double round_number(mpfr_srcptr number)
{
    if (mpfr_zero_p(number) || labs(mpfr_get_exp(number)) < -DBL_MIN_EXP)
        return mpfr_get_d(number, MPFR_RNDN);
    return mpfr_get_ld(number, MPFR_RNDN);
}

static void set_number(mpfr_ptr number, long double value)
{
    if (fabsl(value) >= DBL_MIN && fabsl(value) <= DBL_MAX)
        mpfr_set_d(number, (double)value, MPFR_RNDN);
    else
        mpfr_set_ld(number, value, MPFR_RNDN);
}

bool lw_precise_vector_extend(lw_precise_vector *vector, lw_error *err)
{
    int bits = vector->bits ? vector->bits + GMP_NUMB_BITS * (1 + vector->bits / 256) : FIRST_BITS;
    size_t each = mpfr_custom_get_size(bits) / sizeof(mp_limb_t);
    if (!LW_RESERVE(vector->context, vector->numbers, vector->count, err))
        return false;
    mp_limb_t *limbs = LW_NEW(vector->context, mp_limb_t, each * vector->count, err);
    if (!limbs)
        return false;
    for (size_t i = 0; i < vector->count; i++) {
        mpfr_t longer;
        start_number(longer, bits, limbs + i * each);
        if (vector->bits)
            mpfr_set(longer, vector->numbers[i], MPFR_RNDN);
        else
            set_number(longer, vector->rounded[i]);
        *vector->numbers[i] = *longer;
    }
    lw_free(vector->limbs);
    vector->limbs = limbs;
    vector->bits = bits;
    return true;
}

long double lw_precise_vector_difference(const lw_precise_vector *vector, size_t a, size_t b)
{
    if (!vector->bits)
        return vector->rounded[a] - vector->rounded[b];
    mpfr_t difference;
    mp_limb_t limbs[DOUBLE_LIMBS];
    start_number(difference, DBL_MANT_DIG, limbs);
    mpfr_sub(difference, vector->numbers[a], vector->numbers[b], MPFR_RNDN);
    return round_number(difference);
}

void lw_precise_vector_set(lw_precise_vector *vector, size_t index, size_t base, long double offset)
{
    mpfr_ptr number = vector->numbers[index];
    set_number(number, offset);
    if (base != index)
        mpfr_add(number, number, vector->numbers[base], MPFR_RNDN);
    vector->rounded[index] = round_number(number);
}

void lw_precise_vector_add(lw_precise_vector *vector, lw_precise_vector *terms, int exponent)
{
    for (size_t i = 0; i < vector->count; i++) {
        mpfr_mul_2si(terms->numbers[i], terms->numbers[i], exponent, MPFR_RNDN);
        mpfr_add(vector->numbers[i], vector->numbers[i], terms->numbers[i], MPFR_RNDN);
        vector->rounded[i] = round_number(vector->numbers[i]);
    }
}

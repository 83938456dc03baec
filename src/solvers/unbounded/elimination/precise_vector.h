/* A vector of numbers with as many digits as their differences need. */
#pragma once

#include <mpfr.h>

#include "base/memory.h"

typedef struct {
    lw_context *context;
    size_t count;
    int bits;             /* of each number; while it is 0, they are just those of `rounded` */
    long double *rounded; /* each number, to the precision of a double at least */
    mpfr_t *numbers;
    mp_limb_t *limbs;
} lw_precise_vector;

/* All its numbers are 0. Clear it even if this fails. */
bool lw_precise_vector_start(lw_precise_vector *vector, lw_context *context, size_t count,
                             lw_error *err);
void lw_precise_vector_clear(lw_precise_vector *vector);

/* Gives each number more digits. */
bool lw_precise_vector_extend(lw_precise_vector *vector, lw_error *err);

/* Number `a` less number `b`, with a relative error of at most DBL_EPSILON. */
long double lw_precise_vector_difference(const lw_precise_vector *vector, size_t a, size_t b);

/* These need a vector that has been extended. */

/* Sets number `index` to `offset`, plus number `base` unless that is `index` itself. */
void lw_precise_vector_set(lw_precise_vector *vector, size_t index, size_t base,
                           long double offset);

/* Adds 2^exponent times `terms`, which is changed. */
void lw_precise_vector_add(lw_precise_vector *vector, lw_precise_vector *terms, int exponent);

/* The equations of a plan in rationals. */
#pragma once

#include "solvers/unbounded/equations.h"

/* About what a small rational takes in its two allocations. */
enum { LW_RATIONAL_BYTES = 64 };

/* An array of rationals. Start it as all zero. */
typedef struct {
    mpq_t *at;
    size_t count;
} lw_rational_vector;

/* Makes it hold at least `count`; new ones are 0. */
bool lw_rational_vector_reserve(lw_context *context, lw_rational_vector *fractions, size_t count,
                                lw_error *err);
void lw_rational_vector_clear(lw_rational_vector *fractions);

typedef struct {
    const lw_weighted_plan *instance;
    /* What the states that are solved already are worth: their lower bounds in `rounded`, or if
     * that is NULL, what `value_of` says. */
    const lw_bounds *rounded;
    mpq_srcptr (*value_of)(const void *owner, uint32_t state);
    const void *owner;
    int64_t effort;  /* what is left, in the units of lw_sweep_cost */
    bool irrational; /* some weight or reward that was read is */
} lw_rationals;

static inline size_t lw_rational_limb_bytes(mpq_srcptr value)
{
    return (mpz_size(mpq_numref(value)) + mpz_size(mpq_denref(value))) * sizeof(mp_limb_t);
}

/* Takes the cost of one operation that gave `result` from the effort. */
void lw_rationals_charge(lw_rationals *rationals, mpq_srcptr result);

/* sum += a * b, with `scratch` for the product. */
void lw_rationals_add_product(lw_rationals *rationals, mpq_ptr sum, mpq_srcptr a, mpq_srcptr b,
                              mpq_ptr scratch);

/* Where the numbers of one equation go; equations.h names them. */
typedef struct {
    mpq_ptr reward, duration;
    mpq_t *probabilities; /* one for each entry that the equations keep */
} lw_rational_row;

/* The equation for a choice of `state`, which is in `system` or, if that is NULL, a single state.
 * Returns false if the choice never leaves. */
bool lw_rationals_load_row(lw_rationals *rationals, const lw_equations *eq, uint32_t state,
                           uint32_t choice, lw_rational_row row);

/* Policy iteration from the system's `policy`, which must leave an SCC. It ends with a best
 * policy, and each vertex's value in `x`. Given `rounded` and a system that is out of range, that
 * may be too low by 2^-127 of it. */
lw_attempt lw_rationals_solve(lw_rationals *rationals, lw_equations *eq, lw_rational_vector *x,
                              lw_error *err);

/* Formula progression: what remains of a formula after a state has been seen (Bacchus and Kabanza
 * 2000).
 *
 * A remainder is a disjunction of conjunctions of obligations, each of which is a subformula that
 * must hold from the next state on, with the steps that it has aged. Nothing in it implies anything
 * else in it, and it is sorted, so equal remainders have equal bytes. */
#pragma once

#include "checker/ltl/formula.h"

/* The whole formula, before any state. */
GBytes *lw_remainder_new(const lw_ltl_formula *formula);

/* These two take what they do from `*effort`, and return NULL if that runs out. */

/* A `waived` until is taken as false, and a waived release as true. */
GBytes *lw_remainder_progress(const lw_ltl_formula *formula, lw_ltl_operators waived,
                              GBytes *before, uint32_t state, int64_t *effort);

/* `before` (NULL for true), and F b for each a U b among `operators`, and G b for each a R b. */
GBytes *lw_remainder_with(const lw_ltl_formula *formula, GBytes *before, lw_ltl_operators operators,
                          int64_t *effort);

bool lw_remainder_is_true(GBytes *remainder);
bool lw_remainder_is_false(GBytes *remainder);

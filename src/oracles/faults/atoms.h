/* What a formula's atoms say of a state. Once the individuals are known, an atom is a Boolean
 * combination of linear inequalities in the counts. Those are exact: 0.1*30 is 3. */
#pragma once

#include "leeway/oracle.h"
#include "oracles/faults/formula.h"
#include "oracles/swarms/counters.h"

/* For one thread, while the table of local states does not grow. */
typedef struct {
    const lw_actlk *formula;
    const lw_locals *locals;
    const lw_constants *constants;
    int32_t *variables;
    uint8_t *counted; /* an lw_verdict per local state and count, once asked for */
} lw_atoms;

/* Release with lw_atoms_clear, even on failure. */
bool lw_atoms_init(lw_atoms *atoms, const lw_actlk *formula, const lw_locals *locals,
                   const lw_constants *constants, lw_error *err);
void lw_atoms_clear(lw_atoms *atoms);

/* Whether an agent in a local state is in a count. */
bool lw_atoms_counts(lw_atoms *atoms, uint32_t count, uint32_t local, bool *counted, lw_error *err);

/* A Boolean algebra in which to evaluate an atom: SMT terms, or three-valued logic. Its values are
 * opaque, and NULL is a failure. */
typedef struct {
    void *self;
    const void *truth, *falsity;
    const void *(*negate)(void *self, const void *value);
    const void *(*conjoin)(void *self, const void *left, const void *right);
    /* That a sum is at least 0. It has a factor for each of the atom's counts, and then a constant;
     * all are integers. */
    const void *(*inequality)(void *self, const lw_atom *atom, const lw_number *terms);
} lw_algebra;

/* Returns NULL on failure. It fills `err` unless the algebra has failed. */
const void *lw_atom_interpret(lw_atoms *atoms, const lw_atom *atom, const uint32_t *individuals,
                              const lw_algebra *algebra, lw_error *err);

/* What a state says of an atom's counts: the least value of each, and how they may grow. */
static inline uint32_t lw_atom_tally_count(const lw_atom *atom)
{
    return atom->count_count ? atom->count_count + 1 : 0;
}

bool lw_atom_tally(lw_atoms *atoms, const lw_atom *atom, const lw_counter_state *unpacked,
                   uint32_t many, uint32_t *tallies, lw_error *err);

/* Evaluates the atom in three-valued logic: a comparison is undecided if more agents may flip it.
 */
bool lw_atom_decide(lw_atoms *atoms, const lw_atom *atom, const uint32_t *individuals,
                    const uint32_t *tallies, lw_verdict *verdict, lw_error *err);

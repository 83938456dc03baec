/* CTL model checking by labelling (Clarke, Emerson and Sistla, 1986), on the states where each
 * subformula FAILS. With a and b for the sets in which the operands fail:
 *
 *   A [ a R b ]  fails in  E [ a U b ]
 *   A [ a U b ]  fails in  E [ b U ((a & b) | a fair SCC inside b) ]
 *   K(i, b)      fails where i has a local state that it also has somewhere in b
 *
 * E needs no fairness, since every finite path has a fair continuation. In an instance all that is
 * exact. In an abstraction a subformula fails wherever it may fail in a concrete state that
 * matches. */
#pragma once

#include "oracles/faults/system.h"

typedef struct {
    const lw_system *system;
    lw_set **fails;     /* by node of the system's formula; only kept states are in them */
    lw_set **fair_sccs; /* for `a U b`, the SCCs without b in which a fair path can stay */
} lw_labelling;

/* `system` must outlive the result. Returns NULL and fills `err` on failure. */
lw_labelling *lw_labelling_new(const lw_system *system, const lw_constants *constants,
                               lw_error *err);
/* Accepts NULL. */
void lw_labelling_free(lw_labelling *labelling);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_labelling, lw_labelling_free)

/* The first initial state in which the formula fails, or LW_NONE. */
uint32_t lw_labelling_failing_start(const lw_labelling *labelling);

/* Where each part of a claim fails in a system. In an instance that is exact. In an abstraction a
 * part fails wherever it may fail in a concrete state that matches. */
#ifndef LW_ORACLES_FAULTS_LABELLING_H
#define LW_ORACLES_FAULTS_LABELLING_H

#include "oracles/faults/system.h"

typedef struct {
    const lw_system *system;
    lw_set **fails; /* by node of the system's claim; only kept states are in them */
    lw_set **traps; /* for `a U b`, the components without b in which a fair path can stay */
} lw_labelling;

/* `system` must outlive the result. Returns NULL and fills `err` on failure. */
lw_labelling *lw_labelling_new(const lw_system *system, const lw_constants *constants,
                               lw_error *err);
/* Accepts NULL. */
void lw_labelling_free(lw_labelling *labelling);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_labelling, lw_labelling_free)

/* The first initial state in which the claim fails, or LW_NONE. */
uint32_t lw_labelling_failing_start(const lw_labelling *labelling);

#endif

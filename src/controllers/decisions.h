/* One deterministic controller for several models that differ only in constants. It goes by what
 * it can see in each of them: the variables, the actions on offer, and its own memory. It starts
 * without any decision, and gains those that the runs of each model need. */
#pragma once

#include "controllers/synthesis.h"

/* All zero is a controller without decisions. */
typedef struct {
    size_t count;
    struct lw_decision *items;
    uint64_t observer; /* a digest of how the memory is updated */
} lw_decisions;

void lw_decisions_clear(lw_decisions *decisions);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_decisions, lw_decisions_clear)

/* Synthesises an optimal controller among those that agree with `decisions`, which is NULL for
 * none. It is LW_UNSUPPORTED if they do not fit this model. The rest is as for lw_synthesis_init.
 */
bool lw_synthesise(lw_synthesis *synthesis, const lw_question *question, const lw_set *starts,
                   const lw_decisions *decisions, uint32_t limit, lw_error *err);

/* Adds the choices of the synthesis's policy, wherever its runs meet a new situation. It must have
 * been solved under these decisions. */
bool lw_decisions_extend(lw_decisions *decisions, const lw_synthesis *synthesis, lw_error *err);

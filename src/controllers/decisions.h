/* One deterministic controller for several models that differ only in constants. It goes by what
 * it can see in each of them: the variables, the actions on offer, and its own memory. It starts
 * without any decision, and gains those that the runs of each model need. */
#ifndef LW_CONTROLLERS_DECISIONS_H
#define LW_CONTROLLERS_DECISIONS_H

#include "controllers/synthesis.h"

/* All zero is a controller without decisions. */
typedef struct lw_decisions {
    size_t count;
    struct lw_decision *items;
    uint64_t observer; /* a digest of how the memory is updated */
} lw_decisions;

void lw_decisions_clear(lw_decisions *decisions);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_decisions, lw_decisions_clear)

/* The control's allowed choices, without those that the controller has decided against. Release
 * with lw_free. It is LW_UNSUPPORTED if the controller does not fit this model. */
lw_set *lw_decisions_allow(const lw_decisions *decisions, const lw_synthesis *control,
                           lw_error *err);

/* Adds the choices of the control's strategy, wherever its runs meet a new situation. The control
 * must have been solved under these decisions. */
bool lw_decisions_extend(lw_decisions *decisions, const lw_synthesis *control, lw_error *err);

#endif

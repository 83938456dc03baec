/* The initial states of a model. */
#pragma once

#include "space/layout.h"

/* Returns `*count` packed states, at least one, or NULL on failure. Release with lw_free. */
uint64_t *lw_initial_states(lw_context *context, const lw_layout *layout,
                            const lw_constants *constants, size_t *count, lw_error *err);

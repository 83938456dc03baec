/* Breadth-first exploration on all cores, for any source of successors. */
#pragma once

#include "space/bytecode/instruction.h"
#include "space/explore/rows.h"
#include "space/layout.h"

/* The narrow interface between a language and the search (after LTSmin's PINS). Each thread opens
 * a worker of its own; workers run at the same time. */
typedef struct {
    void *self;
    /* Weights go into `weights`. Returns NULL and fills `err` on failure. */
    void *(*open)(void *self, lw_weights *weights, lw_error *err);
    /* Appends the rows of up to LW_LANES packed states. It may be called again after a failure. */
    bool (*expand)(void *worker, const uint64_t *states, uint32_t count, lw_rows *rows,
                   lw_error *err);
    void (*close)(void *worker);
    /* NULL, or called with the rows so far and the states that are expanded next, while no worker
     * runs. It sees each state once, in order of their numbers. */
    bool (*prepare)(void *self, const lw_mdp *built, const uint64_t *states, uint32_t count,
                    lw_error *err);
    /* Unless it is 0, states that lie this many steps deep are left as deadlocks. */
    uint32_t horizon;
    bool in_range; /* states have only the fields of the layout, each within its range */
    bool serial;   /* open one worker only, which then gets the states in order */
} lw_generator;

/* Builds what is reachable from `initial_count` packed states. The layout's model gives the kind of
 * space, and the variables and actions that expressions and rewards can see. The space takes over
 * `layout`, even on failure. */
lw_space *lw_space_explore(lw_context *context, lw_layout *layout, const lw_generator *generator,
                           const uint64_t *initial, size_t initial_count, lw_error *err);

/* A probabilistic swarm as a source of successors for space/explore/explore.h. */
#pragma once

#include <stdatomic.h>

#include "oracles/swarms/counters.h"
#include "space/explore/explore.h"

/* What the workers of one exploration share. */
typedef struct {
    lw_locals *locals;
    lw_packing packing;
    uint32_t many;   /* 1 in the abstract model, and otherwise LW_EXACT_COUNTS */
    bool grow_only;  /* leave out the choices that empty a saturated count */
    uint64_t budget; /* for lw_swarm_work */
    uint32_t mapped_count;
    uint32_t *weights; /* the space's index for each of the table's; release with lw_free */
    atomic_bool locals_overflow; /* why the exploration failed: too many local states to pack */
    atomic_bool slots_overflow;  /* or too many occupied ones */
    atomic_bool random_global;   /* a global step had several results for an agent of the crowd */
} lw_swarm_source;

lw_generator lw_swarm_generator(lw_swarm_source *source);

/* A measure of the time that went into `built`, in transitions. It ignores the threads. */
uint64_t lw_swarm_work(const lw_locals *locals, const lw_mdp *built);

/* Fails as unsupported if that is past the budget. */
bool lw_swarm_within_budget(const lw_swarm_source *source, const lw_mdp *built, lw_error *err);

/* Sets `slots_overflow`. Returns false. */
bool lw_swarm_lacks_slots(lw_swarm_source *source, lw_error *err);

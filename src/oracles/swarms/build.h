/* The states of a probabilistic swarm: counted for given sizes, or abstract for many sizes. */
#pragma once

#include "oracles/swarms/sizes.h"
#include "oracles/swarms/view.h"

/* The abstract model has a crowd of every type, so it leaves out the sizes in which some type has
 * only its tracked agents. Those can be added, as further initial states. */
typedef enum {
    LW_COVER_LARGE,
    LW_COVER_ALL,
    LW_COVER_ALL_BUT_EXACT, /* without the one size that has no crowd at all */
} lw_cover;

/* All zero is the whole abstract model. */
typedef struct {
    const uint32_t *counts; /* the agents of each type, or NULL for the abstract model */
    lw_cover cover;
    bool grow_only;       /* see lw_monotone_in_agents */
    uint32_t horizon;     /* see lw_horizon */
    uint64_t budget;      /* 0, or the `work` past which to fail as unsupported */
    bool measure_product; /* find the size of the plain product */
} lw_population;

/* The size of a model in which every agent is tracked. Each number saturates at UINT64_MAX. */
typedef struct {
    uint64_t states, choices, transitions, deadlocks;
} lw_product_size;

typedef struct {
    uint64_t work;      /* in transitions, or what takes as long */
    bool random_global; /* a global step had several results for an agent of the crowd */
    lw_product_size product;
} lw_swarm_build_stats;

/* Expressions can be evaluated on the result if the view has all that they mention. The view and
 * its model must outlive it. Returns NULL and fills `err` on failure. Safe from any thread. */
lw_space *lw_swarm_build(const lw_swarm_view *view, const lw_population *population,
                         lw_swarm_build_stats *stats, lw_error *err);

/* The same with the counts that `sizes` has at `constants`, if it has any. */
lw_space *lw_swarm_build_for(const lw_swarm_view *view, const lw_sizes *sizes,
                             const lw_constants *constants, lw_population population,
                             lw_swarm_build_stats *stats, lw_error *err);

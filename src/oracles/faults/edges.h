/* The transitions from one counted state, with who takes part in each. They always come in the same
 * order, so a graph need only store their targets. */
#pragma once

#include "oracles/faults/effort.h"
#include "oracles/swarms/steps.h"

/* One thread's list. */
typedef struct {
    const lw_packing *packing;
    uint32_t many;
    lw_effort *effort;         /* may be NULL */
    lw_counter_state unpacked; /* of the source */
    lw_steps steps;
    uint32_t count;
    uint32_t *step_of; /* each edge */
    /* An edge has `width` words: its target, and unless counts are exact two more packed crowds,
     * with the local states that the crowd's agents leave, and those that they enter. */
    uint32_t width;
    uint64_t *keys;
    size_t capacity;
    uint32_t *parts;
} lw_edges;

/* Returns NULL and fills `err` on failure. */
lw_edges *lw_edges_new(const lw_packing *packing, uint32_t many, lw_error *err);
/* Accepts NULL. */
void lw_edges_free(lw_edges *edges);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_edges, lw_edges_free)

/* Lists the edges of `state`, which must be unpacked in `unpacked` and have only expanded local
 * states. A deadlock has none. */
bool lw_edges_list(lw_edges *edges, const uint64_t *state, lw_error *err);

typedef enum { LW_EDGE_TARGET, LW_EDGE_LEFT, LW_EDGE_ENTERED } lw_edge_part;

static inline uint64_t *lw_edge_key(const lw_edges *edges, size_t edge, lw_edge_part part)
{
    return edges->keys + edge * edges->width + (size_t)part * edges->packing->words;
}

static inline const lw_swarm_step *lw_edge_step(const lw_edges *edges, uint32_t edge)
{
    return &edges->steps.items[edges->step_of[edge]];
}

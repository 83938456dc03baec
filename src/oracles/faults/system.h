/* The graph of a swarm with faults: one instance with exact counts, or an abstraction of all. Each
 * edge is an entry, in the order of lw_edges_list; weights and actions mean nothing. An instance
 * has one choice per state. In an abstraction, whose edges may be forbidden one by one, each is a
 * choice with the number of its entry. */
#pragma once

#include "oracles/faults/edges.h"
#include "oracles/faults/state_equation.h"
#include "solvers/graph/graph.h"
#include "space/space.h"

/* All that it points to must outlive the system. */
typedef struct {
    lw_templates *templates; /* they are expanded as far as needed */
    const lw_actlk *formula; /* says who is tracked */
    lw_quota quota;
    const uint32_t *sizes; /* per role, at least the formula's `least`; NULL for an abstraction */
    uint32_t many;         /* LW_EXACT_COUNTS for an instance */
    lw_state_equation *equation; /* NULL, or it drops states from an abstraction */
    lw_effort *effort;           /* NULL, or a budget, which takes the build to one thread */
} lw_system_plan;

typedef struct {
    lw_system_plan plan;
    lw_context *context;
    lw_packing packing;
    lw_space *space;
    lw_graph *graph;
    uint32_t size;
    lw_set *kept; /* the other states are dropped, and only loop */
} lw_system;

/* An abstraction drops states that match no concrete one. An instance that exhausts its budget
 * succeeds, and drops the states that it has not expanded: what fails in that part fails in the
 * whole. Returns NULL and fills `err` on failure. */
lw_system *lw_system_build(lw_system_plan plan, lw_error *err);
/* Accepts NULL. */
void lw_system_free(lw_system *system);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_system, lw_system_free)

static inline const uint64_t *lw_system_state(const lw_system *system, size_t state)
{
    return system->space->states + state * system->packing.words;
}

/* The number of a state's first edge, which is where those of the state before end. */
static inline uint32_t lw_system_first_edge(const lw_system *system, size_t state)
{
    const lw_mdp *rows = &system->space->mdp;
    return rows->first_entry[rows->first_choice[state]];
}

static inline uint32_t lw_system_edge_count(const lw_system *system, size_t state)
{
    return lw_system_first_edge(system, state + 1) - lw_system_first_edge(system, state);
}

/* Unpacks a state and lists its edges. A deadlock lists none, though the graph has its loop. */
bool lw_system_edges(const lw_system *system, uint32_t state, lw_edges *edges, lw_error *err);

/* Work chunks of the breadth-first search. The states that are known but not expanded are cut into
 * chunks, and each goes through four steps:
 *
 *   expand    compute the successors of its states             in parallel
 *   look up   find the successors that have a number already   in parallel
 *   commit    number the others, and take a place in the rows  in the order of the chunks
 *   copy      write its rows there                             in parallel
 *
 * So states get the numbers that one thread would give them. */
#pragma once

#include "space/explore/explore.h"
#include "space/explore/store.h"

/* A thread may get this many chunks ahead of one that is held up. */
enum { LW_CHUNKS_PER_THREAD = 4 };

typedef struct {
    uint32_t sequence; /* within a round */
    uint32_t first_state, state_count;
    uint32_t first_choice, first_entry; /* once it is committed */
    uint32_t first_new, new_count;      /* the states that it added */
    bool ok, small_weights, needs_prefault;
    lw_rows *rows;
    uint32_t *numbers, *missing;
    uint32_t missing_count;
    lw_error err;
} lw_chunk;

/* What one thread owns. */
typedef struct {
    _Alignas(64) void *worker;
    uint32_t committed, expanded; /* count round the ring of chunks */
    double fanout;                /* the entries per state of its last chunk, or 0 */
    lw_chunk chunks[LW_CHUNKS_PER_THREAD];
} lw_explore_thread;

typedef struct {
    lw_space *space;
    const lw_generator *generator;
    uint16_t *kept_actions;
    uint32_t thread_count;
    lw_explore_thread *threads;
    uint32_t depth;        /* with a horizon, of the next state */
    size_t prefault_bytes; /* how far ahead of their use pages are faulted in */
    _Alignas(64) lw_store store;
} lw_explorer;

/* How many of the `waiting` states make a good chunk. */
uint32_t lw_chunk_size(const lw_explore_thread *thread, uint32_t waiting);

/* These may run for many chunks at once, and leave a failure in the chunk. Expanding returns
 * whether another block of states is left. */
void lw_chunk_open(const lw_explorer *explorer, lw_explore_thread *thread, lw_chunk *chunk);
bool lw_chunk_expand_block(const lw_explorer *explorer, lw_explore_thread *thread, lw_chunk *chunk);
void lw_chunk_look_up(const lw_explorer *explorer, lw_chunk *chunk);

/* Commits the next chunk, which was looked up, unless it failed or something would have to move.
 * Other threads may expand, look up and copy meanwhile. Its rows must then be copied. */
bool lw_chunk_try_commit(lw_explorer *explorer, lw_chunk *chunk);
void lw_chunk_copy(lw_explorer *explorer, lw_chunk *chunk);

/* For a chunk that was copied, and `needs_prefault`. It takes as long as several chunks. */
void lw_chunk_prefault(lw_explorer *explorer, lw_chunk *chunk);

/* Commits the next chunk, which was expanded, and copies it, while no other thread runs. */
bool lw_chunk_commit(lw_explorer *explorer, lw_chunk *chunk, lw_error *err);

void lw_explore_thread_clear(const lw_explorer *explorer, lw_explore_thread *thread);

/* One round of the search on all threads. It goes no further than the state `end`. */
bool lw_explore_in_parallel(lw_explorer *explorer, uint32_t end, lw_error *err);

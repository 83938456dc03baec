/* What the files of the exploration share. The states that are known but not expanded are cut into
 * parcels. Threads expand a parcel each and look its successors up; only adding the new ones is
 * done in the parcels' order. So states get the numbers that one thread would give them. */
#ifndef LW_SPACE_EXPLORE_CHUNK_H
#define LW_SPACE_EXPLORE_CHUNK_H

#include "space/explore/explore.h"
#include "space/explore/store.h"

/* A thread may get this many parcels ahead of one that is held up. */
enum { LW_CHUNKS_PER_THREAD = 4 };

typedef struct {
    uint32_t turn; /* within a wave */
    uint32_t first_state, state_count;
    uint32_t first_choice, first_entry; /* once it is admitted */
    uint32_t first_new, new_count;      /* the states that it added */
    bool ok, small_weights, owes_pages;
    lw_rows *rows;
    uint32_t *numbers, *missing;
    uint32_t missing_count;
    lw_error err;
} lw_chunk;

/* What one thread owns. */
typedef struct {
    _Alignas(64) void *worker;
    uint32_t handed_in, expanded; /* count round the ring of parcels */
    double fanout;                /* the entries per state of its last parcel, or 0 */
    lw_chunk parcels[LW_CHUNKS_PER_THREAD];
} lw_explore_thread;

typedef struct {
    lw_space *space;
    const lw_generator *generator;
    uint16_t *kept_actions;
    uint32_t thread_count;
    lw_explore_thread *desks;
    uint32_t depth; /* with a horizon, of the next state */
    size_t lead;    /* how many bytes ahead of their use the pages of the space are asked for */
    _Alignas(64) lw_store store;
} lw_explorer;

/* How many of the `waiting` states make a good parcel. */
uint32_t lw_chunk_size(const lw_explore_thread *desk, uint32_t waiting);

/* These may run for many parcels at once, and leave a failure in the parcel. Expanding returns
 * whether another block of states is left. */
void lw_chunk_open(const lw_explorer *search, lw_explore_thread *desk, lw_chunk *part);
bool lw_chunk_expand_block(const lw_explorer *search, lw_explore_thread *desk, lw_chunk *part);
void lw_chunk_look_up(const lw_explorer *search, lw_chunk *part);

/* Takes in the next parcel, which was looked up, unless it failed or something would have to move.
 * Other threads may expand, look up and copy meanwhile. Its rows must then be copied. */
bool lw_chunk_try_commit(lw_explorer *search, lw_chunk *part);
void lw_chunk_copy(lw_explorer *search, lw_chunk *part);

/* For a parcel that was copied, and `owes_pages`. It takes as long as several parcels. */
void lw_chunk_prefault(lw_explorer *search, lw_chunk *part);

/* Takes in the next parcel, which was expanded, and copies it, while no other thread runs. */
bool lw_chunk_commit(lw_explorer *search, lw_chunk *part, lw_error *err);

void lw_explore_thread_clear(const lw_explorer *search, lw_explore_thread *desk);

/* Goes on with the search on all threads for a while, and no further than the state `end`. */
bool lw_explore_in_parallel(lw_explorer *search, uint32_t end, lw_error *err);

#endif

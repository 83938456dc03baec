/* What the files of the exploration share. The states that are known but not expanded are cut into
 * parcels. Threads expand a parcel each and look its successors up; only adding the new ones is
 * done in the parcels' order. So states get the numbers that one thread would give them. */
#ifndef LW_SPACE_PARCEL_H
#define LW_SPACE_PARCEL_H

#include "space/explore.h"
#include "space/store.h"

/* A thread may get this many parcels ahead of one that is held up. */
enum { LW_PARCELS_PER_THREAD = 4 };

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
} lw_parcel;

/* What one thread owns. */
typedef struct {
    _Alignas(64) void *worker;
    uint32_t handed_in, expanded; /* count round the ring of parcels */
    double fanout;                /* the entries per state of its last parcel, or 0 */
    lw_parcel parcels[LW_PARCELS_PER_THREAD];
} lw_desk;

typedef struct {
    lw_space *space;
    const lw_generator *generator;
    uint16_t *kept_actions;
    uint32_t thread_count;
    lw_desk *desks;
    uint32_t depth; /* with a horizon, of the next state */
    size_t lead;    /* how many bytes ahead of their use the pages of the space are asked for */
    _Alignas(64) lw_store store;
} lw_explorer;

/* How many of the `waiting` states make a good parcel. */
uint32_t lw_parcel_size(const lw_desk *desk, uint32_t waiting);

/* These may run for many parcels at once, and leave a failure in the parcel. Expanding returns
 * whether another block of states is left. */
void lw_parcel_open(const lw_explorer *search, lw_desk *desk, lw_parcel *part);
bool lw_parcel_expand_block(const lw_explorer *search, lw_desk *desk, lw_parcel *part);
void lw_parcel_look_up(const lw_explorer *search, lw_parcel *part);

/* Takes in the next parcel, which was looked up, unless it failed or something would have to move.
 * Other threads may expand, look up and copy meanwhile. Its rows must then be copied. */
bool lw_parcel_admit(lw_explorer *search, lw_parcel *part);
void lw_parcel_copy(lw_explorer *search, lw_parcel *part);

/* For a parcel that was copied, and `owes_pages`. It takes as long as several parcels. */
void lw_parcel_page_ahead(lw_explorer *search, lw_parcel *part);

/* Takes in the next parcel, which was expanded, and copies it, while no other thread runs. */
bool lw_parcel_settle(lw_explorer *search, lw_parcel *part, lw_error *err);

void lw_desk_clear(const lw_explorer *search, lw_desk *desk);

/* Goes on with the search on all threads for a while, and no further than the state `end`. */
bool lw_wave_run(lw_explorer *search, uint32_t end, lw_error *err);

#endif

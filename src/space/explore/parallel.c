/* Threads claim parcels in the order of their states. Each admits its own when their turn comes,
 * since another core would have to fetch all that they touch, and expands further ones until then.
 * So no thread waits for a level to end, nor for another thread until it is several parcels ahead.
 */
#include <glib.h>
#include <omp.h>
#include <stdatomic.h>

#include "space/explore/chunk.h"

enum {
    WAVE_PARCELS = 1 << 7,     /* per thread, between checks for cancellation */
    LONGEST_SPIN = 30,         /* microseconds without work, before a thread offers its core */
    LONGEST_WAIT = 2000,       /* and before it ends the wave, so that it can sleep */
    LEAD_PER_THREAD = 1 << 19, /* bytes; enough to work on while the system clears a page */
};

/* A parcel's place in the order. */
typedef struct {
    _Alignas(8) uint32_t turn;
    uint32_t first_state;
} ticket;

typedef struct {
    lw_explorer *search;
    uint32_t end, turn_count;
    _Alignas(64) _Atomic ticket next;
    _Atomic ticket due;     /* to be admitted */
    _Atomic uint32_t known; /* states */
    atomic_bool closing;
} wave;

static ticket read_ticket(const _Atomic ticket *shared)
{
    return *shared;
}

static lw_chunk *oldest_parcel(lw_explore_thread *desk)
{
    return desk->handed_in < desk->expanded ? &desk->parcels[desk->handed_in % LW_CHUNKS_PER_THREAD]
                                            : NULL;
}

static void admit_due(wave *all, lw_explore_thread *desk)
{
    lw_explorer *search = all->search;
    for (lw_chunk *part;
         (part = oldest_parcel(desk)) && part->turn == read_ticket(&all->due).turn;) {
        if (!lw_chunk_try_commit(search, part)) {
            all->closing = true;
            return;
        }
        all->known = search->store.count;
        all->due = (ticket){part->turn + 1, search->space->mdp.state_count};
        lw_chunk_copy(search, part);
        desk->handed_in++;
    }
}

/* Takes a fair share of the states that are waiting. */
static bool claim_states(wave *all, const lw_explore_thread *desk, lw_chunk *part)
{
    uint32_t admitted = read_ticket(&all->due).first_state;
    ticket next = all->next;
    uint32_t known = MIN(atomic_load(&all->known), all->end);
    if (next.turn == all->turn_count || admitted == known) {
        if (next.first_state == admitted)
            all->closing = true;
        return false;
    }
    uint32_t share = (known - admitted) / all->search->thread_count + 1;
    uint32_t count = lw_chunk_size(desk, MIN(known - next.first_state, share));
    if (count == 0 || !atomic_compare_exchange_strong(
                          &all->next, &next, ((ticket){next.turn + 1, next.first_state + count})))
        return false;
    part->turn = next.turn;
    part->first_state = next.first_state;
    part->state_count = count;
    return true;
}

/* Waits for pages only with nothing left to hand in, so that it holds up no other thread. Returns
 * whether none are owed. */
static bool fetch_pages(wave *all, lw_explore_thread *desk)
{
    for (lw_chunk *part = desk->parcels; part < desk->parcels + LW_CHUNKS_PER_THREAD; part++) {
        if (part->owes_pages && oldest_parcel(desk))
            return false;
        if (part->owes_pages)
            lw_chunk_prefault(all->search, part);
    }
    return true;
}

/* Returns false if there was nothing to claim, or no room for it. */
static bool expand_next(wave *all, lw_explore_thread *desk)
{
    /* The same parcel as far as possible, since it is in the cache. */
    if (desk->handed_in == desk->expanded)
        desk->handed_in = desk->expanded = 0;
    lw_chunk *part = &desk->parcels[desk->expanded % LW_CHUNKS_PER_THREAD];
    if (desk->expanded - desk->handed_in == LW_CHUNKS_PER_THREAD || !claim_states(all, desk, part))
        return false;
    lw_chunk_open(all->search, desk, part);
    while (lw_chunk_expand_block(all->search, desk, part))
        admit_due(all, desk);
    lw_chunk_look_up(all->search, part);
    desk->expanded++;
    return true;
}

/* The thread that holds up the others may need this one's core. */
static void wait_a_moment(wave *all, int64_t *since)
{
    int64_t now = g_get_monotonic_time();
    if (!*since)
        *since = now;
    else if (now - *since > LONGEST_WAIT)
        all->closing = true;
    else if (now - *since > LONGEST_SPIN)
        g_thread_yield();
}

static void take_part(wave *all, lw_explore_thread *desk)
{
    int64_t idle_since = 0;
    while (!all->closing) {
        if (fetch_pages(all, desk) && expand_next(all, desk))
            idle_since = 0;
        else
            wait_a_moment(all, &idle_since);
        admit_due(all, desk);
    }
}

/* Takes in what the threads have left. */
static bool settle_rest(wave *all, lw_error *err)
{
    lw_explorer *search = all->search;
    uint32_t turn = read_ticket(&all->due).turn;
    for (uint32_t i = 0; turn < read_ticket(&all->next).turn; i = (i + 1) % search->thread_count) {
        lw_chunk *part = oldest_parcel(&search->desks[i]);
        if (!part || part->turn != turn)
            continue;
        if (!lw_chunk_commit(search, part, err))
            return false;
        search->desks[i].handed_in++;
        turn++;
    }
    return true;
}

bool lw_explore_in_parallel(lw_explorer *search, uint32_t end, lw_error *err)
{
    size_t spare = lw_memory_left(search->space->context) / 512;
    search->lead = MIN((size_t)search->thread_count * LEAD_PER_THREAD, spare);
    ticket first = {0, search->space->mdp.state_count};
    wave all = {.search = search,
                .end = end,
                .turn_count = search->thread_count * WAVE_PARCELS,
                .next = first,
                .due = first,
                .known = search->store.count};
#pragma omp parallel num_threads(search->thread_count)
    take_part(&all, &search->desks[omp_get_thread_num()]);
    return settle_rest(&all, err);
}

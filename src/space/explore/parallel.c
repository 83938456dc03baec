/* One parallel round of the breadth-first search. Threads claim chunks in the order of their
 * states. Each commits its own when they are due, since another core would have to fetch all that
 * they touch, and expands further ones until then. So no thread waits for a level to end, nor for
 * another thread until it is several chunks ahead. */
#include <glib.h>
#include <omp.h>
#include <stdatomic.h>

#include "space/explore/chunk.h"

enum {
    ROUND_CHUNKS = 1 << 7,         /* per thread, between checks for cancellation */
    LONGEST_SPIN = 30,             /* microseconds without work, before a thread offers its core */
    LONGEST_WAIT = 2000,           /* and before it ends the round, so that it can sleep */
    PREFAULT_PER_THREAD = 1 << 19, /* bytes; enough to work on while the system clears a page */
};

/* A chunk's place in the order. */
typedef struct {
    _Alignas(8) uint32_t sequence;
    uint32_t first_state;
} position;

typedef struct {
    lw_explorer *explorer;
    uint32_t end, chunk_limit;
    _Alignas(64) _Atomic position next;
    _Atomic position due;   /* to be committed */
    _Atomic uint32_t known; /* states */
    atomic_bool closing;
} round_state;

static position load_position(const _Atomic position *shared)
{
    return *shared;
}

static lw_chunk *oldest_chunk(lw_explore_thread *thread)
{
    return thread->committed < thread->expanded
               ? &thread->chunks[thread->committed % LW_CHUNKS_PER_THREAD]
               : NULL;
}

static void commit_due(round_state *all, lw_explore_thread *thread)
{
    lw_explorer *explorer = all->explorer;
    for (lw_chunk *chunk;
         (chunk = oldest_chunk(thread)) && chunk->sequence == load_position(&all->due).sequence;) {
        if (!lw_chunk_try_commit(explorer, chunk)) {
            all->closing = true;
            return;
        }
        all->known = explorer->store.count;
        all->due = (position){chunk->sequence + 1, explorer->space->mdp.state_count};
        lw_chunk_copy(explorer, chunk);
        thread->committed++;
    }
}

/* Takes a fair share of the states that are waiting. */
static bool claim_states(round_state *all, const lw_explore_thread *thread, lw_chunk *chunk)
{
    uint32_t committed = load_position(&all->due).first_state;
    position next = all->next;
    uint32_t known = MIN(atomic_load(&all->known), all->end);
    if (next.sequence == all->chunk_limit || committed == known) {
        if (next.first_state == committed)
            all->closing = true;
        return false;
    }
    uint32_t share = (known - committed) / all->explorer->thread_count + 1;
    uint32_t count = lw_chunk_size(thread, MIN(known - next.first_state, share));
    if (count == 0 ||
        !atomic_compare_exchange_strong(&all->next, &next,
                                        ((position){next.sequence + 1, next.first_state + count})))
        return false;
    chunk->sequence = next.sequence;
    chunk->first_state = next.first_state;
    chunk->state_count = count;
    return true;
}

/* Waits for pages only with nothing left to commit, so that it holds up no other thread. Returns
 * whether all are faulted in. */
static bool prefault_pages(round_state *all, lw_explore_thread *thread)
{
    for (lw_chunk *chunk = thread->chunks; chunk < thread->chunks + LW_CHUNKS_PER_THREAD; chunk++) {
        if (chunk->needs_prefault && oldest_chunk(thread))
            return false;
        if (chunk->needs_prefault)
            lw_chunk_prefault(all->explorer, chunk);
    }
    return true;
}

/* Returns false if there was nothing to claim, or no room for it. */
static bool expand_next(round_state *all, lw_explore_thread *thread)
{
    /* The same chunk as far as possible, since it is in the cache. */
    if (thread->committed == thread->expanded)
        thread->committed = thread->expanded = 0;
    lw_chunk *chunk = &thread->chunks[thread->expanded % LW_CHUNKS_PER_THREAD];
    if (thread->expanded - thread->committed == LW_CHUNKS_PER_THREAD ||
        !claim_states(all, thread, chunk))
        return false;
    lw_chunk_open(all->explorer, thread, chunk);
    while (lw_chunk_expand_block(all->explorer, thread, chunk))
        commit_due(all, thread);
    lw_chunk_look_up(all->explorer, chunk);
    thread->expanded++;
    return true;
}

/* The thread that holds up the others may need this one's core. */
static void wait_a_moment(round_state *all, int64_t *since)
{
    int64_t now = g_get_monotonic_time();
    if (!*since)
        *since = now;
    else if (now - *since > LONGEST_WAIT)
        all->closing = true;
    else if (now - *since > LONGEST_SPIN)
        g_thread_yield();
}

static void run_thread(round_state *all, lw_explore_thread *thread)
{
    int64_t idle_since = 0;
    while (!all->closing) {
        if (prefault_pages(all, thread) && expand_next(all, thread))
            idle_since = 0;
        else
            wait_a_moment(all, &idle_since);
        commit_due(all, thread);
    }
}

/* Commits what the threads have left. */
static bool commit_rest(round_state *all, lw_error *err)
{
    lw_explorer *explorer = all->explorer;
    uint32_t sequence = load_position(&all->due).sequence;
    for (uint32_t i = 0; sequence < load_position(&all->next).sequence;
         i = (i + 1) % explorer->thread_count) {
        lw_chunk *chunk = oldest_chunk(&explorer->threads[i]);
        if (!chunk || chunk->sequence != sequence)
            continue;
        if (!lw_chunk_commit(explorer, chunk, err))
            return false;
        explorer->threads[i].committed++;
        sequence++;
    }
    return true;
}

bool lw_explore_in_parallel(lw_explorer *explorer, uint32_t end, lw_error *err)
{
    size_t spare = lw_memory_left(explorer->space->context) / 512;
    explorer->prefault_bytes = MIN((size_t)explorer->thread_count * PREFAULT_PER_THREAD, spare);
    position first = {0, explorer->space->mdp.state_count};
    round_state all = {.explorer = explorer,
                       .end = end,
                       .chunk_limit = explorer->thread_count * ROUND_CHUNKS,
                       .next = first,
                       .due = first,
                       .known = explorer->store.count};
#pragma omp parallel num_threads(explorer->thread_count)
    run_thread(&all, &explorer->threads[omp_get_thread_num()]);
    return commit_rest(&all, err);
}

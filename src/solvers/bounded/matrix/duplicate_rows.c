/* Each chunk of states deals its keys into buckets. Each bucket then finds the first state of every
 * key, in a table that fits the cache, and each chunk compares its states with those. */
#include "solvers/bounded/matrix/duplicate_rows.h"

#include <glib.h>

#include "base/intern.h"
#include "base/jobs.h"

enum { CHUNK = 1 << 14, STATES_PER_BUCKET = 1 << 14, MOST_BUCKETS = 256 };

typedef struct {
    uint32_t key; /* 0 for none; once looked up, the first state with that key */
    uint32_t state;
} slot;

typedef struct {
    const lw_subproblem *part;
    const lw_set *among;
    uint32_t *leader; /* of each state, its key, then a likely twin, then a true one */
    lw_set *followers;
    size_t chunks, buckets;
    slot *dealt;     /* the states of each chunk, by bucket */
    uint16_t *piles; /* for each chunk, where each bucket begins in it, and one more */
} finder;

/* Weights are left out: their indices depend on the threads' timing. */
static uint32_t key_of(const lw_mdp *mdp, uint32_t state)
{
    uint64_t key = 0;
    uint32_t end = lw_first_entry_of(mdp, state + 1);
    for (uint32_t e = lw_first_entry_of(mdp, state); e < end; e++)
        key = (key + mdp->target[e] + 1) * 0x9E3779B97F4A7C15U;
    return (uint32_t)(key >> 32) | 1;
}

static uint16_t *piles_of(const finder *twins, size_t chunk)
{
    return &twins->piles[chunk * (twins->buckets + 1)];
}

static size_t bucket_of(const finder *twins, uint32_t key)
{
    return key * twins->buckets >> 32;
}

static bool deal(void *user, size_t chunk, lw_error *err G_GNUC_UNUSED)
{
    const finder *twins = user;
    const lw_mdp *mdp = twins->part->model;
    size_t first = chunk * CHUNK, end = MIN(first + CHUNK, mdp->state_count);
    uint16_t next[MOST_BUCKETS] = {0}, *piles = piles_of(twins, chunk);
    for (size_t s = first; s < end; s++)
        if (lw_set_has(twins->among, s)) {
            twins->leader[s] = key_of(mdp, (uint32_t)s);
            next[bucket_of(twins, twins->leader[s])]++;
        }
    for (size_t bucket = 0; bucket < twins->buckets; bucket++) {
        piles[bucket + 1] = piles[bucket] + next[bucket];
        next[bucket] = piles[bucket];
    }
    for (size_t s = first; s < end; s++) {
        uint32_t key = twins->leader[s];
        if (key)
            twins->dealt[first + next[bucket_of(twins, key)]++] = (slot){key, (uint32_t)s};
        twins->leader[s] = (uint32_t)s;
    }
    return true;
}

/* A key is its own hash. Rows are compared later. */
static bool is_any(const void *key G_GNUC_UNUSED, uint32_t state G_GNUC_UNUSED)
{
    return true;
}

static bool look_up(void *user, size_t bucket, lw_error *err)
{
    const finder *twins = user;
    size_t count = 0;
    for (size_t chunk = 0; chunk < twins->chunks; chunk++)
        count += piles_of(twins, chunk)[bucket + 1] - piles_of(twins, chunk)[bucket];
    lw_intern_table firsts = {0};
    if (!lw_intern_reserve(twins->part->context, &firsts, count, err))
        return false;
    for (size_t chunk = 0; chunk < twins->chunks; chunk++) {
        const uint16_t *pile = &piles_of(twins, chunk)[bucket];
        slot *dealt = &twins->dealt[chunk * CHUNK];
        for (size_t i = pile[0]; i < pile[1]; i++) {
            uint32_t first = lw_intern_find(&firsts, dealt[i].key >> 1, is_any, NULL);
            if (first == LW_NOT_INTERNED) {
                first = dealt[i].state;
                lw_intern_add(&firsts, dealt[i].key >> 1, first);
            }
            dealt[i].key = first;
        }
    }
    lw_intern_clear(&firsts);
    return true;
}

static bool same_run(const uint32_t *array, uint32_t a, uint32_t b, uint32_t count)
{
    uint32_t difference = 0;
    for (uint32_t i = 0; array && i < count; i++)
        difference |= array[a + i] ^ array[b + i];
    return difference == 0;
}

static bool same_weights(const lw_mdp *mdp, uint32_t a, uint32_t b, uint32_t count)
{
    uint32_t difference = 0;
    for (uint32_t i = 0; i < count; i++)
        difference |= lw_entry_weight(mdp, a + i) ^ lw_entry_weight(mdp, b + i);
    return difference == 0;
}

/* A state without a choice gets a loop, which would not lead its twin to itself. */
static bool same_freedom(const lw_bounded_pass *phase, uint32_t cs, uint32_t ct, uint32_t choices)
{
    for (int l = 0; l < phase->lane_count; l++) {
        const lw_set *allowed = phase->lanes[l].allowed;
        bool any = !allowed;
        for (uint32_t i = 0; allowed && i < choices; i++) {
            if (lw_set_has(allowed, cs + i) != lw_set_has(allowed, ct + i))
                return false;
            any |= lw_set_has(allowed, cs + i);
        }
        if (!any)
            return false;
    }
    return true;
}

static bool are_twins(const finder *twins, uint32_t s, uint32_t t)
{
    const lw_mdp *mdp = twins->part->model;
    const lw_bounded_pass *phase = twins->part->phase;
    const lw_rewards *rewards = twins->part->rewards;
    uint32_t cs = mdp->first_choice[s], ct = mdp->first_choice[t];
    uint32_t choices = mdp->first_choice[s + 1] - cs;
    if (choices != mdp->first_choice[t + 1] - ct)
        return false;
    uint32_t es = mdp->first_entry[cs], et = mdp->first_entry[ct];
    for (uint32_t i = 1; i <= choices; i++)
        if (mdp->first_entry[cs + i] - es != mdp->first_entry[ct + i] - et)
            return false;
    uint32_t entries = mdp->first_entry[cs + choices] - es;
    if (phase->terminal &&
        (phase->terminal[s] != phase->terminal[t] || lw_pass_is_terminal_only(phase, s) ||
         lw_pass_is_terminal_only(phase, t)))
        return false;
    return same_run(mdp->target, es, et, entries) && same_weights(mdp, es, et, entries) &&
           (!twins->part->restricted || same_freedom(phase, cs, ct, choices)) &&
           (!rewards ||
            (same_run(rewards->state, s, t, 1) && same_run(rewards->choice, cs, ct, choices) &&
             same_run(rewards->entry, es, et, entries)));
}

static bool confirm(void *user, size_t chunk, lw_error *err G_GNUC_UNUSED)
{
    const finder *twins = user;
    const lw_mdp *mdp = twins->part->model;
    size_t first = chunk * CHUNK, end = MIN(first + CHUNK, mdp->state_count);
    for (size_t i = first; i < first + piles_of(twins, chunk)[twins->buckets]; i++)
        twins->leader[twins->dealt[i].state] = twins->dealt[i].key;
    for (size_t s = first; s < end; s++) {
        lw_rows_prefetch(mdp, twins->leader, s, end);
        if (twins->leader[s] == s)
            continue;
        if (are_twins(twins, (uint32_t)s, twins->leader[s]))
            lw_set_add(twins->followers, s);
        else
            twins->leader[s] = (uint32_t)s;
    }
    return true;
}

bool lw_find_duplicate_rows(const lw_subproblem *part, const lw_set *among, uint32_t *leader,
                            lw_set *followers, lw_error *err)
{
    lw_context *context = part->context;
    size_t states = part->model->state_count, chunks = (states + CHUNK - 1) / CHUNK;
    size_t buckets = MIN(states / STATES_PER_BUCKET + 1, MOST_BUCKETS);
    LW_AUTO slot *dealt = LW_NEW(context, slot, states, err);
    LW_AUTO uint16_t *piles = LW_NEW(context, uint16_t, (buckets + 1) * chunks, err);
    finder twins = {part, among, leader, followers, chunks, buckets, dealt, piles};
    return dealt && piles && lw_run_jobs(context, chunks, true, deal, &twins, err) &&
           lw_run_jobs(context, buckets, true, look_up, &twins, err) &&
           lw_run_jobs(context, chunks, true, confirm, &twins, err);
}

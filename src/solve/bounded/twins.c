/* Each stage goes through the states in order, which reads the rows as a few streams. */
#include "solve/bounded/twins.h"

enum { BATCH = 4096, FIRST_SLOTS = 256 };

typedef struct {
    uint32_t key; /* 0 for none */
    uint32_t state;
} slot;

typedef struct {
    const lw_phase *phase;
    const lw_rewards *rewards;
    const lw_mdp *mdp;
    slot *slots; /* the first state with each key, by linear probing */
    size_t slot_count, used;
    uint32_t *of; /* each state, its key (0 outside `among`), then a likely twin, then a true one */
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

static size_t home_of(const finder *twins, uint32_t key)
{
    return (uint64_t)key * (twins->slot_count / 2) >> 31;
}

static slot *find_slot(const finder *twins, uint32_t key)
{
    size_t at = home_of(twins, key);
    while (twins->slots[at].key && twins->slots[at].key != key)
        at = (at + 1) & (twins->slot_count - 1);
    return &twins->slots[at];
}

static bool grow(finder *twins, lw_error *err)
{
    size_t old_count = twins->slot_count;
    LW_AUTO slot *old = twins->slots;
    twins->slot_count = old ? 2 * old_count : FIRST_SLOTS;
    twins->slots =
        LW_NEW(lw_graph_context(twins->phase->query->graph), slot, twins->slot_count, err);
    for (size_t i = 0; twins->slots && i < old_count; i++)
        if (old[i].key)
            *find_slot(twins, old[i].key) = old[i];
    return twins->slots != NULL;
}

static bool look_up(finder *twins, lw_error *err)
{
    size_t states = twins->mdp->state_count;
    for (size_t s = 0; s < states; s++) {
        if (2 * twins->used >= twins->slot_count && !grow(twins, err))
            return false;
        if (s + 4 * LW_AHEAD < states)
            __builtin_prefetch(&twins->slots[home_of(twins, twins->of[s + 4 * LW_AHEAD])]);
        uint32_t key = twins->of[s];
        twins->of[s] = (uint32_t)s;
        if (!key)
            continue;
        slot *first = find_slot(twins, key);
        if (!first->key) {
            *first = (slot){key, (uint32_t)s};
            twins->used++;
        }
        twins->of[s] = first->state;
    }
    return true;
}

static bool same_run(const uint32_t *array, uint32_t a, uint32_t b, uint32_t count)
{
    uint32_t difference = 0;
    for (uint32_t i = 0; array && i < count; i++)
        difference |= array[a + i] ^ array[b + i];
    return difference == 0;
}

/* A state without a choice gets a loop, which would not lead its twin to itself. */
static bool same_freedom(const lw_phase *phase, uint32_t cs, uint32_t ct, uint32_t choices)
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
    const lw_mdp *mdp = twins->mdp;
    const lw_phase *phase = twins->phase;
    const lw_rewards *rewards = twins->rewards;
    uint32_t cs = mdp->first_choice[s], ct = mdp->first_choice[t];
    uint32_t choices = mdp->first_choice[s + 1] - cs;
    if (choices != mdp->first_choice[t + 1] - ct)
        return false;
    uint32_t es = mdp->first_entry[cs], et = mdp->first_entry[ct];
    for (uint32_t i = 1; i <= choices; i++)
        if (mdp->first_entry[cs + i] - es != mdp->first_entry[ct + i] - et)
            return false;
    uint32_t entries = mdp->first_entry[cs + choices] - es;
    if (phase->terminal && (phase->terminal[s] != phase->terminal[t] ||
                            lw_phase_is_doomed(phase, s) || lw_phase_is_doomed(phase, t)))
        return false;
    return same_run(mdp->target, es, et, entries) && same_run(mdp->weight, es, et, entries) &&
           same_freedom(phase, cs, ct, choices) &&
           (!rewards ||
            (same_run(rewards->state, s, t, 1) && same_run(rewards->choice, cs, ct, choices) &&
             same_run(rewards->entry, es, et, entries)));
}

static void confirm(const finder *twins, size_t first, size_t end)
{
    for (size_t s = first; s < end; s++) {
        if (twins->of[s] == s)
            continue;
        lw_prefetch_rows(twins->mdp, &twins->of[s], end - s);
        if (!are_twins(twins, (uint32_t)s, twins->of[s]))
            twins->of[s] = (uint32_t)s;
    }
}

uint32_t *lw_twins_find(const lw_phase *phase, const lw_rewards *rewards, const lw_set *among,
                        lw_error *err)
{
    lw_context *context = lw_graph_context(phase->query->graph);
    const lw_mdp *mdp = lw_graph_rows(phase->query->graph);
    size_t states = mdp->state_count;
    finder twins = {phase, rewards, mdp, .of = LW_NEW(context, uint32_t, states, err)};
    if (!twins.of)
        return NULL;
#pragma omp parallel for schedule(dynamic, BATCH)                                                  \
    num_threads(lw_threads(context)) if (states > 8 * BATCH)
    for (size_t s = 0; s < states; s++)
        twins.of[s] = lw_set_has(among, s) ? key_of(mdp, (uint32_t)s) : 0;
    bool ok = look_up(&twins, err);
    lw_free(twins.slots);
    if (!ok) {
        lw_free(twins.of);
        return NULL;
    }
#pragma omp parallel for schedule(dynamic) num_threads(lw_threads(context)) if (states > 8 * BATCH)
    for (size_t first = 0; first < states; first += BATCH)
        confirm(&twins, first, first + BATCH < states ? first + BATCH : states);
    return twins.of;
}

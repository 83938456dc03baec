/* Each stage is a loop of its own, so that it can ask for memory well before it needs it. */
#include "solve/bounded/twins.h"

#include "solve/rows.h"

enum { AHEAD = 8, PARALLEL_STATES = 8192, FIRST_SLOTS = 256 };

typedef struct lw_twin_slot {
    uint32_t key; /* 0 for none */
    uint32_t state;
} slot;

/* Weights are left out: their indices depend on the threads' timing. */
static uint32_t key_of(const lw_mdp *mdp, uint32_t state)
{
    uint64_t key = 0;
    uint32_t end = mdp->first_entry[mdp->first_choice[state + 1]];
    for (uint32_t e = mdp->first_entry[mdp->first_choice[state]]; e < end; e++)
        key = (key + mdp->target[e] + 1) * 0x9E3779B97F4A7C15U;
    return (uint32_t)(key >> 32) | 1;
}

static size_t home_of(const lw_twins *twins, uint32_t key)
{
    return (size_t)((double)key * 0x1p-32 * (double)twins->slot_count);
}

static slot *find_slot(const lw_twins *twins, uint32_t key)
{
    size_t at = home_of(twins, key);
    while (twins->slots[at].key && twins->slots[at].key != key)
        at = (at + 1) & (twins->slot_count - 1);
    return &twins->slots[at];
}

static bool grow(lw_twins *twins, lw_error *err)
{
    size_t old_count = twins->slot_count;
    LW_AUTO slot *old = twins->slots;
    twins->slot_count = old ? 2 * old_count : FIRST_SLOTS;
    twins->slots = LW_NEW(lw_graph_context(twins->phase->query->graph), slot, twins->slot_count, err);
    for (size_t i = 0; twins->slots && i < old_count; i++)
        if (old[i].key)
            *find_slot(twins, old[i].key) = old[i];
    return twins->slots != NULL;
}

/* Replaces each key by the first other state that had it. */
static bool look_up(lw_twins *twins, const uint32_t *states, size_t count, lw_error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (2 * twins->used >= twins->slot_count && !grow(twins, err))
            return false;
        if (i + 2 * AHEAD < count)
            __builtin_prefetch(&twins->slots[home_of(twins, twins->of[i + 2 * AHEAD])]);
        uint32_t key = twins->of[i];
        slot *first = find_slot(twins, key);
        twins->of[i] = first->key ? first->state : LW_NONE;
        if (!first->key) {
            *first = (slot){key, states[i]};
            twins->used++;
        }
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

static bool are_twins(const lw_twins *twins, const lw_mdp *mdp, uint32_t s, uint32_t t)
{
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

/* Asks for the rows of the states ahead, a link of the chain at a time. */
static inline void prefetch_rows(const lw_mdp *mdp, const uint32_t *states, size_t left)
{
    if (left <= 3 * AHEAD)
        return;
    if (states[3 * AHEAD] != LW_NONE)
        __builtin_prefetch(&mdp->first_choice[states[3 * AHEAD]]);
    if (states[2 * AHEAD] != LW_NONE)
        __builtin_prefetch(&mdp->first_entry[mdp->first_choice[states[2 * AHEAD]]]);
    if (states[AHEAD] != LW_NONE) {
        uint32_t entry = mdp->first_entry[mdp->first_choice[states[AHEAD]]];
        __builtin_prefetch(&mdp->target[entry]);
        __builtin_prefetch(&mdp->weight[entry]);
    }
}

static void make_keys(const lw_mdp *mdp, const uint32_t *states, uint32_t *keys, size_t count)
{
    for (size_t i = 0; i < count; i++)
        keys[i] = key_of(mdp, states[i]);
}

static void confirm(const lw_twins *twins, const uint32_t *states, uint32_t *candidates, size_t count)
{
    const lw_mdp *mdp = lw_graph_rows(twins->phase->query->graph);
    for (size_t i = 0; i < count; i++) {
        prefetch_rows(mdp, &candidates[i], count - i);
        if (candidates[i] != LW_NONE && !are_twins(twins, mdp, states[i], candidates[i]))
            candidates[i] = LW_NONE;
    }
}

bool lw_twins_find(lw_twins *twins, const uint32_t *states, size_t count, lw_error *err)
{
    lw_context *context = lw_graph_context(twins->phase->query->graph);
    const lw_mdp *mdp = lw_graph_rows(twins->phase->query->graph);
    if (!LW_RESERVE(context, twins->of, count, err))
        return false;
    size_t parts = count > PARALLEL_STATES ? (size_t)lw_threads(context) : 1;
#pragma omp parallel for num_threads(parts) if (parts > 1)
    for (size_t part = 0; part < parts; part++) {
        size_t first = count * part / parts, end = count * (part + 1) / parts;
        make_keys(mdp, &states[first], &twins->of[first], end - first);
    }
    if (!look_up(twins, states, count, err))
        return false;
#pragma omp parallel for num_threads(parts) if (parts > 1)
    for (size_t part = 0; part < parts; part++) {
        size_t first = count * part / parts, end = count * (part + 1) / parts;
        confirm(twins, &states[first], &twins->of[first], end - first);
    }
    return true;
}

void lw_twins_clear(lw_twins *twins)
{
    lw_free(twins->slots);
    lw_free(twins->of);
}

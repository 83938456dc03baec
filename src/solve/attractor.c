#include "solve/attractor.h"

#include "base/simd.h"
#include "solve/rows.h"

/* Scans may look at each state this often, on average, before the transpose is worth its cost. */
enum { SCANS_PER_STATE = 6 };

LW_INLINE bool is_drawn(const lw_mdp *rows, uint32_t state, const lw_attraction *how,
                        const lw_set *set)
{
    bool drawn = false;
    LW_FOREACH_CHOICE (choice, rows, state) {
        if (!lw_set_admits(how->allowed, choice))
            continue;
        drawn = how->pull == LW_PULL_EACH_ENTRY ? lw_choice_stays_in(rows, choice, set)
                                                : lw_choice_may_enter(rows, choice, set);
        if (drawn == (how->pull == LW_PULL_ANY_ENTRY))
            break;
    }
    return drawn;
}

/* Returns how many states one scan downwards draws in. */
static size_t scan_once(const lw_mdp *rows, const lw_attraction *how, lw_set *outside, lw_set *set)
{
    size_t drawn = 0;
    for (size_t word = lw_set_words(rows->state_count); word-- > 0;) {
        for (lw_set bits = outside[word]; bits;) {
            int bit = 63 - __builtin_clzll(bits);
            bits ^= (lw_set)1 << bit;
            uint32_t state = word * 64 + bit;
            if (is_drawn(rows, state, how, set)) {
                lw_set_add(set, state);
                lw_set_remove(outside, state);
                drawn++;
            }
        }
    }
    return drawn;
}

/* States are numbered breadth first, so most entries lead upwards, and a few scans downwards
 * usually finish the job. Returns whether they did. */
static bool scan(const lw_mdp *rows, const lw_attraction *how, lw_set *outside, lw_set *set)
{
    size_t size = rows->state_count, left = lw_set_count(outside, size);
    for (size_t work = 0, before = SIZE_MAX; work <= size * SCANS_PER_STATE;) {
        size_t drawn = scan_once(rows, how, outside, set);
        work += left + lw_set_words(size);
        left -= drawn;
        if (!drawn || !left)
            return true;
        bool crawling = drawn > before / 2 && left / drawn * left > size * SCANS_PER_STATE;
        if (crawling)
            return false;
        before = drawn;
    }
    return false;
}

typedef struct {
    const lw_mdp *rows;
    const lw_attraction *how;
    lw_set *set, *outside;
    lw_set *waiting;   /* the choices that still hold their state back */
    uint32_t *missing; /* per leader: how many pulls it lacks */
    uint32_t *queue;
    size_t queued;
} search;

static uint32_t group_of(const search *s, uint32_t state)
{
    return s->how->groups ? s->how->groups->of_state[state] : LW_NONE;
}

/* The state that keeps the count for its group. */
static uint32_t leader_of(const search *s, uint32_t state)
{
    uint32_t group = group_of(s, state);
    return group == LW_NONE ? state : s->how->groups->states[s->how->groups->first[group]];
}

static void draw_in(search *s, uint32_t state)
{
    const uint32_t *members = &state;
    size_t count = 1;
    uint32_t group = group_of(s, state);
    if (group != LW_NONE) {
        const lw_components *groups = s->how->groups;
        members = &groups->states[groups->first[group]];
        count = groups->first[group + 1] - groups->first[group];
    }
    for (size_t i = 0; i < count; i++) {
        lw_set_add(s->set, members[i]);
        lw_set_remove(s->outside, members[i]);
        s->queue[s->queued++] = members[i];
    }
}

static void count_missing_pulls(search *s)
{
    const lw_mdp *rows = s->rows;
    LW_SET_FOREACH (state, s->outside, rows->state_count) {
        uint32_t *missing = &s->missing[leader_of(s, state)];
        LW_FOREACH_CHOICE (choice, rows, state) {
            if (!lw_set_admits(s->how->allowed, choice))
                continue;
            lw_set_add(s->waiting, choice);
            if (s->how->pull == LW_PULL_ANY_ENTRY)
                *missing = 1;
            else if (s->how->pull == LW_PULL_EACH_CHOICE)
                *missing += 1;
            else
                *missing += rows->first_entry[choice + 1] - rows->first_entry[choice];
        }
    }
}

static void follow_transpose(search *s, const lw_transpose *back)
{
    count_missing_pulls(s);
    LW_SET_FOREACH (state, s->set, s->rows->state_count)
        s->queue[s->queued++] = state;
    for (size_t at = 0; at < s->queued; at++) {
        uint32_t target = s->queue[at];
        if (at + 16 < s->queued) {
            __builtin_prefetch(&back->first[s->queue[at + 16]]);
            __builtin_prefetch(&back->choice[back->first[s->queue[at + 8]]]);
        }
        for (uint32_t i = back->first[target]; i < back->first[target + 1]; i++) {
            uint32_t choice = back->choice[i];
            if (!lw_set_has(s->waiting, choice))
                continue;
            if (s->how->pull != LW_PULL_EACH_ENTRY)
                lw_set_remove(s->waiting, choice);
            uint32_t state = back->owner[choice];
            if (lw_set_has(s->outside, state) && --s->missing[leader_of(s, state)] == 0)
                draw_in(s, state);
        }
    }
}

bool lw_attract(lw_graph *graph, lw_attraction how, lw_set *set, lw_error *err)
{
    lw_context *context = lw_graph_context(graph);
    const lw_mdp *rows = lw_graph_rows(graph);
    if (lw_set_is_empty(set, rows->state_count))
        return true;
    LW_AUTO lw_set *outside = lw_set_copy_or_all(context, how.within, rows->state_count, err);
    if (!outside || !lw_keep_going(context, err))
        return false;
    lw_set_subtract(outside, set, rows->state_count);
    if (!how.groups && scan(rows, &how, outside, set))
        return true;

    const lw_transpose *back = lw_graph_transpose(graph, err);
    LW_AUTO lw_set *waiting = back ? lw_set_new(context, rows->choice_count, err) : NULL;
    LW_AUTO uint32_t *missing = waiting ? LW_NEW(context, uint32_t, rows->state_count, err) : NULL;
    LW_AUTO uint32_t *queue = missing ? LW_NEW(context, uint32_t, rows->state_count, err) : NULL;
    if (!queue)
        return false;
    follow_transpose(&(search){rows, &how, set, outside, waiting, missing, queue, 0}, back);
    return true;
}

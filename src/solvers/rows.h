/* Small questions about the rows of an mdp, for inner loops. */
#pragma once

#include "base/simd.h"
#include "solvers/solve.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared here
#define LW_FOREACH_CHOICE(choice, rows, state)                                                     \
    for (uint32_t choice = (rows)->first_choice[state],                                            \
                  choice##_end = (rows)->first_choice[(state) + 1];                                \
         choice < choice##_end; choice++)

#define LW_FOREACH_ENTRY(entry, rows, choice)                                                      \
    for (uint32_t entry = (rows)->first_entry[choice],                                             \
                  entry##_end = (rows)->first_entry[(choice) + 1];                                 \
         entry < entry##_end; entry++)
// NOLINTEND(bugprone-macro-parentheses)

/* Membership in a set for which NULL means everything. */
static inline bool lw_set_admits(const lw_set *set, size_t item)
{
    return !set || lw_set_has(set, item);
}

/* A copy of such a set. */
static inline lw_set *lw_set_copy_or_all(lw_context *context, const lw_set *set, size_t size,
                                         lw_error *err)
{
    if (set)
        return lw_set_copy(context, set, size, err);
    lw_set *all = lw_set_new(context, size, err);
    if (all)
        lw_set_fill(all, size);
    return all;
}

typedef struct {
    uint32_t begin, end;
} lw_entries;

/* The entries of the allowed choices from `*choice` on, up to `end` or to one that is not allowed.
 * Moves `*choice` past that. One loop over them is mispredicted less than a loop for each choice.
 */
static inline lw_entries lw_next_entries(const lw_mdp *rows, const lw_set *allowed,
                                         uint32_t *choice, uint32_t end)
{
    uint32_t first = *choice, stop = end;
    *choice = end;
    if (allowed) {
        lw_set barred = ~allowed[first / 64] >> first % 64;
        uint32_t admitted = barred ? (uint32_t)__builtin_ctzll(barred) : 64 - first % 64;
        if (admitted < end - first) {
            stop = first + admitted;
            *choice = stop + (barred != 0);
        }
    }
    return (lw_entries){rows->first_entry[first], rows->first_entry[stop]};
}

static inline bool lw_choice_may_enter(const lw_mdp *rows, uint32_t choice, const lw_set *states)
{
    LW_FOREACH_ENTRY (entry, rows, choice)
        if (lw_set_has(states, rows->target[entry]))
            return true;
    return false;
}

static inline bool lw_choice_stays_in(const lw_mdp *rows, uint32_t choice, const lw_set *states)
{
    LW_FOREACH_ENTRY (entry, rows, choice)
        if (!lw_set_has(states, rows->target[entry]))
            return false;
    return true;
}

static inline bool lw_choice_leaves_component(const lw_mdp *rows, uint32_t choice,
                                              const uint32_t *component_of, uint32_t component)
{
    LW_FOREACH_ENTRY (entry, rows, choice)
        if (component_of[rows->target[entry]] != component)
            return true;
    return false;
}

/* How many choices of `state` are in `choices` (NULL for all). */
static inline uint32_t lw_state_count_choices(const lw_mdp *rows, uint32_t state,
                                              const lw_set *choices)
{
    uint32_t count = 0;
    LW_FOREACH_CHOICE (choice, rows, state)
        count += lw_set_admits(choices, choice);
    return count;
}

/* For a loop that is at `states[i]`, of `count` that may be all over memory. Each array's index
 * comes from the one before, so each is fetched a few turns later. Unless it is inlined early, GCC
 * drops the call as having no effect. */
LW_INLINE void lw_rows_prefetch(const lw_mdp *rows, const uint32_t *states, size_t i, size_t count)
{
    if (i + 24 >= count)
        return;
    __builtin_prefetch(&rows->first_choice[states[i + 24]]);
    __builtin_prefetch(&rows->first_entry[rows->first_choice[states[i + 16]]]);
    __builtin_prefetch(&rows->target[rows->first_entry[rows->first_choice[states[i + 8]]]]);
}

/* The state that has `choice`. */
static inline uint32_t lw_choice_owner(const lw_mdp *rows, uint32_t choice)
{
    uint32_t low = 0, high = rows->state_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (rows->first_choice[middle] <= choice)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* Moves a pointer out of an LW_AUTO variable, so that it outlives the scope. */
static inline lw_set *lw_set_take(lw_set **set)
{
    lw_set *taken = *set;
    *set = NULL;
    return taken;
}

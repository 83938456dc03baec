/* The Bellman operator. Every method that picks among a state's choices goes through it.
 *
 *   T(x)[s] = the best, over the allowed choices c of s, of  value(c, x)
 *
 * "Best" has a direction per state, so the states of a game's opponent can differ. The method
 * supplies `value`. For an mdp it is reward[c] + sum of P[c][t] * x[t], which lw_expectation gives.
 * Where nature picks P[c] from a set, it is nature's optimum of that sum.
 *
 * Everything is inlined, so a constant direction and a static callback cost nothing. */
#pragma once

#include "solvers/pair.h"
#include "solvers/rows.h"

typedef struct {
    const uint32_t *first_choice; /* as in lw_mdp */
    bool maximize;
    const lw_set *opposed; /* NULL, or the states that have the opposite direction */
    const lw_set *allowed; /* choices; NULL for all */
} lw_bellman;

LW_INLINE bool lw_bellman_maximizes(lw_bellman bellman, uint32_t state)
{
    return bellman.maximize != (bellman.opposed && lw_set_has(bellman.opposed, state));
}

/* A lower and an upper bound on value(choice, x). NaN leaves the choice out. */
typedef lw_pair lw_choice_value_fn(const void *user, uint32_t state, uint32_t choice);

/* Bounds on T(x)[state]. Without a choice they are the worst infinity. `best`, unless it is NULL,
 * gets the first choice that is sure to attain the bound on the controller's side. */
LW_INLINE lw_pair lw_bellman_backup(lw_bellman bellman, uint32_t state,
                                    lw_choice_value_fn *value_of, const void *user, uint32_t *best)
{
    bool maximize = lw_bellman_maximizes(bellman, state);
    lw_pair result = maximize ? (lw_pair){-INFINITY, -INFINITY} : (lw_pair){INFINITY, INFINITY};
    LW_FOREACH_CHOICE (choice, &bellman, state) {
        if (!lw_set_admits(bellman.allowed, choice))
            continue;
        lw_pair value = value_of(user, state, choice);
        if (best && (maximize ? value[0] > result[0] : value[1] < result[1]))
            *best = choice;
        result = maximize ? lw_pair_max(value, result) : lw_pair_min(value, result);
    }
    return result;
}

/* The same for numbers of another type, such as rationals, which the caller holds. */
typedef struct {
    /* Computes value(choice, x) as the candidate. Returns false to leave the choice out. */
    bool (*evaluate)(void *user, uint32_t state, uint32_t choice);
    /* Positive, 0 or negative, as the candidate is above, at or below the best so far. */
    int (*compare)(void *user);
    /* Makes the candidate the best so far. */
    void (*keep)(void *user);
} lw_bellman_numbers;

/* Returns the best choice, whose value has been kept, or LW_NONE without one. Only a strictly
 * better choice replaces `present`, which may be LW_NONE. */
LW_INLINE uint32_t lw_bellman_choose(lw_bellman bellman, uint32_t state, uint32_t present,
                                     lw_bellman_numbers numbers, void *user)
{
    bool maximize = lw_bellman_maximizes(bellman, state);
    uint32_t best =
        present != LW_NONE && numbers.evaluate(user, state, present) ? present : LW_NONE;
    if (best != LW_NONE)
        numbers.keep(user);
    LW_FOREACH_CHOICE (choice, &bellman, state) {
        if (choice == present || !lw_set_admits(bellman.allowed, choice) ||
            !numbers.evaluate(user, state, choice))
            continue;
        if (best == LW_NONE || (maximize ? numbers.compare(user) > 0 : numbers.compare(user) < 0)) {
            numbers.keep(user);
            best = choice;
        }
    }
    return best;
}

/* reward + sum of probability * x[target] over the entries `begin` .. `end` - 1. */
LW_INLINE lw_pair lw_expectation(double reward, uint32_t begin, uint32_t end,
                                 const double *probability, const uint32_t *target,
                                 const lw_pair *x)
{
    lw_pair sum = {reward, reward};
    for (uint32_t entry = begin; entry < end; entry++)
        sum += probability[entry] * x[target[entry]];
    return sum;
}

/* A game as one coalition sees it: in each state the team picks a move, which is its part of a
 * joint action, and the opponents then pick one of that move's outcomes.
 *
 *   state s has the moves     first_move[s]    .. first_move[s + 1] - 1
 *   move m has the outcomes   first_outcome[m] .. first_outcome[m + 1] - 1
 *   state t is entered by     arrivals[first_arrival[t] .. first_arrival[t + 1] - 1] */
#ifndef LW_ORACLES_GAMES_SOLVE_COALITION_H
#define LW_ORACLES_GAMES_SOLVE_COALITION_H

#include "oracles/games/formula.h"
#include "solvers/graph/graph.h"

/* Sums stop here, just past every budget that can be asked about. */
#define LW_INFINITE_AMOUNT (LW_MAX_AMOUNT + 1)

static inline uint64_t lw_amount_add(uint64_t a, uint64_t b)
{
    return a >= LW_INFINITE_AMOUNT - b ? LW_INFINITE_AMOUNT : a + b;
}

typedef struct {
    uint32_t target;
    uint32_t cost; /* LW_ZERO_COST if the team pays nothing */
} lw_move_outcome;

/* It repeats what is known from the outcome, so that going backwards reads memory in order. */
typedef struct {
    uint32_t source, move, outcome, cost;
} lw_incoming;

typedef struct {
    const lw_game *game;
    uint64_t coalition;
    uint32_t state_count, move_count;
    uint32_t resource_count; /* 0 if costs are ignored */
    uint32_t *first_move, *first_outcome, *first_arrival;
    lw_move_outcome *outcomes;
    uint32_t *edge; /* of each outcome, in the game */
    lw_incoming *arrivals;
    uint64_t *amounts; /* what the team pays of each of the game's costs */
} lw_coalition;

/* The game must outlive the team. Returns NULL and fills `err` on failure. */
lw_coalition *lw_coalition_new(const lw_game *game, uint64_t coalition, bool priced, lw_error *err);
void lw_coalition_free(lw_coalition *team);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_coalition, lw_coalition_free)

static inline const uint64_t *lw_coalition_cost(const lw_coalition *team, uint32_t cost)
{
    return &team->amounts[(size_t)cost * team->resource_count];
}

typedef enum { LW_ALL_STEPS, LW_FREE_STEPS } lw_coalition_steps;

/* lw_graph_sccs, over all outcomes or over those that cost the team nothing. */
bool lw_coalition_sccs(const lw_coalition *team, const lw_set *from, const lw_set *within,
                       lw_coalition_steps steps, lw_components *components, lw_error *err);

/* The teams that were used last, with their costs. Set `game`, and leave the rest zero. */
typedef struct {
    const lw_game *game;
    lw_coalition *kept[4];
    size_t made;
} lw_coalition_cache;

/* Lends a team until the next call. Returns NULL and fills `err` on failure. */
const lw_coalition *lw_coalition_cache_get(lw_coalition_cache *teams, uint64_t coalition,
                                           lw_error *err);
void lw_coalition_cache_clear(lw_coalition_cache *teams);

/* What a team is after: X `right`, G `right`, or `left` U `right`. */
typedef struct {
    lw_atl_op op;
    const lw_set *left, *right;
} lw_atl_objective;

/* The states from which the team wins if costs are ignored, in time linear in the game. Release
 * with lw_free. */
lw_set *lw_winning_region(const lw_coalition *team, lw_atl_objective aim, lw_error *err);

/* An array that has LW_NONE for each move. Release with lw_free. */
uint32_t *lw_counter_strategy_new(const lw_coalition *team, lw_error *err);

/* Shrinks `safe` to the states where the team can stay in it for ever, by moves whose entry in
 * `replies` is LW_NONE. Each move of a safe or lost state that turns out to fail gets the outcome
 * with which the opponents come closer to defeating the team. */
bool lw_safety_region(const lw_coalition *team, lw_set *safe, uint32_t *replies, lw_error *err);

#endif

/* A game as one coalition sees it: in each state the team picks a move, which is its part of a
 * joint action, and the opponents then pick one of that move's outcomes.
 *
 *   state s has the moves     first_move[s]    .. first_move[s + 1] - 1
 *   move m has the outcomes   first_outcome[m] .. first_outcome[m + 1] - 1
 *   state t is entered by     arrivals[first_arrival[t] .. first_arrival[t + 1] - 1] */
#ifndef LW_ORACLES_GAMES_TEAM_H
#define LW_ORACLES_GAMES_TEAM_H

#include "oracles/games/formula.h"
#include "solvers/graph/graph.h"

/* Sums stop here, just past every budget that can be asked about. */
#define LW_TOO_MUCH (LW_MAX_AMOUNT + 1)

static inline uint64_t lw_amount_add(uint64_t a, uint64_t b)
{
    return a >= LW_TOO_MUCH - b ? LW_TOO_MUCH : a + b;
}

typedef struct {
    uint32_t target;
    uint32_t cost; /* LW_FREE if the team pays nothing */
} lw_team_outcome;

/* It repeats what is known from the outcome, so that going backwards reads memory in order. */
typedef struct {
    uint32_t source, move, outcome, cost;
} lw_arrival;

typedef struct {
    const lw_game *game;
    uint64_t coalition;
    uint32_t state_count, move_count;
    uint32_t resource_count; /* 0 if costs are ignored */
    uint32_t *first_move, *first_outcome, *first_arrival;
    lw_team_outcome *outcomes;
    uint32_t *edge; /* of each outcome, in the game */
    lw_arrival *arrivals;
    uint64_t *amounts; /* what the team pays of each of the game's costs */
} lw_team;

/* The game must outlive the team. Returns NULL and fills `err` on failure. */
lw_team *lw_team_new(const lw_game *game, uint64_t coalition, bool priced, lw_error *err);
void lw_team_free(lw_team *team);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_team, lw_team_free)

static inline const uint64_t *lw_team_cost(const lw_team *team, uint32_t cost)
{
    return &team->amounts[(size_t)cost * team->resource_count];
}

typedef enum { LW_ALL_STEPS, LW_FREE_STEPS } lw_team_steps;

/* lw_graph_sccs, over all outcomes or over those that cost the team nothing. */
bool lw_team_components(const lw_team *team, const lw_set *from, const lw_set *within,
                        lw_team_steps steps, lw_components *components, lw_error *err);

/* The teams that were used last, with their costs. Set `game`, and leave the rest zero. */
typedef struct {
    const lw_game *game;
    lw_team *kept[4];
    size_t made;
} lw_teams;

/* Lends a team until the next call. Returns NULL and fills `err` on failure. */
const lw_team *lw_teams_get(lw_teams *teams, uint64_t coalition, lw_error *err);
void lw_teams_clear(lw_teams *teams);

/* What a team is after: X `right`, G `right`, or `left` U `right`. */
typedef struct {
    lw_atl_op op;
    const lw_set *left, *right;
} lw_team_aim;

/* The states from which the team wins if costs are ignored, in time linear in the game. Release
 * with lw_free. */
lw_set *lw_team_wins(const lw_team *team, lw_team_aim aim, lw_error *err);

/* An array that has LW_NONE for each move. Release with lw_free. */
uint32_t *lw_team_no_replies(const lw_team *team, lw_error *err);

/* Shrinks `safe` to the states where the team can stay in it for ever, by moves whose entry in
 * `replies` is LW_NONE. Each move of a safe or lost state that turns out to fail gets the outcome
 * with which the opponents come closer to defeating the team. */
bool lw_team_stay_safe(const lw_team *team, lw_set *safe, uint32_t *replies, lw_error *err);

#endif

/* Games without costs. Counters let each outcome be visited once. */
#include "oracles/games/solve/coalition.h"

static bool can_step_into(const lw_coalition *team, uint32_t state, const lw_set *goal)
{
    for (uint32_t move = team->first_move[state]; move < team->first_move[state + 1]; move++) {
        uint32_t outcome = team->first_outcome[move];
        uint32_t end = team->first_outcome[move + 1];
        while (outcome < end && lw_set_has(goal, team->outcomes[outcome].target))
            outcome++;
        if (outcome == end)
            return true;
    }
    return false;
}

/* Grows `won` by the states of `allowed` from which the team can force the play into it. */
static bool attract(const lw_coalition *team, const lw_set *allowed, lw_set *won, lw_error *err)
{
    lw_context *context = team->game->context;
    LW_AUTO uint32_t *queue = LW_NEW(context, uint32_t, team->state_count, err);
    LW_AUTO uint32_t *unwon = LW_NEW(context, uint32_t, team->move_count, err);
    if (!queue || !unwon)
        return false;
    for (uint32_t move = 0; move < team->move_count; move++)
        unwon[move] = team->first_outcome[move + 1] - team->first_outcome[move];
    uint32_t queued = 0;
    LW_SET_FOREACH (state, won, team->state_count)
        queue[queued++] = (uint32_t)state;
    for (uint32_t next = 0; next < queued; next++) {
        uint32_t state = queue[next];
        for (uint32_t i = team->first_arrival[state]; i < team->first_arrival[state + 1]; i++) {
            lw_incoming from = team->arrivals[i];
            if (lw_set_has(allowed, from.source) && !lw_set_has(won, from.source) &&
                --unwon[from.move] == 0) {
                lw_set_add(won, from.source);
                queue[queued++] = from.source;
            }
        }
    }
    return lw_keep_going(context, err);
}

uint32_t *lw_counter_strategy_new(const lw_coalition *team, lw_error *err)
{
    uint32_t *replies = LW_NEW(team->game->context, uint32_t, team->move_count, err);
    for (uint32_t move = 0; replies && move < team->move_count; move++)
        replies[move] = LW_NONE;
    return replies;
}

bool lw_safety_region(const lw_coalition *team, lw_set *safe, uint32_t *replies, lw_error *err)
{
    lw_context *context = team->game->context;
    LW_AUTO uint32_t *queue = LW_NEW(context, uint32_t, team->state_count, err);
    LW_AUTO uint32_t *moves_left = LW_NEW(context, uint32_t, team->state_count, err);
    if (!queue || !moves_left)
        return false;
    uint32_t queued = 0;
    for (uint32_t state = 0; state < team->state_count; state++) {
        for (uint32_t move = team->first_move[state]; move < team->first_move[state + 1]; move++)
            moves_left[state] += replies[move] == LW_NONE;
        if (!moves_left[state])
            lw_set_remove(safe, state);
        if (!lw_set_has(safe, state))
            queue[queued++] = state;
    }
    for (uint32_t next = 0; next < queued; next++) {
        uint32_t state = queue[next];
        for (uint32_t i = team->first_arrival[state]; i < team->first_arrival[state + 1]; i++) {
            lw_incoming from = team->arrivals[i];
            if (!lw_set_has(safe, from.source) || replies[from.move] != LW_NONE)
                continue;
            replies[from.move] = from.outcome;
            if (--moves_left[from.source] == 0) {
                lw_set_remove(safe, from.source);
                queue[queued++] = from.source;
            }
        }
    }
    return lw_keep_going(context, err);
}

/* `won` starts as the right operand. */
static bool solve(const lw_coalition *team, lw_atl_objective aim, lw_set *won, lw_error *err)
{
    if (aim.op == LW_ATL_UNTIL)
        return attract(team, aim.left, won, err);
    if (aim.op == LW_ATL_ALWAYS) {
        LW_AUTO uint32_t *replies = lw_counter_strategy_new(team, err);
        return replies && lw_safety_region(team, won, replies, err);
    }
    for (uint32_t state = 0; state < team->state_count; state++) {
        if (can_step_into(team, state, aim.right))
            lw_set_add(won, state);
        else
            lw_set_remove(won, state);
    }
    return true;
}

lw_set *lw_winning_region(const lw_coalition *team, lw_atl_objective aim, lw_error *err)
{
    LW_AUTO lw_set *won = lw_set_copy(team->game->context, aim.right, team->state_count, err);
    return won && solve(team, aim, won, err) ? g_steal_pointer(&won) : NULL;
}

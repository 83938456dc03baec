#include "games/step.h"

bool lw_step_init(lw_step *step, const lw_team *team, lw_front_pool *pool, const uint64_t *ceiling,
                  lw_error *err)
{
    *step = (lw_step){.team = team, .pool = pool, .ceiling = ceiling};
    lw_front_add(pool, &step->nothing, lw_team_cost(team, LW_FREE), LW_NONE);
    return lw_front_pool_may_go_on(pool, err) &&
           LW_RESERVE(pool->context, step->blocker, team->move_count, err);
}

void lw_step_clear(lw_step *step)
{
    lw_free(step->blocker);
}

/* The outcome that blocked a move last time is likely to block it again. Starting there, as SAT
 * solvers do with watched literals, keeps a move with many outcomes from taking quadratic time. */
void lw_step_move(lw_step *step, uint32_t source, uint32_t move, const uint64_t *floor,
                  uint32_t covered, const lw_front *known, lw_front_after_fn *after,
                  const void *user)
{
    const lw_team *team = step->team;
    uint32_t first = team->first_outcome[move];
    uint32_t count = team->first_outcome[move + 1] - first;
    step->budgets.count = 0;
    lw_front_add(step->pool, &step->budgets, floor, LW_NONE);
    uint32_t at = count > 1 ? step->blocker[move] : 0;
    for (uint32_t i = 0; i < count; i++, at = at + 1 == count ? 0 : at + 1) {
        if (first + at == covered)
            continue;
        lw_team_outcome outcome = team->outcomes[first + at];
        lw_front so_far = step->budgets;
        step->budgets = step->previous;
        step->previous = so_far;
        lw_front_join(step->pool, &step->budgets, &so_far, after(user, source, outcome),
                      lw_team_cost(team, outcome.cost), step->ceiling);
        lw_front_subtract(step->pool, &step->budgets, known);
        if (!step->budgets.count) {
            step->blocker[move] = at;
            return;
        }
    }
}

void lw_step_state(lw_step *step, uint32_t source, lw_front *front, lw_front_after_fn *after,
                   const void *user)
{
    const lw_team *team = step->team;
    for (uint32_t move = team->first_move[source]; move < team->first_move[source + 1]; move++) {
        lw_step_move(step, source, move, lw_team_cost(team, LW_FREE), LW_NONE, front, after, user);
        for (uint32_t i = 0; i < step->budgets.count; i++)
            lw_front_add(step->pool, front, lw_front_entry(step->pool, &step->budgets, i), move);
    }
}

#include "oracles/games/solve/cpre.h"

enum { WATCHED = 4, FEW_OUTCOMES = 4 * WATCHED };

/* Which outcomes of a move last ruled out all new budgets, the latest first. */
struct lw_blockers {
    uint32_t at[WATCHED];
};

bool lw_cpre_init(lw_cpre *step, const lw_coalition *team, lw_front_pool *pool,
                  const uint64_t *ceiling, lw_error *err)
{
    *step = (lw_cpre){.team = team, .pool = pool, .ceiling = ceiling};
    lw_front_add(pool, &step->nothing, lw_coalition_cost(team, LW_ZERO_COST), LW_NONE);
    return lw_front_pool_may_go_on(pool, err) &&
           LW_RESERVE(pool->context, step->blockers, team->move_count, err);
}

void lw_cpre_clear(lw_cpre *step)
{
    lw_free(step->blockers);
}

static void watch(struct lw_blockers *blockers, uint32_t at)
{
    memmove(&blockers->at[1], blockers->at, (WATCHED - 1) * sizeof at);
    blockers->at[0] = at;
}

/* The outcomes that blocked a move before are likely to block it again. Trying them first and going
 * on from the latest, as SAT solvers do with watched literals, keeps a move with many outcomes from
 * taking quadratic time. */
void lw_cpre_move(lw_cpre *step, uint32_t source, uint32_t move, const uint64_t *floor,
                  const uint64_t *ceiling, uint32_t covered, const lw_front *known,
                  lw_front_after_fn *after, const void *user)
{
    const lw_coalition *team = step->team;
    uint32_t first = team->first_outcome[move];
    uint32_t count = team->first_outcome[move + 1] - first;
    struct lw_blockers *blockers = &step->blockers[move];
    uint32_t watched = count > FEW_OUTCOMES ? WATCHED : 0;
    step->budgets.count = 0;
    lw_front_add(step->pool, &step->budgets, floor, LW_NONE);
    for (uint32_t i = 0; i < watched + count; i++) {
        uint32_t at = !watched      ? i
                      : i < watched ? blockers->at[i]
                                    : (blockers->at[0] + i - watched) % count;
        if (first + at == covered)
            continue;
        lw_move_outcome outcome = team->outcomes[first + at];
        lw_front so_far = step->budgets;
        step->budgets = step->previous;
        step->previous = so_far;
        lw_front_join(step->pool, &step->budgets, &so_far, after(user, source, outcome),
                      lw_coalition_cost(team, outcome.cost), ceiling);
        lw_front_subtract(step->pool, &step->budgets, known);
        if (step->budgets.count)
            continue;
        if (watched && i >= watched)
            watch(blockers, at);
        return;
    }
}

void lw_cpre_state(lw_cpre *step, uint32_t source, lw_front *front, lw_front_after_fn *after,
                   const void *user)
{
    const lw_coalition *team = step->team;
    for (uint32_t move = team->first_move[source]; move < team->first_move[source + 1]; move++) {
        lw_cpre_move(step, source, move, lw_coalition_cost(team, LW_ZERO_COST), step->ceiling,
                     LW_NONE, front, after, user);
        for (uint32_t i = 0; i < step->budgets.count; i++)
            lw_front_add(step->pool, front, lw_front_entry(step->pool, &step->budgets, i), move);
    }
}

/* Dijkstra's algorithm, over vectors and with an opponent. A budget that wins is never less than
 * those it is made from, so taking new budgets in lexicographic order passes each least one back to
 * its predecessors once. Every budget in a front does win, at any time. */
#include "oracles/games/solve/budgets.h"

#include "base/priority_queue.h"
#include "oracles/games/solve/free_sccs.h"

enum { PROGRESS_EVERY = 1 << 16 };

typedef struct {
    const lw_coalition *team;
    lw_atl_objective aim;
    lw_budget_query query;
    lw_front_pool *pool;
    lw_front *fronts;
    lw_cpre step;
    lw_set *open; /* the states whose fronts may grow */
    lw_components stages;
    uint32_t begun;         /* how many stages */
    lw_priority_queue news; /* budgets that predecessors have not yet heard of, with their states */
    lw_free_sccs *linger;   /* only for G */
    lw_error *err;
} solver;

void lw_budgets_free(lw_budgets *budgets)
{
    if (!budgets)
        return;
    lw_front_pool_clear(&budgets->pool);
    lw_free(budgets->fronts);
    g_free(budgets);
}

/* Each entry was made from entries that are less, or equal and older. So by always taking the first
 * that it can afford, the team never circles short of its goal. */
uint32_t lw_budgets_move(const lw_budgets *budgets, uint32_t state, const uint64_t *left)
{
    uint32_t width = budgets->pool.width;
    const uint64_t *entry = budgets->fronts[state].entries;
    while (!lw_budget_at_most(entry, left, width))
        entry += width + 1;
    return (uint32_t)entry[width];
}

static const lw_front *front_after(const void *user, uint32_t source, lw_move_outcome outcome)
{
    static const lw_front lost = {0};
    const solver *self = user;
    if (self->aim.op == LW_ATL_NEXT)
        return lw_set_has(self->aim.right, outcome.target) ? &self->step.nothing : &lost;
    if (self->aim.op == LW_ATL_ALWAYS && outcome.target == source && outcome.cost == LW_ZERO_COST)
        return &self->step.nothing;
    return &self->fronts[outcome.target];
}

/* Nothing that is made from a budget can improve on the focus, once the focus wins with it. */
static bool is_needless(const solver *self, const uint64_t *budget)
{
    return self->query.focus != LW_NONE &&
           lw_front_cover(self->pool, &self->fronts[self->query.focus], budget);
}

/* Until then, a state only gathers budgets. */
static bool has_begun(const solver *self, uint32_t state)
{
    return self->stages.of_state[state] < self->begun;
}

static bool offer(solver *self, uint32_t state, const uint64_t *budget, uint32_t move)
{
    return is_needless(self, budget) ||
           !lw_front_add(self->pool, &self->fronts[state], budget, move) ||
           !has_begun(self, state) || lw_priority_queue_push(&self->news, budget, state, self->err);
}

/* From `rivals` on, the budgets that come of the target's earlier entries are as good. */
static bool pass_along(solver *self, lw_incoming from, const uint64_t *budget,
                       const uint64_t *rivals)
{
    uint32_t width = self->pool->width;
    const uint64_t *cost = lw_coalition_cost(self->team, from.cost);
    const lw_front *known = &self->fronts[from.source];
    uint64_t floor[LW_MAX_RESOURCES];
    uint64_t ceiling[LW_MAX_RESOURCES];
    for (uint32_t i = 0; i < width; i++) {
        floor[i] = lw_amount_add(cost[i], budget[i]);
        ceiling[i] = self->query.ceiling[i];
        if (rivals[i] != LW_NO_RIVAL)
            ceiling[i] = MIN(ceiling[i], lw_amount_add(cost[i], rivals[i]) - 1);
    }
    if (!lw_budget_at_most(floor, ceiling, width) || lw_front_cover(self->pool, known, floor))
        return true;
    lw_cpre_move(&self->step, from.source, from.move, floor, ceiling, from.outcome, known,
                 front_after, self);
    for (uint32_t i = 0; i < self->step.budgets.count; i++)
        if (!offer(self, from.source, lw_front_entry(self->pool, &self->step.budgets, i),
                   from.move))
            return false;
    return true;
}

static bool pass_back(solver *self, uint32_t state, const uint64_t *budget)
{
    const lw_coalition *team = self->team;
    uint64_t rivals[LW_MAX_RESOURCES];
    if (!lw_front_rivals(self->pool, &self->fronts[state], budget, rivals))
        return true;
    for (uint32_t i = team->first_arrival[state]; i < team->first_arrival[state + 1]; i++) {
        lw_incoming from = team->arrivals[i];
        if (!lw_set_has(self->open, from.source))
            continue;
        if (!pass_along(self, from, budget, rivals) ||
            (self->linger && has_begun(self, from.source) &&
             !lw_free_sccs_update(self->linger, state, from, self->err)))
            return false;
    }
    return lw_front_pool_may_go_on(self->pool, self->err);
}

static bool pass_least_news(solver *self)
{
    uint64_t budget[LW_MAX_RESOURCES];
    memcpy(budget, lw_priority_queue_least(&self->news), self->pool->width * sizeof *budget);
    uint32_t state = lw_priority_queue_pop(&self->news);
    return is_needless(self, budget) || pass_back(self, state, budget);
}

static bool solve_loop(solver *self)
{
    const uint32_t *states;
    uint32_t count;
    if (!lw_free_sccs_solve(self->linger, &states, &count, self->err))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        const lw_front *found = lw_free_sccs_front(self->linger, states[i]);
        for (uint32_t j = 0; j < found->count; j++) {
            const uint64_t *entry = lw_front_entry(self->pool, found, j);
            if (!offer(self, states[i], entry, (uint32_t)entry[self->pool->width]))
                return false;
        }
    }
    return true;
}

static bool has_enough(const solver *self)
{
    return self->query.any && self->fronts[self->query.focus].count;
}

/* Closes the states that the focus cannot reach, and sorts the others into stages: their strongly
 * connected components. */
static bool find_stages(solver *self)
{
    const lw_coalition *team = self->team;
    LW_AUTO lw_set *from = NULL;
    if (self->query.focus != LW_NONE) {
        if (!(from = lw_set_new(self->pool->context, team->state_count, self->err)))
            return false;
        lw_set_add(from, self->query.focus);
    }
    if (!lw_coalition_sccs(team, from, self->open, LW_ALL_STEPS, &self->stages, self->err))
        return false;
    LW_SET_FOREACH (state, self->open, team->state_count)
        if (self->stages.of_state[state] == LW_NONE)
            lw_set_remove(self->open, state);
    return true;
}

/* Begins the stages before `end`, with the budgets that their states have gathered. */
static bool begin_stages(solver *self, uint32_t end)
{
    const lw_components *stages = &self->stages;
    for (uint32_t i = stages->first[self->begun]; i < stages->first[end]; i++) {
        uint32_t state = stages->states[i];
        const lw_front *front = &self->fronts[state];
        for (uint32_t j = 0; j < front->count; j++)
            if (!lw_priority_queue_push(&self->news, lw_front_entry(self->pool, front, j), state,
                                        self->err))
                return false;
        if (self->linger && !lw_free_sccs_schedule(self->linger, state, self->err))
            return false;
    }
    self->begun = end;
    return true;
}

/* Spreads budgets from the states that need none, whose fronts are already filled. Finishing one
 * stage before the next keeps the work in the cache. But the budgets of a focus make others
 * needless, the sooner the better, so with a focus all stages begin together. */
static bool spread(solver *self, const lw_set *won)
{
    LW_SET_FOREACH (state, won, self->team->state_count)
        if (!pass_back(self, (uint32_t)state, lw_coalition_cost(self->team, LW_ZERO_COST)))
            return false;
    bool ok = true;
    for (uint64_t done = 1; ok && !has_enough(self); done++) {
        bool idle = !self->news.count;
        if (self->linger && lw_free_sccs_is_due(self->linger, idle))
            ok = solve_loop(self);
        else if (!idle)
            ok = pass_least_news(self);
        else if (self->begun < self->stages.count)
            ok = begin_stages(self,
                              self->query.focus == LW_NONE ? self->begun + 1 : self->stages.count);
        else
            break;
        if (done % PROGRESS_EVERY == 0)
            lw_progress(self->pool->context, "budgets", done, 0);
    }
    return ok;
}

static bool solve_next(solver *self)
{
    uint32_t focus = self->query.focus;
    for (uint32_t state = 0; state < self->team->state_count; state++)
        if (focus == LW_NONE || state == focus)
            lw_cpre_state(&self->step, state, &self->fronts[state], front_after, self);
    return true;
}

static bool solve_until(solver *self)
{
    const lw_coalition *team = self->team;
    const lw_set *goal = self->aim.right;
    self->open = lw_set_copy(self->pool->context, self->aim.left, team->state_count, self->err);
    if (!self->open)
        return false;
    lw_set_subtract(self->open, goal, team->state_count);
    LW_SET_FOREACH (state, goal, team->state_count)
        self->fronts[state] = self->step.nothing;
    return find_stages(self) && spread(self, goal);
}

/* Shrinks `safe` to where the team can stay without ever paying, and fills those fronts. */
static bool stay_for_free(solver *self, lw_set *safe)
{
    const lw_coalition *team = self->team;
    LW_AUTO uint32_t *replies = lw_counter_strategy_new(team, self->err);
    if (!replies)
        return false;
    for (uint32_t move = 0; move < team->move_count; move++)
        for (uint32_t i = team->first_outcome[move]; i < team->first_outcome[move + 1]; i++)
            if (team->outcomes[i].cost != LW_ZERO_COST)
                replies[move] = i;
    if (!lw_safety_region(team, safe, replies, self->err))
        return false;
    LW_SET_FOREACH (state, safe, team->state_count) {
        uint32_t move = team->first_move[state];
        while (replies[move] != LW_NONE)
            move++;
        lw_front_add(self->pool, &self->fronts[state], lw_coalition_cost(team, LW_ZERO_COST), move);
    }
    return true;
}

static bool solve_always(solver *self)
{
    uint32_t state_count = self->team->state_count;
    self->open = lw_winning_region(self->team, self->aim, self->err);
    if (!self->open)
        return false;
    LW_AUTO lw_set *free_states =
        lw_set_copy(self->pool->context, self->open, state_count, self->err);
    if (!free_states || !stay_for_free(self, free_states))
        return false;
    lw_set_subtract(self->open, free_states, state_count);
    if (!find_stages(self))
        return false;
    self->linger = lw_free_sccs_new(&self->step, self->fronts, self->open, self->err);
    return self->linger && spread(self, free_states);
}

static bool solve(solver *self)
{
    if (self->aim.op == LW_ATL_NEXT)
        return solve_next(self);
    return self->aim.op == LW_ATL_UNTIL ? solve_until(self) : solve_always(self);
}

lw_budgets *lw_budgets_solve(const lw_coalition *team, lw_atl_objective aim, lw_budget_query query,
                             lw_error *err)
{
    lw_context *context = team->game->context;
    g_autoptr(lw_budgets) budgets = g_new0(lw_budgets, 1);
    lw_front_pool_init(&budgets->pool, context, team->resource_count);
    if (!LW_RESERVE(context, budgets->fronts, team->state_count, err))
        return NULL;
    solver self = {team,
                   aim,
                   query,
                   &budgets->pool,
                   budgets->fronts,
                   .news = {.context = context, .width = team->resource_count},
                   .err = err};
    bool ok = lw_cpre_init(&self.step, team, self.pool, query.ceiling, err) && solve(&self) &&
              lw_front_pool_may_go_on(self.pool, err);
    lw_free_sccs_free(self.linger);
    lw_components_clear(&self.stages);
    lw_priority_queue_clear(&self.news);
    lw_cpre_clear(&self.step);
    lw_free(self.open);
    return ok ? g_steal_pointer(&budgets) : NULL;
}

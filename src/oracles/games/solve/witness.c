#include "oracles/games/solve/witness.h"

#include "oracles/games/solve/budgets.h"

typedef struct {
    lw_game_witness *play;
    const lw_coalition *team;
    lw_atl_objective aim;
    lw_budgets *budgets;
    size_t position_size;
    lw_position *here, *next;
    uint32_t *chase; /* of each move, for G: the reply when `chase_left` is left */
    uint64_t *chase_left;
    lw_error *err;
} player;

void lw_game_witness_free(lw_game_witness *play)
{
    if (!play)
        return;
    lw_coalition_free(play->team);
    lw_catalog_clear(&play->positions);
    g_array_unref(play->steps);
    g_free(play);
}

static bool is_over(lw_atl_objective aim, uint32_t state, bool stepped)
{
    if (aim.op == LW_ATL_NEXT)
        return stepped;
    if (aim.op == LW_ATL_ALWAYS)
        return !lw_set_has(aim.right, state);
    return lw_set_has(aim.right, state) || !lw_set_has(aim.left, state);
}

/* Fills `next`, unless the outcome costs more than is left `here`. */
static bool afford(player *self, uint32_t outcome)
{
    lw_move_outcome step = self->team->outcomes[outcome];
    const uint64_t *cost = lw_coalition_cost(self->team, step.cost);
    if (!lw_budget_at_most(cost, self->here->left, self->team->resource_count))
        return false;
    self->next->state = step.target;
    self->next->over = is_over(self->aim, step.target, true);
    for (uint32_t i = 0; i < self->team->resource_count; i++)
        self->next->left[i] = self->here->left[i] - cost[i];
    return true;
}

static uint32_t add_next(player *self)
{
    return lw_catalog_add(self->team->game->context, &self->play->positions, self->next,
                          self->position_size, self->err);
}

static bool add_step(player *self, uint32_t from, uint32_t outcome)
{
    self->play->cut |= self->play->steps->len == LW_MAX_WITNESS_STEPS;
    if (self->play->cut)
        return true;
    lw_game_witness_step step = {from, LW_NONE, outcome};
    if (afford(self, outcome) && (step.to = add_next(self)) == LW_NONE)
        return false;
    g_array_append_val(self->play->steps, step);
    return true;
}

/* What an outcome does to the team, from the best for it to the worst. */
typedef enum { WINNABLE, DOOMED_FOR_FREE, DOOMED_AT_A_COST, DEFEATED } harm;

static harm harm_of(player *self, uint32_t outcome)
{
    if (!afford(self, outcome))
        return DEFEATED;
    if (self->next->over)
        return lw_set_has(self->aim.right, self->next->state) ? WINNABLE : DEFEATED;
    if (lw_budgets_suffice(self->budgets, self->next->state, self->next->left))
        return WINNABLE;
    return self->team->outcomes[outcome].cost == LW_ZERO_COST ? DOOMED_FOR_FREE : DOOMED_AT_A_COST;
}

static harm worst_outcome(player *self, uint32_t move, uint32_t *outcome)
{
    harm worst = WINNABLE;
    for (uint32_t i = self->team->first_outcome[move]; i < self->team->first_outcome[move + 1];
         i++) {
        harm found = harm_of(self, i);
        if (found > worst) {
            worst = found;
            *outcome = i;
        }
    }
    return worst;
}

/* Under G a play that circles for free is the team's win, so a free reply must also come closer to
 * one that costs or defeats. */
static bool plan_chase(player *self)
{
    const lw_coalition *team = self->team;
    size_t left_size = team->resource_count * sizeof *self->chase_left;
    if (self->chase && memcmp(self->chase_left, self->here->left, left_size) == 0)
        return true;
    memcpy(self->chase_left, self->here->left, left_size);
    lw_free(self->chase);
    self->chase = lw_counter_strategy_new(team, self->err);
    LW_AUTO lw_set *safe =
        lw_set_copy(team->game->context, self->aim.right, team->state_count, self->err);
    if (!self->chase || !safe)
        return false;
    for (uint32_t move = 0, outcome = 0; move < team->move_count; move++)
        if (worst_outcome(self, move, &outcome) > DOOMED_FOR_FREE)
            self->chase[move] = outcome;
    return lw_safety_region(team, safe, self->chase, self->err);
}

static bool defeat_each_move(player *self, uint32_t from)
{
    const uint32_t *moves = &self->team->first_move[self->here->state];
    for (uint32_t move = moves[0], reply = 0; move < moves[1]; move++) {
        if (worst_outcome(self, move, &reply) == DOOMED_FOR_FREE && self->aim.op == LW_ATL_ALWAYS) {
            if (!plan_chase(self))
                return false;
            reply = self->chase[move];
        }
        if (!add_step(self, from, reply))
            return false;
    }
    return true;
}

static bool make_winning_move(player *self, uint32_t from)
{
    uint32_t move = lw_budgets_move(self->budgets, self->here->state, self->here->left);
    for (uint32_t i = self->team->first_outcome[move]; i < self->team->first_outcome[move + 1]; i++)
        if (!add_step(self, from, i))
            return false;
    return true;
}

static bool explore(player *self, const lw_set *starts)
{
    lw_game_witness *play = self->play;
    LW_SET_FOREACH (state, starts, self->team->state_count) {
        if (play->start_count == LW_MAX_WITNESS_STEPS)
            break;
        self->next->state = (uint32_t)state;
        self->next->over = is_over(self->aim, (uint32_t)state, false);
        if (add_next(self) == LW_NONE)
            return false;
        play->start_count++;
    }
    for (uint32_t from = 0; from < play->positions.count && !play->cut; from++) {
        memcpy(self->here, lw_game_witness_position(play, from), self->position_size);
        if (!self->here->over &&
            !(play->won ? make_winning_move(self, from) : defeat_each_move(self, from)))
            return false;
    }
    play->cut |= play->start_count < lw_set_count(starts, self->team->state_count);
    return true;
}

static bool fill(lw_game_witness *play, lw_atl_objective aim, const uint64_t *budget,
                 const lw_set *starts, lw_error *err)
{
    uint32_t width = play->team->resource_count;
    size_t size = sizeof(lw_position) + width * sizeof *budget;
    g_autofree lw_position *here = g_malloc0(size);
    g_autofree lw_position *next = g_malloc0(size);
    g_autofree uint64_t *chase_left = g_malloc0(size);
    for (uint32_t i = 0; budget && i < width; i++)
        next->left[i] = budget[i];
    g_autoptr(lw_budgets) budgets =
        lw_budgets_solve(play->team, aim, (lw_budget_query){budget, .focus = LW_NONE}, err);
    player self = {play, play->team, aim, budgets, size, here, next, NULL, chase_left, err};
    bool ok = budgets && explore(&self, starts);
    lw_free(self.chase);
    return ok;
}

lw_game_witness *lw_game_witness_new(const lw_game *game, uint64_t coalition, lw_atl_objective aim,
                                     const uint64_t *budget, const lw_set *starts, bool won,
                                     lw_error *err)
{
    g_autoptr(lw_game_witness) play = g_new(lw_game_witness, 1);
    *play = (lw_game_witness){lw_coalition_new(game, coalition, false, err), aim.op, won,
                              .steps = g_array_new(FALSE, FALSE, sizeof(lw_game_witness_step))};
    LW_AUTO lw_set *winnable = play->team ? lw_winning_region(play->team, aim, err) : NULL;
    if (!winnable)
        return NULL;
    /* A defeat that needs no costs is told without them. */
    lw_set_intersect(winnable, starts, game->states.count);
    play->hopeless = budget && lw_set_is_empty(winnable, game->states.count);
    if (budget && !play->hopeless) {
        lw_coalition_free(play->team);
        play->team = lw_coalition_new(game, coalition, true, err);
    }
    return play->team && fill(play, aim, budget, starts, err) ? g_steal_pointer(&play) : NULL;
}

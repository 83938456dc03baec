/* Finds, for each measure, the states whose value the graph alone makes 0, 1 or infinite. Every
 * other state has a finite value above 0, which a relative precision needs. */
#include "solvers/graph/attractor.h"
#include "solvers/unbounded/plan.h"

static lw_set *copy_states(const lw_plan *plan, const lw_set *states, lw_error *err)
{
    return lw_set_copy(plan->context, states, plan->rows->state_count, err);
}

/* Inverts a set of states in place, and passes NULL on. */
static lw_set *inverted(const lw_plan *plan, lw_set *states)
{
    if (states)
        lw_set_invert(states, plan->rows->state_count);
    return states;
}

/* A copy of `choices` (NULL for all) without those that earn. */
static lw_set *free_choices(const lw_plan *plan, const lw_set *choices, lw_error *err)
{
    lw_set *result = lw_set_copy_or_all(plan->context, choices, plan->rows->choice_count, err);
    if (result && plan->earning)
        lw_set_subtract(result, plan->earning, plan->rows->choice_count);
    return result;
}

/* The states of `among` that have an earning choice in `choices` (NULL for all). */
static lw_set *earners(const lw_plan *plan, const lw_set *among, const lw_set *choices,
                       lw_error *err)
{
    lw_set *result = lw_set_new(plan->context, plan->rows->state_count, err);
    if (!result)
        return NULL;
    LW_SET_FOREACH (state, among, plan->rows->state_count)
        LW_FOREACH_CHOICE (choice, plan->rows, state)
            if (lw_set_has(plan->earning, choice) && lw_set_admits(choices, choice))
                lw_set_add(result, state);
    return result;
}

/* The pending states without an allowed choice. */
static lw_set *stuck_states(const lw_plan *plan, lw_error *err)
{
    lw_set *stuck = lw_set_new(plan->context, plan->rows->state_count, err);
    if (stuck && plan->allowed)
        LW_SET_FOREACH (state, plan->pending, plan->rows->state_count)
            if (!lw_state_count_choices(plan->rows, state, plan->allowed))
                lw_set_add(stuck, state);
    return stuck;
}

/* The allowed choices of `states` that stay in `region`. */
static lw_set *choices_within(const lw_plan *plan, const lw_set *states, const lw_set *region,
                              lw_error *err)
{
    lw_set *result = lw_set_new(plan->context, plan->rows->choice_count, err);
    if (!result)
        return NULL;
    LW_SET_FOREACH (state, states, plan->rows->state_count)
        LW_FOREACH_CHOICE (choice, plan->rows, state)
            if (lw_set_admits(plan->allowed, choice) &&
                lw_choice_stays_in(plan->rows, choice, region))
                lw_set_add(result, choice);
    return result;
}

/* Adds the pending states with a path to `states`, and passes NULL on. */
static bool add_ancestors(const lw_plan *plan, lw_set *states, lw_error *err)
{
    lw_attractor how = {LW_SOME_CHOICE_MAY_ENTER, plan->pending, plan->allowed, NULL};
    return states && lw_attract(plan->graph, how, states, err);
}

static bool classify_probability(lw_plan *plan, lw_set **idle, lw_error *err)
{
    bool negated = plan->measure == LW_MEASURE_NOT_UNTIL;
    lw_direction direction = negated ? lw_direction_opposite(plan->direction) : plan->direction;
    lw_set **never = negated ? &plan->top : &plan->zero;
    lw_set **surely = negated ? &plan->zero : &plan->top;
    *never =
        lw_prob_greater0(plan->graph, direction, plan->pending, plan->goal, plan->allowed, err);
    if (!*never)
        return false;
    *surely = lw_prob1_within(plan->graph, direction, *never, plan->goal, plan->allowed, err);
    lw_set_invert(*never, plan->rows->state_count);
    if (!*surely)
        return false;
    /* A controller that shuns the goal has it easy in an end component, so those are not open. */
    if (plan->chain || direction == LW_MINIMIZE)
        return true;
    *idle = free_choices(plan, plan->allowed, err);
    return *idle;
}

static bool classify_least_reward(lw_plan *plan, const lw_set *goal, lw_set **idle, lw_error *err)
{
    plan->top = lw_prob1(plan->graph, LW_MAXIMIZE, plan->pending, goal, plan->allowed, err);
    plan->usable = plan->top ? choices_within(plan, plan->pending, plan->top, err) : NULL;
    inverted(plan, plan->top);
    *idle = plan->usable ? free_choices(plan, plan->usable, err) : NULL;
    plan->zero = *idle ? lw_prob1(plan->graph, LW_MAXIMIZE, plan->pending, goal, *idle, err) : NULL;
    return plan->zero;
}

/* A least total reward is finite where the run can come to rest: in the goal, without a choice, or
 * where it can go on forever for nothing. */
static bool classify_least_total(lw_plan *plan, lw_set **idle, lw_error *err)
{
    size_t size = plan->rows->state_count;
    LW_AUTO lw_set *ends = stuck_states(plan, err);
    LW_AUTO lw_set *safe = ends ? copy_states(plan, plan->pending, err) : NULL;
    LW_AUTO lw_set *zero_reward = safe ? free_choices(plan, plan->allowed, err) : NULL;
    if (!zero_reward)
        return false;
    lw_set_unite(safe, plan->goal, size);
    lw_set_unite(ends, plan->goal, size);
    LW_AUTO lw_set *rest = lw_graph_surely_safe(plan->graph, safe, ends, zero_reward, NULL, err);
    return rest && classify_least_reward(plan, rest, idle, err);
}

/* Given the infinite states, a greatest reward is 0 where nothing can be earned. */
static bool find_greatest_zero(lw_plan *plan, lw_error *err)
{
    plan->zero = earners(plan, plan->pending, plan->allowed, err);
    if (!add_ancestors(plan, plan->zero, err))
        return false;
    lw_set_unite(plan->zero, plan->top, plan->rows->state_count);
    return inverted(plan, plan->zero);
}

static bool classify_greatest_reward(lw_plan *plan, lw_error *err)
{
    plan->trap_states = inverted(plan, lw_prob_greater0(plan->graph, LW_MINIMIZE, plan->pending,
                                                        plan->goal, plan->allowed, err));
    if (!plan->trap_states)
        return false;
    plan->trap_choices = choices_within(plan, plan->trap_states, plan->trap_states, err);
    plan->top = plan->trap_choices ? copy_states(plan, plan->trap_states, err) : NULL;
    return add_ancestors(plan, plan->top, err) && find_greatest_zero(plan, err);
}

/* A greatest total reward is infinite where an end component that earns can be reached. */
static bool classify_greatest_total(lw_plan *plan, lw_set **idle, lw_error *err)
{
    const lw_mdp *rows = plan->rows;
    lw_components ends;
    if (!lw_graph_mecs(plan->graph, plan->pending, plan->allowed, &ends, idle, err))
        return false;
    lw_components_clear(&ends);
    plan->trap_states = earners(plan, plan->pending, *idle, err);
    plan->top = plan->trap_states ? inverted(plan, copy_states(plan, plan->pending, err)) : NULL;
    plan->trap_choices =
        plan->top ? lw_set_copy(plan->context, *idle, rows->choice_count, err) : NULL;
    LW_AUTO lw_set *earning_ends =
        plan->trap_choices ? lw_graph_reachable(plan->graph, plan->trap_states, NULL, *idle, err)
                           : NULL;
    if (!earning_ends)
        return false;
    for (uint32_t state = 0; state < rows->state_count; state++)
        LW_FOREACH_CHOICE (choice, rows, state)
            if (!lw_set_has(earning_ends, state) ||
                (lw_set_has(plan->trap_states, state) && !lw_set_has(plan->earning, choice)))
                lw_set_remove(plan->trap_choices, choice);
    lw_set_subtract(plan->top, plan->goal, rows->state_count);
    lw_set_unite(plan->top, plan->trap_states, rows->state_count);
    return add_ancestors(plan, plan->top, err) && find_greatest_zero(plan, err);
}

static bool find_recurrent(lw_plan *plan, lw_error *err)
{
    lw_components ends;
    plan->recurrent = lw_set_new(plan->context, plan->rows->state_count, err);
    if (!plan->recurrent ||
        !lw_graph_mecs(plan->graph, plan->pending, plan->allowed, &ends, &plan->inner, err))
        return false;
    for (uint32_t i = 0; i < ends.first[ends.count]; i++)
        lw_set_add(plan->recurrent, ends.states[i]);
    lw_components_clear(&ends);
    return true;
}

/* Where a controller can see to it that in the end a run remains in `home`, and earns nothing. */
static lw_set *can_end_in(lw_plan *plan, const lw_set *home, lw_error *err)
{
    LW_AUTO lw_set *stuck = stuck_states(plan, err);
    LW_AUTO lw_set *zero_reward = stuck ? free_choices(plan, plan->allowed, err) : NULL;
    if (!zero_reward)
        return NULL;
    plan->trap_states =
        lw_graph_surely_safe(plan->graph, home, stuck, zero_reward, &plan->trap_choices, err);
    return plan->trap_states ? lw_prob1(plan->graph, LW_MAXIMIZE, plan->pending, plan->trap_states,
                                        plan->allowed, err)
                             : NULL;
}

/* Where that happens whatever the controller does. */
static lw_set *must_end_in(const lw_plan *plan, const lw_set *home, lw_error *err)
{
    size_t size = plan->rows->state_count;
    LW_AUTO lw_set *away = stuck_states(plan, err);
    if (!away)
        return NULL;
    lw_set_unite(away, plan->recurrent, size);
    lw_set_subtract(away, home, size);
    if (plan->earning) {
        LW_AUTO lw_set *earning = earners(plan, plan->recurrent, plan->inner, err);
        if (!earning)
            return NULL;
        lw_set_unite(away, earning, size);
    }
    return add_ancestors(plan, away, err) ? inverted(plan, lw_set_take(&away)) : NULL;
}

static lw_set *ends_in(lw_plan *plan, const lw_set *home, lw_direction helpful, lw_error *err)
{
    return plan->direction == helpful && !plan->chain ? can_end_in(plan, home, err)
                                                      : must_end_in(plan, home, err);
}

static bool classify_long_run(lw_plan *plan, lw_error *err)
{
    size_t size = plan->rows->state_count;
    LW_AUTO lw_set *home = copy_states(plan, plan->pending, err);
    if (!home || !find_recurrent(plan, err))
        return false;
    if (plan->measure == LW_MEASURE_LONG_RUN_REWARD) {
        plan->top = lw_set_new(plan->context, size, err);
    } else {
        plan->top = ends_in(plan, plan->goal, LW_MAXIMIZE, err);
        lw_set_subtract(home, plan->goal, size);
    }
    plan->zero = plan->top ? ends_in(plan, home, LW_MINIMIZE, err) : NULL;
    return plan->zero;
}

static bool classify_measure(lw_plan *plan, lw_set **idle, lw_error *err)
{
    bool least = plan->direction == LW_MINIMIZE && !plan->chain;
    switch (plan->measure) {
    case LW_MEASURE_UNTIL:
    case LW_MEASURE_NOT_UNTIL:
        return classify_probability(plan, idle, err);
    case LW_MEASURE_REWARD_UNTIL:
        return least ? classify_least_reward(plan, plan->goal, idle, err)
                     : classify_greatest_reward(plan, err);
    case LW_MEASURE_TOTAL_REWARD:
        return least ? classify_least_total(plan, idle, err)
                     : classify_greatest_total(plan, idle, err);
    default:
        return classify_long_run(plan, err);
    }
}

bool lw_plan_precompute(lw_plan *plan, lw_set **idle, lw_error *err)
{
    if (!classify_measure(plan, idle, err))
        return false;
    if (!plan->usable && plan->allowed) {
        plan->usable = lw_set_copy(plan->context, plan->allowed, plan->rows->choice_count, err);
        if (!plan->usable)
            return false;
    }
    plan->open = copy_states(plan, plan->pending, err);
    if (!plan->open)
        return false;
    lw_set_subtract(plan->open, plan->zero, plan->rows->state_count);
    lw_set_subtract(plan->open, plan->top, plan->rows->state_count);
    return true;
}

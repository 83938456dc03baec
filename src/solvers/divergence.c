#include "solvers/divergence.h"

#include <assert.h>

#include "solvers/graph/attractor_policy.h"
#include "solvers/rows.h"

/* The states of the MECs inside `within` that have a tick, and in `*inner` the MECs' choices.
 * Without `inner` it takes SCCs, which are enough for a single run. */
static lw_set *recurrent_states(lw_graph *graph, const lw_set *ticks, const lw_set *within,
                                const lw_set *allowed, lw_set **inner, lw_error *err)
{
    g_auto(lw_components) parts = {0};
    if (inner ? !lw_graph_mecs(graph, within, allowed, &parts, inner, err)
              : !lw_graph_sccs(graph, NULL, within, allowed, &parts, err))
        return NULL;
    const lw_mdp *rows = lw_graph_rows(graph);
    lw_set *states = lw_set_new(lw_graph_context(graph), rows->state_count, err);
    for (uint32_t k = 0; states && k < parts.count; k++) {
        bool has_tick = false;
        for (uint32_t i = parts.first[k]; i < parts.first[k + 1]; i++)
            LW_FOREACH_CHOICE (choice, rows, parts.states[i])
                if (lw_set_has(ticks, choice) && lw_set_admits(inner ? *inner : allowed, choice))
                    LW_FOREACH_ENTRY (entry, rows, choice)
                        has_tick |= parts.of_state[rows->target[entry]] == k;
        for (uint32_t i = parts.first[k]; has_tick && i < parts.first[k + 1]; i++)
            lw_set_add(states, parts.states[i]);
    }
    return states;
}

/* The states from which some run comes to a tick, or to `goal`. */
static lw_set *may_tick(lw_graph *graph, const lw_set *ticks, const lw_set *goal,
                        const lw_set *allowed, lw_error *err)
{
    const lw_mdp *rows = lw_graph_rows(graph);
    LW_AUTO lw_set *target = lw_set_new(lw_graph_context(graph), rows->state_count, err);
    for (uint32_t state = 0; target && state < rows->state_count; state++)
        LW_FOREACH_CHOICE (choice, rows, state)
            if (lw_set_has(ticks, choice) && lw_set_has(allowed, choice))
                lw_set_add(target, state);
    if (target && goal)
        lw_set_unite(target, goal, rows->state_count);
    return target ? lw_graph_until(graph, LW_SOME_RUN, NULL, target, allowed, err) : NULL;
}

lw_set *lw_divergent_states(lw_graph *graph, const lw_set *ticks, const lw_set *goal,
                            lw_set **allowed, lw_error *err)
{
    const lw_mdp *rows = lw_graph_rows(graph);
    if (!*allowed)
        *allowed = lw_set_copy_or_all(lw_graph_context(graph), NULL, rows->choice_count, err);
    /* If every state may tick, time diverges under a controller that chooses at random. */
    LW_AUTO lw_set *possible = *allowed ? may_tick(graph, ticks, goal, *allowed, err) : NULL;
    if (!possible || lw_set_count(possible, rows->state_count) == rows->state_count)
        return lw_set_take(&possible);
    LW_AUTO lw_set *inner = NULL;
    LW_AUTO lw_set *target = recurrent_states(graph, ticks, NULL, *allowed, &inner, err);
    if (!target)
        return NULL;
    if (goal)
        lw_set_unite(target, goal, rows->state_count);
    lw_set *states = lw_prob1(graph, LW_MAXIMIZE, NULL, target, *allowed, err);
    for (uint32_t state = 0; states && state < rows->state_count; state++)
        LW_FOREACH_CHOICE (choice, rows, state)
            if (!(goal && lw_set_has(goal, state)) && !lw_choice_stays_in(rows, choice, states))
                lw_set_remove(*allowed, choice);
    return states;
}

lw_set *lw_product_ticks(const lw_product *product, const lw_set *ticks, lw_error *err)
{
    lw_set *lifted = lw_set_new(lw_graph_context(product->graph), product->mdp.choice_count, err);
    for (uint32_t choice = 0; lifted && choice < product->mdp.choice_count; choice++)
        if (product->choice[choice] == LW_NONE || lw_set_has(ticks, product->choice[choice]))
            lw_set_add(lifted, choice);
    return lifted;
}

void lw_restatement_clear(lw_restatement *restatement)
{
    lw_free(restatement->stay);
    lw_free(restatement->goal);
    lw_free(restatement->recurrent);
    lw_free(restatement->inner);
    *restatement = (lw_restatement){0};
}

static bool gains_by_staying(const lw_objective *objective)
{
    bool staying_is_least =
        objective->measure == LW_MEASURE_UNTIL || objective->measure == LW_MEASURE_TOTAL_REWARD;
    return staying_is_least == (objective->direction == LW_MINIMIZE);
}

/* A pta earns all its rewards by choices, or under a controller's coin by entries. */
static lw_set *unrewarded_choices(lw_graph *graph, const lw_rewards *rewards, const lw_set *allowed,
                                  lw_error *err)
{
    assert(!rewards->state);
    uint32_t count = lw_graph_rows(graph)->choice_count;
    const double *values = lw_weights_values(rewards->values);
    lw_set *choices = lw_set_copy_or_all(lw_graph_context(graph), allowed, count, err);
    for (uint32_t choice = 0; choices && rewards->choice && choice < count; choice++)
        if (values[rewards->choice[choice]] != 0)
            lw_set_remove(choices, choice);
    for (uint32_t choice = 0; choices && rewards->entry && choice < count; choice++)
        LW_FOREACH_ENTRY (entry, lw_graph_rows(graph), choice)
            if (values[rewards->entry[entry]] != 0)
                lw_set_remove(choices, choice);
    return choices;
}

static bool find_recurrent(lw_graph *graph, const lw_set *ticks, const lw_rewards *rewards,
                           bool for_runs, const lw_objective *objective, lw_restatement *found,
                           lw_error *err)
{
    const lw_set *allowed = objective->allowed;
    LW_AUTO lw_set *unrewarded = NULL;
    if (objective->measure == LW_MEASURE_TOTAL_REWARD) {
        allowed = unrewarded = unrewarded_choices(graph, rewards, allowed, err);
        if (!unrewarded)
            return false;
    }
    found->recurrent =
        recurrent_states(graph, ticks, found->stay, allowed, for_runs ? NULL : &found->inner, err);
    return found->recurrent != NULL;
}

/* Fails if time can stop before the objective is settled. If not, there is nothing to restate. */
static bool refuse_stopping_time(lw_graph *graph, const lw_set *ticks,
                                 const lw_objective *objective, lw_error *err)
{
    uint32_t count = lw_graph_rows(graph)->choice_count;
    LW_AUTO lw_set *open = lw_graph_before_goal(graph, objective->stay, objective->goal, err);
    LW_AUTO lw_set *instant =
        open ? lw_set_copy_or_all(lw_graph_context(graph), objective->allowed, count, err) : NULL;
    if (!instant)
        return false;
    lw_set_subtract(instant, ticks, count);
    g_auto(lw_components) mecs = {0};
    if (!lw_graph_mecs(graph, open, instant, &mecs, NULL, err))
        return false;
    return mecs.count == 0 ||
           lw_unsupported(err, LW_NOWHERE,
                          "where commands can repeat for ever while no time passes, negative "
                          "rewards are supported only for the least reward up to a goal");
}

/* With R the recurrent states:
 *   min P(stay U goal)   = 1 - max P(reach R, or leave stay, before goal)
 *   max reward to goal   = max total reward, which is infinite once in R
 *   min total reward     = min reward to R, where staying earns nothing */
bool lw_restate_for_divergence(lw_graph *graph, const lw_set *ticks, const lw_rewards *rewards,
                               bool for_runs, lw_objective *objective, lw_restatement *restatement,
                               lw_error *err)
{
    *restatement = (lw_restatement){0};
    bool must_reach = objective->measure == LW_MEASURE_REWARD_UNTIL && !gains_by_staying(objective);
    if (rewards && rewards->negative && !must_reach)
        return refuse_stopping_time(graph, ticks, objective, err);
    if (!gains_by_staying(objective))
        return true;
    uint32_t size = lw_graph_rows(graph)->state_count;
    lw_set *stay = restatement->stay =
        lw_graph_before_goal(graph, objective->stay, objective->goal, err);
    lw_set *goal = restatement->goal = stay ? lw_set_new(lw_graph_context(graph), size, err) : NULL;
    if (!goal || !find_recurrent(graph, ticks, rewards, for_runs, objective, restatement, err))
        return false;
    if (objective->goal)
        lw_set_unite(goal, objective->goal, size);
    if (objective->measure == LW_MEASURE_REWARD_UNTIL) {
        lw_set_subtract(stay, restatement->recurrent, size);
        objective->measure = LW_MEASURE_TOTAL_REWARD;
    } else if (objective->measure == LW_MEASURE_TOTAL_REWARD) {
        lw_set_unite(goal, restatement->recurrent, size);
        objective->measure = LW_MEASURE_REWARD_UNTIL;
    } else {
        lw_set_unite(goal, stay, size);
        lw_set_invert(goal, size);
        lw_set_unite(goal, restatement->recurrent, size);
        objective->measure =
            objective->measure == LW_MEASURE_UNTIL ? LW_MEASURE_NOT_UNTIL : LW_MEASURE_UNTIL;
    }
    objective->stay = stay;
    objective->goal = goal;
    return true;
}

bool lw_divergence_init(lw_divergence *divergence, lw_graph *graph, const lw_product *product,
                        const lw_set *ticks, const lw_rewards *rewards, bool for_runs,
                        lw_objective *objective, lw_error *err)
{
    *divergence = (lw_divergence){.original = *objective, .ticks = ticks};
    if (!ticks)
        return true;
    if (product)
        divergence->ticks = divergence->lifted = lw_product_ticks(product, ticks, err);
    return divergence->ticks &&
           lw_restate_for_divergence(graph, divergence->ticks, rewards, for_runs, objective,
                                     &divergence->restatement, err);
}

void lw_divergence_clear(lw_divergence *divergence)
{
    lw_free(divergence->lifted);
    lw_restatement_clear(&divergence->restatement);
}

/* The states from which the policy may come to a tick or leave `open`. */
static lw_set *find_diverging(lw_graph *graph, const lw_set *ticks, const uint32_t *policy,
                              const lw_set *open, lw_error *err)
{
    lw_context *context = lw_graph_context(graph);
    const lw_mdp *rows = lw_graph_rows(graph);
    LW_AUTO lw_set *taken = lw_set_new(context, rows->choice_count, err);
    LW_AUTO lw_set *target = taken ? lw_set_new(context, rows->state_count, err) : NULL;
    for (uint32_t state = 0; target && state < rows->state_count; state++) {
        uint32_t choice = lw_set_has(open, state) ? policy[state] : LW_NONE;
        if (choice == LW_NONE || lw_set_has(ticks, choice))
            lw_set_add(target, state);
        else
            lw_set_add(taken, choice);
    }
    return target ? lw_graph_until(graph, LW_SOME_RUN, NULL, target, taken, err) : NULL;
}

/* An optimal policy stops time only in the recurrent states, where the restated objective is
 * settled; where all choices are equally bad; or to collect an infinite reward. In the first two
 * cases it gets a tick, or an attractor policy towards one. */
bool lw_make_divergent(lw_graph *graph, const lw_set *ticks, const lw_objective *objective,
                       const lw_restatement *restatement, const lw_bounds *values, uint32_t *policy,
                       lw_error *err)
{
    const lw_mdp *rows = lw_graph_rows(graph);
    const lw_set *recurrent = restatement->recurrent;
    LW_AUTO lw_set *open = lw_graph_before_goal(graph, objective->stay, objective->goal, err);
    LW_AUTO lw_set *usable =
        lw_set_copy_or_all(lw_graph_context(graph), objective->allowed, rows->choice_count, err);
    if (!open || !usable)
        return false;
    if (objective->wanted)
        lw_set_intersect(open, objective->wanted, rows->state_count);
    if (recurrent)
        lw_set_subtract(open, recurrent, rows->state_count);
    LW_AUTO lw_set *diverges = find_diverging(graph, ticks, policy, open, err);
    if (!diverges)
        return false;
    LW_SET_FOREACH (state, open, rows->state_count)
        if (!lw_set_has(diverges, state) && objective->direction == LW_MAXIMIZE &&
            isinf(values[state].lower))
            return lw_unsupported(err, LW_NOWHERE,
                                  "the greatest reward is infinite because commands that take no "
                                  "time can earn it again and again, which no controller that "
                                  "lets time pass does for ever");
    LW_SET_FOREACH (state, recurrent, recurrent ? rows->state_count : 0) {
        lw_set_remove(diverges, state);
        LW_FOREACH_CHOICE (choice, rows, state)
            if (!lw_set_has(restatement->inner, choice))
                lw_set_remove(usable, choice);
    }
    for (uint32_t state = 0; state < rows->state_count; state++)
        LW_FOREACH_CHOICE (choice, rows, state)
            if (!lw_set_has(diverges, state) && lw_set_has(usable, choice) &&
                lw_set_has(ticks, choice)) {
                policy[state] = choice;
                lw_set_add(diverges, state);
            }
    return lw_attractor_policy(graph, usable, NULL, diverges, policy, err);
}

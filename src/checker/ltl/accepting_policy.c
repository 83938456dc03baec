#include "checker/ltl/accepting_policy.h"

#include <glib.h>

#include "solvers/graph/attractor_policy.h"
#include "solvers/rows.h"

bool lw_accepting_policy_begin(lw_accepting_policy *policy, const lw_product *product,
                               lw_error *err)
{
    policy->node_of = LW_NEW(policy->graph->context, uint32_t, product->mdp.state_count, err);
    for (uint32_t state = 0; policy->node_of && state < product->mdp.state_count; state++)
        policy->node_of[state] = LW_NONE;
    return policy->node_of != NULL;
}

/* `node_of` is by state of `rows`. */
static bool add_node(lw_policy_graph *graph, lw_policy_node node, const lw_mdp *rows,
                     uint32_t choice, const uint32_t *node_of, lw_error *err)
{
    uint32_t *next = lw_policy_graph_add(graph, node, err);
    if (!next)
        return false;
    LW_FOREACH_ENTRY (entry, rows, choice)
        *next++ = node_of[rows->target[entry]];
    return true;
}

bool lw_accepting_policy_add_guess(lw_accepting_policy *policy, const lw_product *product,
                                   uint32_t guess, const lw_product *guessed, const lw_set *inner,
                                   const lw_set *round_ends, lw_error *err)
{
    lw_policy_graph *graph = policy->graph;
    const lw_mdp *rows = &guessed->mdp;
    uint32_t size = rows->state_count, count = graph->count;
    LW_AUTO lw_set *winning = lw_set_copy(graph->context, round_ends, size, err);
    LW_AUTO uint32_t *choices = winning ? LW_NEW(graph->context, uint32_t, size, err) : NULL;
    LW_AUTO uint32_t *node_of = choices ? LW_NEW(graph->context, uint32_t, size, err) : NULL;
    if (!node_of || !lw_attractor_policy(guessed->graph, inner, NULL, winning, choices, err))
        return false;
    LW_SET_FOREACH (state, round_ends, size)
        choices[state] =
            (uint32_t)lw_set_next(inner, rows->choice_count, rows->first_choice[state]);
    LW_SET_FOREACH (state, winning, size)
        node_of[state] = count++;
    LW_SET_FOREACH (state, winning, size) {
        uint32_t outer = guessed->state[state];
        lw_policy_node node = {product->state[outer],
                               product->choice[guessed->choice[choices[state]]],
                               .memory = {product->memory[outer] | (uint64_t)(guess + 1) << 32,
                                          guessed->memory[state]}};
        if (!add_node(graph, node, rows, choices[state], node_of, err))
            return false;
        policy->node_of[outer] = MIN(policy->node_of[outer], node_of[state]);
    }
    return true;
}

bool lw_accepting_policy_finish(lw_accepting_policy *policy, const lw_product *product,
                                const lw_set *inner, lw_error *err)
{
    lw_policy_graph *graph = policy->graph;
    uint32_t size = product->mdp.state_count, first = graph->count, count = first;
    LW_AUTO lw_set *winning = lw_set_new(graph->context, size, err);
    LW_AUTO uint32_t *choices = winning ? LW_NEW(graph->context, uint32_t, size, err) : NULL;
    if (!choices)
        return false;
    for (uint32_t state = 0; state < size; state++)
        if (policy->node_of[state] != LW_NONE)
            lw_set_add(winning, state);
    if (!lw_attractor_policy(product->graph, inner, NULL, winning, choices, err))
        return false;
    LW_SET_FOREACH (state, winning, size)
        if (policy->node_of[state] == LW_NONE)
            policy->node_of[state] = count++;
    LW_SET_FOREACH (state, winning, size) {
        if (policy->node_of[state] < first)
            continue;
        lw_policy_node node = {product->state[state], product->choice[choices[state]],
                               .memory = {product->memory[state]}};
        if (!add_node(graph, node, &product->mdp, choices[state], policy->node_of, err))
            return false;
    }
    return true;
}

/* First policies for policy iteration: greedy, and then proper or unichain by an attractor. */
#include <glib.h>

#include "solvers/graph/attractor_policy.h"
#include "solvers/unbounded/equations.h"

enum { WALK_STEPS_PER_VERTEX = 8 };

LW_INLINE lw_pair choice_value(const void *user, uint32_t vertex, uint32_t choice)
{
    (void)vertex;
    const lw_equations *eq = user;
    return lw_expectation(eq->reward[choice], eq->first_entry[choice], eq->first_entry[choice + 1],
                          eq->probability, eq->target, (const lw_pair *)eq->x);
}

void lw_make_policy_greedy(lw_equations *eq)
{
    for (uint32_t vertex = 0; vertex < eq->vertex_count; vertex++) {
        eq->policy[vertex] = eq->first_choice[vertex];
        lw_bellman_backup(lw_equations_bellman(eq), vertex, choice_value, eq, &eq->policy[vertex]);
    }
}

/* Copies the graph, with one more state that stands for all that is outside. */
static bool copy_graph(const lw_equations *eq, lw_mdp *rows, lw_error *err)
{
    uint32_t outside = eq->vertex_count;
    *rows = (lw_mdp){.state_count = outside + 1, .choice_count = eq->choice_count};
    size_t entries = (size_t)eq->entry_count + eq->choice_count;
    if (!LW_RESERVE(eq->context, rows->first_choice, (size_t)outside + 2, err) ||
        !LW_RESERVE(eq->context, rows->first_entry, (size_t)eq->choice_count + 1, err) ||
        !LW_RESERVE(eq->context, rows->target, entries, err))
        return false;
    memcpy(rows->first_choice, eq->first_choice, (outside + 1) * sizeof *rows->first_choice);
    rows->first_choice[outside + 1] = eq->choice_count;
    for (uint32_t choice = 0; choice < eq->choice_count; choice++) {
        LW_FOREACH_ENTRY (entry, eq, choice)
            rows->target[rows->entry_count++] = eq->target[entry];
        if (eq->exit_probability[choice] > 0)
            rows->target[rows->entry_count++] = outside;
        rows->first_entry[choice + 1] = rows->entry_count;
    }
    return true;
}

/* Moves `*reference` into a BSCC of the choices in `current`. */
static bool move_reference(lw_graph *graph, const lw_set *current, uint32_t *reference,
                           lw_error *err)
{
    lw_components bsccs;
    if (!lw_graph_mecs(graph, NULL, current, &bsccs, NULL, err))
        return false;
    uint32_t present = bsccs.of_state[*reference];
    if (present == LW_NONE || bsccs.count > 1)
        *reference = bsccs.states[bsccs.first[present == 0]];
    lw_components_clear(&bsccs);
    return true;
}

/* Keeps each choice from which runs come to `*aim`. In a MEC, that is first moved into a BSCC. */
static bool attract_policy(lw_equations *eq, uint32_t *aim, lw_error *err)
{
    lw_context *context = eq->context;
    LW_AUTO lw_set *attracted = lw_set_new(context, eq->vertex_count + 1, err);
    LW_AUTO lw_set *current = attracted ? lw_set_new(context, eq->choice_count, err) : NULL;
    if (!current)
        return false;
    for (uint32_t vertex = 0; vertex < eq->vertex_count; vertex++)
        lw_set_add(current, eq->policy[vertex]);
    lw_mdp rows;
    bool ok = copy_graph(eq, &rows, err);
    lw_graph *graph = lw_graph_new(context, &rows);
    ok = ok && (!eq->long_run || move_reference(graph, current, aim, err));
    lw_set_add(attracted, *aim);
    ok = ok && lw_attractor_policy(graph, NULL, current, attracted, eq->policy, err);
    lw_graph_free(graph);
    lw_mdp_clear(&rows);
    return ok;
}

bool lw_make_policy_proper(lw_equations *eq, lw_error *err)
{
    uint32_t outside = eq->vertex_count;
    return lw_equations_are_linear(eq) || attract_policy(eq, &outside, err);
}

bool lw_make_policy_unichain(lw_equations *eq, uint32_t *reference, lw_error *err)
{
    return lw_equations_are_linear(eq) || attract_policy(eq, reference, err);
}

uint32_t lw_find_frequent_vertex(const lw_equations *eq, uint32_t from)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(0);
    for (uint64_t left = (uint64_t)eq->vertex_count * WALK_STEPS_PER_VERTEX; left; left--) {
        uint32_t choice = eq->policy[from], entry = eq->first_entry[choice];
        if (entry == eq->first_entry[choice + 1])
            break;
        double rest = g_rand_double(random) - eq->probability[entry];
        while (rest > 0 && entry + 1 < eq->first_entry[choice + 1])
            rest -= eq->probability[++entry];
        from = eq->target[entry];
    }
    return from;
}

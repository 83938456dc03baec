#include "solvers/unbounded/policy_iteration/aggregation.h"

#include <glib.h>

/* Union-find with path halving. A root is the least vertex of its class. */
static uint32_t find_root(uint32_t *parent, uint32_t vertex)
{
    while (parent[vertex] != vertex)
        vertex = parent[vertex] = parent[parent[vertex]];
    return vertex;
}

/* Inside a class such a choice would earn for ever. */
static bool earns_by_staying(const lw_equations *eq, uint32_t vertex)
{
    LW_FOREACH_CHOICE (choice, eq, vertex)
        if (eq->maximize && eq->reward[choice] > 0 && eq->exit_probability[choice] == 0)
            return true;
    return false;
}

uint32_t lw_find_level_sets(const lw_equations *eq, const lw_precise_vector *values,
                            long double tolerance, uint32_t *class_of)
{
    uint32_t *parent = class_of, count = 0;
    for (uint32_t vertex = 0; vertex < eq->vertex_count; vertex++)
        parent[vertex] = vertex;
    for (uint32_t vertex = 0; vertex < eq->vertex_count; vertex++) {
        if (earns_by_staying(eq, vertex))
            continue;
        long double most = tolerance * values->rounded[vertex] + LW_NEGLIGIBLE_GAP * 1e-5;
        uint32_t end = eq->first_entry[eq->first_choice[vertex + 1]];
        for (uint32_t entry = eq->first_entry[eq->first_choice[vertex]]; entry < end; entry++) {
            uint32_t target = eq->target[entry];
            uint32_t a = find_root(parent, vertex), b = find_root(parent, target);
            if (a != b && fabsl(lw_precise_vector_difference(values, vertex, target)) <= most &&
                !earns_by_staying(eq, target))
                parent[MAX(a, b)] = MIN(a, b);
        }
    }
    for (uint32_t vertex = 0; vertex < eq->vertex_count; vertex++)
        class_of[vertex] = parent[vertex] == vertex ? count++ : class_of[parent[vertex]];
    return count;
}

/* Divides out the entries that stay in the class. A choice that has no others is dropped. */
static void append_choice(lw_equations *quotient, const lw_equations *eq, const uint32_t *class_of,
                          uint32_t number, uint32_t choice)
{
    double total = eq->exit_probability[choice];
    LW_FOREACH_ENTRY (entry, eq, choice)
        total += class_of[eq->target[entry]] != number ? eq->probability[entry] : 0;
    if (total == 0)
        return;
    LW_FOREACH_ENTRY (entry, eq, choice) {
        if (class_of[eq->target[entry]] == number)
            continue;
        quotient->target[quotient->entry_count] = class_of[eq->target[entry]];
        quotient->probability[quotient->entry_count++] = eq->probability[entry] / total;
    }
    double reward = eq->reward[choice] / total;
    quotient->in_range &= reward <= DBL_MAX;
    quotient->exit_probability[quotient->choice_count] = eq->exit_probability[choice] / total;
    quotient->reward[quotient->choice_count] = reward;
    quotient->first_entry[++quotient->choice_count] = quotient->entry_count;
}

bool lw_equations_aggregate(lw_equations *quotient, const lw_equations *eq,
                            const uint32_t *class_of, uint32_t class_count, lw_error *err)
{
    lw_context *context = eq->context;
    *quotient = (lw_equations){.context = context,
                               .maximize = eq->maximize,
                               .in_range = true,
                               .vertex_count = class_count,
                               .rounding = eq->rounding};
    LW_AUTO uint32_t *next = LW_NEW(context, uint32_t, eq->vertex_count, err);
    if (!next || !lw_equations_reserve(quotient, eq->choice_count, eq->entry_count, err))
        return false;
    /* Until a class has its rows, `policy` has the head of the list of its vertices. */
    memset(quotient->policy, 0xff, class_count * sizeof *quotient->policy);
    for (uint32_t vertex = eq->vertex_count; vertex-- > 0;) {
        next[vertex] = quotient->policy[class_of[vertex]];
        quotient->policy[class_of[vertex]] = vertex;
    }
    for (uint32_t number = 0; number < class_count; number++) {
        for (uint32_t vertex = quotient->policy[number]; vertex != LW_NONE; vertex = next[vertex])
            LW_FOREACH_CHOICE (choice, eq, vertex)
                append_choice(quotient, eq, class_of, number, choice);
        quotient->first_choice[number + 1] = quotient->choice_count;
    }
    return true;
}

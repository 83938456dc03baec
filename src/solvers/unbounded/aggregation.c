#include "solvers/unbounded/aggregation.h"

#include <glib.h>

/* Union-find with path halving. A root is the least node of its class. */
static uint32_t find_root(uint32_t *parent, uint32_t node)
{
    while (parent[node] != node)
        node = parent[node] = parent[parent[node]];
    return node;
}

/* Inside a class such a choice would earn for ever. */
static bool earns_by_staying(const lw_block *block, uint32_t node)
{
    LW_FOREACH_CHOICE (choice, block, node)
        if (block->maximize && block->gain[choice] > 0 && block->leak[choice] == 0)
            return true;
    return false;
}

uint32_t lw_find_level_sets(const lw_block *block, const lw_precise_vector *values,
                            long double tolerance, uint32_t *class_of)
{
    uint32_t *parent = class_of, count = 0;
    for (uint32_t node = 0; node < block->node_count; node++)
        parent[node] = node;
    for (uint32_t node = 0; node < block->node_count; node++) {
        if (earns_by_staying(block, node))
            continue;
        long double most = tolerance * values->rounded[node] + LW_NEGLIGIBLE_GAP * 1e-5;
        uint32_t end = block->first_entry[block->first_choice[node + 1]];
        for (uint32_t entry = block->first_entry[block->first_choice[node]]; entry < end; entry++) {
            uint32_t target = block->target[entry];
            uint32_t a = find_root(parent, node), b = find_root(parent, target);
            if (a != b && fabsl(lw_precise_vector_difference(values, node, target)) <= most &&
                !earns_by_staying(block, target))
                parent[MAX(a, b)] = MIN(a, b);
        }
    }
    for (uint32_t node = 0; node < block->node_count; node++)
        class_of[node] = parent[node] == node ? count++ : class_of[parent[node]];
    return count;
}

/* Divides out the entries that stay in the class. A choice that has no others is dropped. */
static void append_choice(lw_block *quotient, const lw_block *block, const uint32_t *class_of,
                          uint32_t number, uint32_t choice)
{
    double total = block->leak[choice];
    LW_FOREACH_ENTRY (entry, block, choice)
        total += class_of[block->target[entry]] != number ? block->chance[entry] : 0;
    if (total == 0)
        return;
    LW_FOREACH_ENTRY (entry, block, choice) {
        if (class_of[block->target[entry]] == number)
            continue;
        quotient->target[quotient->entry_count] = class_of[block->target[entry]];
        quotient->chance[quotient->entry_count++] = block->chance[entry] / total;
    }
    double gain = block->gain[choice] / total;
    quotient->in_range &= gain <= DBL_MAX;
    quotient->leak[quotient->choice_count] = block->leak[choice] / total;
    quotient->gain[quotient->choice_count] = gain;
    quotient->first_entry[++quotient->choice_count] = quotient->entry_count;
}

bool lw_block_aggregate(lw_block *quotient, const lw_block *block, const uint32_t *class_of,
                        uint32_t class_count, lw_error *err)
{
    lw_context *context = block->context;
    *quotient = (lw_block){.context = context,
                           .maximize = block->maximize,
                           .in_range = true,
                           .node_count = class_count,
                           .rounding = block->rounding};
    LW_AUTO uint32_t *next = LW_NEW(context, uint32_t, block->node_count, err);
    if (!next || !lw_block_reserve(quotient, block->choice_count, block->entry_count, err))
        return false;
    /* Until a class has its rows, `policy` has the head of the list of its nodes. */
    memset(quotient->policy, 0xff, class_count * sizeof *quotient->policy);
    for (uint32_t node = block->node_count; node-- > 0;) {
        next[node] = quotient->policy[class_of[node]];
        quotient->policy[class_of[node]] = node;
    }
    for (uint32_t number = 0; number < class_count; number++) {
        for (uint32_t node = quotient->policy[number]; node != LW_NONE; node = next[node])
            LW_FOREACH_CHOICE (choice, block, node)
                append_choice(quotient, block, class_of, number, choice);
        quotient->first_choice[number + 1] = quotient->choice_count;
    }
    return true;
}

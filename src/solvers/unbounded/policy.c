/* Choosing a policy for a block. */
#include <glib.h>

#include "solvers/graph/steer.h"
#include "solvers/unbounded/block.h"

enum { WANDER_STEPS_PER_NODE = 8 };

void lw_block_choose_greedily(lw_block *block)
{
    for (uint32_t node = 0; node < block->node_count; node++) {
        double best = -INFINITY;
        block->policy[node] = block->first_choice[node];
        LW_FOREACH_CHOICE (choice, block, node) {
            double value = block->gain[choice];
            LW_FOREACH_ENTRY (entry, block, choice) {
                lw_bounds x = block->x[block->target[entry]];
                value += block->chance[entry] * (block->maximize ? x.lower : x.upper);
            }
            double merit = block->maximize ? value : -value;
            if (merit > best) {
                best = merit;
                block->policy[node] = choice;
            }
        }
    }
}

/* Copies the block's graph, with one more state that stands for all that is outside. */
static bool copy_graph(const lw_block *block, lw_mdp *rows, lw_error *err)
{
    uint32_t outside = block->node_count;
    *rows = (lw_mdp){.state_count = outside + 1, .choice_count = block->choice_count};
    size_t entries = (size_t)block->entry_count + block->choice_count;
    if (!LW_RESERVE(block->context, rows->first_choice, (size_t)outside + 2, err) ||
        !LW_RESERVE(block->context, rows->first_entry, (size_t)block->choice_count + 1, err) ||
        !LW_RESERVE(block->context, rows->target, entries, err))
        return false;
    memcpy(rows->first_choice, block->first_choice, (outside + 1) * sizeof *rows->first_choice);
    rows->first_choice[outside + 1] = block->choice_count;
    for (uint32_t choice = 0; choice < block->choice_count; choice++) {
        LW_FOREACH_ENTRY (entry, block, choice)
            rows->target[rows->entry_count++] = block->target[entry];
        if (block->leak[choice] > 0)
            rows->target[rows->entry_count++] = outside;
        rows->first_entry[choice + 1] = rows->entry_count;
    }
    return true;
}

/* Moves `*hub` into a bottom component of the choices in `current`. */
static bool move_hub(lw_graph *graph, const lw_set *current, uint32_t *hub, lw_error *err)
{
    lw_components bottoms;
    if (!lw_graph_end_components(graph, NULL, current, &bottoms, NULL, err))
        return false;
    uint32_t present = bottoms.of_state[*hub];
    if (present == LW_NONE || bottoms.count > 1)
        *hub = bottoms.states[bottoms.first[present == 0]];
    lw_components_clear(&bottoms);
    return true;
}

/* Steers to `*aim`, which a closed block first moves. */
static bool steer_policy(lw_block *block, uint32_t *aim, lw_error *err)
{
    lw_context *context = block->context;
    LW_AUTO lw_set *steered = lw_set_new(context, block->node_count + 1, err);
    LW_AUTO lw_set *current = steered ? lw_set_new(context, block->choice_count, err) : NULL;
    if (!current)
        return false;
    for (uint32_t node = 0; node < block->node_count; node++)
        lw_set_add(current, block->policy[node]);
    lw_mdp rows;
    bool ok = copy_graph(block, &rows, err);
    lw_graph *graph = lw_graph_new(context, &rows);
    ok = ok && (!block->closed || move_hub(graph, current, aim, err));
    lw_set_add(steered, *aim);
    ok = ok && lw_steer(graph, NULL, current, steered, block->policy, err);
    lw_graph_free(graph);
    lw_mdp_clear(&rows);
    return ok;
}

bool lw_block_make_policy_leave(lw_block *block, lw_error *err)
{
    uint32_t outside = block->node_count;
    return lw_block_is_chain(block) || steer_policy(block, &outside, err);
}

bool lw_block_make_policy_recur(lw_block *block, uint32_t *hub, lw_error *err)
{
    return lw_block_is_chain(block) || steer_policy(block, hub, err);
}

uint32_t lw_block_wander(const lw_block *block, uint32_t from)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(0);
    for (uint64_t left = (uint64_t)block->node_count * WANDER_STEPS_PER_NODE; left; left--) {
        uint32_t choice = block->policy[from], entry = block->first_entry[choice];
        if (entry == block->first_entry[choice + 1])
            break;
        double rest = g_rand_double(random) - block->chance[entry];
        while (rest > 0 && entry + 1 < block->first_entry[choice + 1])
            rest -= block->chance[++entry];
        from = block->target[entry];
    }
    return from;
}

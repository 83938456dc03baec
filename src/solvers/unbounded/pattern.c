/* Markowitz's rule: eliminate first the nodes with the least product of sources and targets. Each
 * round takes all that are under a bar, and then raises it. */
#include "solvers/unbounded/pattern.h"

#include <glib.h>

enum {
    NODE_COST = 60,
    STEP_COST = 2,
    LEAST_POOL_LIMIT = 1 << 26,
    POOL_PER_ENTRY = 32,
};

void lw_pattern_clear(lw_pattern *pattern)
{
    lw_free(pattern->nodes);
    lw_free(pattern->order);
    lw_free(pattern->waiting);
    lw_free(pattern->pool);
    *pattern = (lw_pattern){0};
}

static bool enlarge(lw_pattern *pattern, lw_pattern_list *list, lw_error *err)
{
    uint32_t room = MAX(4, 2 * list->room);
    if (room > pattern->pool_room - pattern->pool_size) {
        size_t wanted = (size_t)pattern->pool_size + room + 1024;
        if (wanted > UINT32_MAX)
            return lw_unsupported(err, LW_NOWHERE, "elimination needs over 2^32 entries");
        if (!LW_RESERVE(pattern->context, pattern->pool, wanted, err))
            return false;
        pattern->pool_room = wanted;
    }
    memcpy(pattern->pool + pattern->pool_size, pattern->pool + list->at,
           list->count * sizeof *pattern->pool);
    list->at = pattern->pool_size;
    list->room = room;
    pattern->pool_size += room;
    return true;
}

static inline bool append(lw_pattern *pattern, lw_pattern_list *list, uint32_t item, lw_error *err)
{
    if (list->count == list->room && !enlarge(pattern, list, err))
        return false;
    pattern->pool[list->at + list->count++] = item;
    return true;
}

/* Adds an entry, unless it is a loop or the target's mark says that `source` has it. */
static inline bool join(lw_pattern *pattern, uint32_t source, uint32_t target, lw_error *err)
{
    lw_pattern_node *to = &pattern->nodes[target];
    if (target == source || to->mark == source)
        return true;
    to->mark = source;
    to->live_sources++;
    return append(pattern, &pattern->nodes[source].targets, target, err) &&
           append(pattern, &to->sources, source, err);
}

static bool copy_policy(lw_pattern *pattern, const lw_block *block, uint32_t hub, lw_error *err)
{
    pattern->context = block->context;
    pattern->pool_size = pattern->later_count = 0;
    pattern->steps = 0;
    if (!LW_RESERVE(block->context, pattern->nodes, block->node_count, err) ||
        !LW_RESERVE(block->context, pattern->order, block->node_count, err) ||
        !LW_RESERVE(block->context, pattern->waiting, block->node_count, err) ||
        !LW_RESERVE(block->context, pattern->pool, 1, err))
        return false;
    for (uint32_t node = 0; node < block->node_count; node++) {
        pattern->nodes[node] = (lw_pattern_node){.mark = LW_NONE};
        pattern->waiting[node] = node;
    }
    for (uint32_t node = 0; node < block->node_count; node++)
        LW_FOREACH_ENTRY (entry, block, block->policy[node])
            if (block->target[entry] != hub && !join(pattern, node, block->target[entry], err))
                return false;
    return true;
}

/* Gives `source` the targets of `pivot` in its place. */
static bool bypass(lw_pattern *pattern, uint32_t source, uint32_t pivot, lw_error *err)
{
    lw_pattern_node *from = &pattern->nodes[source];
    uint32_t *targets = pattern->pool + from->targets.at;
    for (uint32_t i = from->earlier; i < from->targets.count; i++) {
        pattern->nodes[targets[i]].mark = source;
        if (targets[i] == pivot) {
            targets[i] = targets[from->earlier];
            targets[from->earlier] = pivot;
        }
    }
    pattern->steps += from->targets.count - from->earlier++;
    const lw_pattern_node *by = &pattern->nodes[pivot];
    pattern->steps += by->targets.count - by->earlier;
    for (uint32_t i = by->earlier; i < by->targets.count; i++)
        if (!join(pattern, source, pattern->pool[by->targets.at + i], err))
            return false;
    return true;
}

static bool eliminate(lw_pattern *pattern, uint32_t pivot, lw_error *err)
{
    lw_pattern_node *at = &pattern->nodes[pivot];
    at->live_sources = LW_NONE;
    at->first_later = pattern->later_count;
    lw_targets later = lw_pattern_later(pattern, pivot);
    pattern->later_count += later.count;
    for (uint32_t i = 0; i < later.count; i++)
        pattern->nodes[later.nodes[i]].live_sources--;
    for (uint32_t i = 0; i < at->sources.count; i++) {
        uint32_t source = pattern->pool[at->sources.at + i];
        if (pattern->nodes[source].live_sources != LW_NONE && !bypass(pattern, source, pivot, err))
            return false;
    }
    return true;
}

static uint64_t price(const lw_pattern *pattern, uint32_t node)
{
    return (uint64_t)pattern->nodes[node].live_sources * lw_pattern_later(pattern, node).count;
}

lw_attempt lw_pattern_find(lw_pattern *pattern, const lw_block *block, uint32_t hub,
                           int64_t *effort, lw_error *err)
{
    *effort -= (int64_t)block->node_count * NODE_COST;
    if (*effort < 0)
        return LW_ATTEMPT_TOO_COSTLY;
    if (!copy_policy(pattern, block, hub, err))
        return LW_ATTEMPT_FAILED;
    uint64_t pool_limit = MAX(LEAST_POOL_LIMIT, (uint64_t)block->entry_count * POOL_PER_ENTRY);
    pool_limit = MIN(pool_limit, UINT32_MAX / 2);
    uint32_t done = 0;
    for (uint64_t bar = 1; done < block->node_count; bar += bar / 4 + 1) {
        uint32_t count = block->node_count - done, kept = 0;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t node = pattern->waiting[i];
            if (price(pattern, node) > bar) {
                pattern->waiting[kept++] = node;
                continue;
            }
            uint64_t steps = pattern->steps;
            if (!lw_keep_going(block->context, err) || !eliminate(pattern, node, err))
                return LW_ATTEMPT_FAILED;
            pattern->order[done++] = node;
            *effort -= (int64_t)(pattern->steps - steps) * STEP_COST;
            if (*effort < 0 || pattern->pool_size > pool_limit)
                return LW_ATTEMPT_TOO_COSTLY;
        }
        /* What is left gets denser, so it will cost more than this. */
        if (4 * (uint64_t)kept * MIN(bar, UINT32_MAX / 64) * STEP_COST > (uint64_t)*effort)
            return LW_ATTEMPT_TOO_COSTLY;
    }
    return LW_ATTEMPT_SOLVED;
}

/* Markowitz's rule: eliminate first the vertices with the least product of sources and targets.
 * Each round takes all that are under a bar, and then raises it. */
#include "solvers/unbounded/elimination/markowitz.h"

#include <glib.h>

enum {
    VERTEX_COST = 60,
    STEP_COST = 2,
    LEAST_POOL_LIMIT = 1 << 26,
    POOL_PER_ENTRY = 32,
};

void lw_pattern_clear(lw_fill_pattern *pattern)
{
    lw_free(pattern->vertices);
    lw_free(pattern->order);
    lw_free(pattern->waiting);
    lw_free(pattern->pool);
    *pattern = (lw_fill_pattern){0};
}

static bool enlarge(lw_fill_pattern *pattern, lw_pattern_list *list, lw_error *err)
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

static inline bool append(lw_fill_pattern *pattern, lw_pattern_list *list, uint32_t item,
                          lw_error *err)
{
    if (list->count == list->room && !enlarge(pattern, list, err))
        return false;
    pattern->pool[list->at + list->count++] = item;
    return true;
}

/* Adds an entry, unless it is a loop or the target's mark says that `source` has it. */
static inline bool join(lw_fill_pattern *pattern, uint32_t source, uint32_t target, lw_error *err)
{
    lw_pattern_vertex *to = &pattern->vertices[target];
    if (target == source || to->mark == source)
        return true;
    to->mark = source;
    to->live_sources++;
    return append(pattern, &pattern->vertices[source].targets, target, err) &&
           append(pattern, &to->sources, source, err);
}

static bool copy_policy(lw_fill_pattern *pattern, const lw_equations *eq, uint32_t reference,
                        lw_error *err)
{
    pattern->context = eq->context;
    pattern->pool_size = pattern->later_count = 0;
    pattern->steps = 0;
    if (!LW_RESERVE(eq->context, pattern->vertices, eq->vertex_count, err) ||
        !LW_RESERVE(eq->context, pattern->order, eq->vertex_count, err) ||
        !LW_RESERVE(eq->context, pattern->waiting, eq->vertex_count, err) ||
        !LW_RESERVE(eq->context, pattern->pool, 1, err))
        return false;
    for (uint32_t vertex = 0; vertex < eq->vertex_count; vertex++) {
        pattern->vertices[vertex] = (lw_pattern_vertex){.mark = LW_NONE};
        pattern->waiting[vertex] = vertex;
    }
    for (uint32_t vertex = 0; vertex < eq->vertex_count; vertex++)
        LW_FOREACH_ENTRY (entry, eq, eq->policy[vertex])
            if (eq->target[entry] != reference && !join(pattern, vertex, eq->target[entry], err))
                return false;
    return true;
}

/* Gives `source` the targets of `pivot` in its place. */
static bool bypass(lw_fill_pattern *pattern, uint32_t source, uint32_t pivot, lw_error *err)
{
    lw_pattern_vertex *from = &pattern->vertices[source];
    uint32_t *targets = pattern->pool + from->targets.at;
    for (uint32_t i = from->earlier; i < from->targets.count; i++) {
        pattern->vertices[targets[i]].mark = source;
        if (targets[i] == pivot) {
            targets[i] = targets[from->earlier];
            targets[from->earlier] = pivot;
        }
    }
    pattern->steps += from->targets.count - from->earlier++;
    const lw_pattern_vertex *by = &pattern->vertices[pivot];
    pattern->steps += by->targets.count - by->earlier;
    for (uint32_t i = by->earlier; i < by->targets.count; i++)
        if (!join(pattern, source, pattern->pool[by->targets.at + i], err))
            return false;
    return true;
}

static bool eliminate(lw_fill_pattern *pattern, uint32_t pivot, lw_error *err)
{
    lw_pattern_vertex *at = &pattern->vertices[pivot];
    at->live_sources = LW_NONE;
    at->first_later = pattern->later_count;
    lw_targets later = lw_pattern_later(pattern, pivot);
    pattern->later_count += later.count;
    for (uint32_t i = 0; i < later.count; i++)
        pattern->vertices[later.vertices[i]].live_sources--;
    for (uint32_t i = 0; i < at->sources.count; i++) {
        uint32_t source = pattern->pool[at->sources.at + i];
        if (pattern->vertices[source].live_sources != LW_NONE &&
            !bypass(pattern, source, pivot, err))
            return false;
    }
    return true;
}

static uint64_t price(const lw_fill_pattern *pattern, uint32_t vertex)
{
    return (uint64_t)pattern->vertices[vertex].live_sources *
           lw_pattern_later(pattern, vertex).count;
}

lw_attempt lw_pattern_find(lw_fill_pattern *pattern, const lw_equations *eq, uint32_t reference,
                           int64_t *effort, lw_error *err)
{
    *effort -= (int64_t)eq->vertex_count * VERTEX_COST;
    if (*effort < 0)
        return LW_ATTEMPT_TOO_COSTLY;
    if (!copy_policy(pattern, eq, reference, err))
        return LW_ATTEMPT_FAILED;
    uint64_t pool_limit = MAX(LEAST_POOL_LIMIT, (uint64_t)eq->entry_count * POOL_PER_ENTRY);
    pool_limit = MIN(pool_limit, UINT32_MAX / 2);
    uint32_t done = 0;
    for (uint64_t bar = 1; done < eq->vertex_count; bar += bar / 4 + 1) {
        uint32_t count = eq->vertex_count - done, kept = 0;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t vertex = pattern->waiting[i];
            if (price(pattern, vertex) > bar) {
                pattern->waiting[kept++] = vertex;
                continue;
            }
            uint64_t steps = pattern->steps;
            if (!lw_keep_going(eq->context, err) || !eliminate(pattern, vertex, err))
                return LW_ATTEMPT_FAILED;
            pattern->order[done++] = vertex;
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

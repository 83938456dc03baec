/* The order in which the vertices of a system are eliminated under its policy, and the entries that
 * this fills in. It holds no numbers, so it serves floating point and rationals alike. */
#pragma once

#include "solvers/unbounded/equations.h"

/* Items of the pattern's pool. */
typedef struct {
    uint32_t at, count, room;
} lw_pattern_list;

typedef struct {
    /* The first `earlier` targets are eliminated before the vertex, in this order. */
    lw_pattern_list targets, sources;
    uint32_t earlier;
    uint32_t live_sources; /* LW_NONE once the vertex is eliminated */
    uint32_t mark;
    uint32_t first_later; /* numbers the later targets of all vertices */
} lw_pattern_vertex;

/* Start it as all zero. It may be found again and again, and keeps its memory. */
typedef struct {
    lw_context *context;
    lw_pattern_vertex *vertices;
    uint32_t *order, *waiting, *pool;
    uint32_t pool_size, pool_room, later_count;
    uint64_t steps; /* bounds the multiplications of an elimination */
} lw_fill_pattern;

/* Coming to `reference` (LW_NONE for no vertex) counts as leaving. Takes its cost from `*effort`.
 */
lw_attempt lw_pattern_find(lw_fill_pattern *pattern, const lw_equations *eq, uint32_t reference,
                           int64_t *effort, lw_error *err);
void lw_pattern_clear(lw_fill_pattern *pattern);

/* The targets of a vertex that are eliminated before it, or after it. */
typedef struct {
    const uint32_t *vertices;
    uint32_t count;
    uint32_t first; /* the number of the first, if they are later ones */
} lw_targets;

static inline lw_targets lw_pattern_earlier(const lw_fill_pattern *pattern, uint32_t vertex)
{
    const lw_pattern_vertex *at = &pattern->vertices[vertex];
    return (lw_targets){pattern->pool + at->targets.at, at->earlier, 0};
}

static inline lw_targets lw_pattern_later(const lw_fill_pattern *pattern, uint32_t vertex)
{
    const lw_pattern_vertex *at = &pattern->vertices[vertex];
    return (lw_targets){pattern->pool + at->targets.at + at->earlier,
                        at->targets.count - at->earlier, at->first_later};
}

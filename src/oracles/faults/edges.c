/* A step's edges start as one copy of the source, at the end of the list. Each process that takes
 * part then multiplies those from `first` on by its results. Packings have a slot for every local
 * state that can be occupied, so recounting never fails. */
#include "oracles/faults/edges.h"

static lw_context *context_of(const lw_packing *packing)
{
    return packing->locals->swarm->context;
}

lw_edges *lw_edges_new(const lw_packing *packing, uint32_t many, lw_error *err)
{
    g_autoptr(lw_edges) edges = g_new(lw_edges, 1);
    *edges = (lw_edges){packing, many, .unpacked = lw_counter_state_new(packing),
                        .width = packing->words * (many == LW_EXACT_COUNTS ? 1 : 3)};
    if (!LW_RESERVE(context_of(packing), edges->parts, packing->locals->agent_count, err))
        return NULL;
    return g_steal_pointer(&edges);
}

void lw_edges_free(lw_edges *edges)
{
    if (!edges)
        return;
    lw_counter_state_clear(&edges->unpacked);
    LW_FREE_ALL(edges->steps.items, edges->step_of, edges->keys, edges->parts);
    g_free(edges);
}

static bool grow(lw_edges *edges, uint64_t count, lw_error *err)
{
    lw_context *context = context_of(edges->packing);
    if (count > INT32_MAX)
        return lw_unsupported(err, LW_NOWHERE, "a state is past the limit of %d transitions",
                              INT32_MAX);
    if (!LW_RESERVE(context, edges->keys, count * edges->width, err) ||
        !LW_RESERVE(context, edges->step_of, count, err))
        return false;
    edges->capacity = count;
    return lw_keep_going(context, err);
}

static inline bool make_room(lw_edges *edges, uint64_t more, lw_error *err)
{
    return lw_effort_spend(edges->effort, more * (1 + edges->width / 4), err) &&
           (edges->count + more <= edges->capacity || grow(edges, edges->count + more, err));
}

/* Appends `copies` of the `length` edges from `first` on. */
static inline bool repeat(lw_edges *edges, uint32_t first, uint32_t length, uint32_t copies,
                          lw_error *err)
{
    if (!make_room(edges, (uint64_t)length * copies, err))
        return false;
    for (; copies; copies--, edges->count += length)
        memcpy(lw_edge_key(edges, edges->count, 0), lw_edge_key(edges, first, 0),
               (size_t)length * edges->width * sizeof(uint64_t));
    return true;
}

static const lw_result *results_of(const lw_edges *edges, const lw_local_move *move)
{
    return &edges->packing->locals->results[move->first_result];
}

static inline bool move_individual(lw_edges *edges, uint32_t first, uint32_t individual,
                                   const lw_local_move *move, lw_error *err)
{
    uint32_t length = edges->count - first;
    if (!repeat(edges, first, length, move->result_count - 1, err))
        return false;
    for (uint32_t r = 0, edge = first; r < move->result_count; r++)
        for (uint32_t k = 0; k < length; k++)
            lw_packed_move(edges->packing, lw_edge_key(edges, edge++, LW_EDGE_TARGET), individual,
                           results_of(edges, move)[r].target);
    return true;
}

static inline void arrive(const lw_edges *edges, uint32_t edge, uint32_t from, uint32_t to,
                          uint32_t count)
{
    const lw_packing *packing = edges->packing;
    lw_packed_recount(packing, lw_edge_key(edges, edge, LW_EDGE_TARGET), to, count, edges->many);
    if (edges->many == LW_EXACT_COUNTS || from == to)
        return;
    lw_packed_recount(packing, lw_edge_key(edges, edge, LW_EDGE_LEFT), from, 1, 1);
    lw_packed_recount(packing, lw_edge_key(edges, edge, LW_EDGE_ENTERED), to, 1, 1);
}

/* A saturated count may stay saturated when one agent leaves. Only the edge `first` is there so
 * far. */
static inline bool move_one(lw_edges *edges, uint32_t first, lw_group group,
                            const lw_local_move *move, lw_error *err)
{
    const lw_result *results = results_of(edges, move);
    bool open = group.count == edges->many;
    uint32_t count = move->result_count;
    for (uint32_t r = 0; open && r < move->result_count; r++)
        count += results[r].target != group.local;
    if (!repeat(edges, first, 1, count - 1, err))
        return false;
    for (uint32_t r = 0, edge = first; r < move->result_count; r++) {
        uint32_t to = results[r].target;
        if (to != group.local) {
            if (open)
                arrive(edges, edge++, group.local, to, 1);
            lw_packed_recount(edges->packing, lw_edge_key(edges, edge, LW_EDGE_TARGET), group.local,
                              -1, edges->many);
            arrive(edges, edge, group.local, to, 1);
        }
        edge++;
    }
    return true;
}

static int compare_keys(const void *a, const void *b, void *size)
{
    return memcmp(a, b, *(size_t *)size);
}

/* Moves the distinct edges from `from` on down to `to`, and ends the list with them. */
static void keep_distinct(lw_edges *edges, uint32_t to, uint32_t from)
{
    size_t size = edges->width * sizeof(uint64_t);
    uint32_t end = edges->count;
    qsort_r(lw_edge_key(edges, from, 0), end - from, size, compare_keys, &size);
    edges->count = to;
    for (uint32_t edge = from; edge < end; edge++) {
        const uint64_t *key = lw_edge_key(edges, edge, 0);
        if (edge == from ||
            !lw_key_equal(key, lw_edge_key(edges, edges->count - 1, 0), edges->width))
            lw_key_copy(lw_edge_key(edges, edges->count++, 0), key, edges->width);
    }
}

/* Merging after each group keeps the work near the number of distinct targets. */
static bool move_group(lw_edges *edges, uint32_t first, lw_group group, const lw_local_move *move,
                       lw_error *err)
{
    const lw_result *results = results_of(edges, move);
    uint32_t end = edges->count;
    if (move->result_count == 1) {
        for (uint32_t edge = first; edge < end; edge++)
            arrive(edges, edge, group.local, results->target, group.count);
        return lw_effort_spend(edges->effort, end - first, err);
    }
    lw_split_first(edges->parts, move->result_count, group.count);
    do {
        uint32_t start = edges->count;
        if (!repeat(edges, first, end - first, 1, err))
            return false;
        for (uint32_t r = 0; r < move->result_count; r++)
            for (uint32_t edge = start; edges->parts[r] && edge < edges->count; edge++)
                arrive(edges, edge, group.local, results[r].target, edges->parts[r]);
    } while (lw_split_next(edges->parts, move->result_count, group.count, edges->many));
    keep_distinct(edges, first, end);
    return true;
}

static bool move_everyone(lw_edges *edges, uint32_t first, uint32_t action, lw_error *err)
{
    const lw_locals *locals = edges->packing->locals;
    const lw_counter_state *unpacked = &edges->unpacked;
    lw_packed_clear_crowd(edges->packing, lw_edge_key(edges, first, LW_EDGE_TARGET));
    for (const lw_group *group = unpacked->groups; group < unpacked->groups + unpacked->group_count;
         group++)
        if (!move_group(edges, first, *group, lw_locals_move(locals, group->local, action), err))
            return false;
    for (uint32_t i = 1; i < edges->packing->capacity.individuals; i++)
        if (!move_individual(edges, first, i,
                             lw_locals_move(locals, unpacked->individuals[i], action), err))
            return false;
    return true;
}

static inline bool take_step(lw_edges *edges, uint32_t first, const lw_swarm_step *step,
                             lw_error *err)
{
    if (step->mover == LW_MOVER_INDIVIDUAL)
        return move_individual(edges, first, step->index, step->move, err);
    if (step->mover == LW_MOVER_CROWD)
        return move_one(edges, first, edges->unpacked.groups[step->index], step->move, err);
    return move_everyone(edges, first, step->action, err);
}

bool lw_edges_list(lw_edges *edges, const uint64_t *state, lw_error *err)
{
    uint32_t words = edges->packing->words;
    edges->count = 0;
    if (!lw_steps_list(edges->packing->locals, &edges->unpacked, &edges->steps, err))
        return false;
    for (uint32_t s = 0; s < edges->steps.count; s++) {
        const lw_swarm_step *step = &edges->steps.items[s];
        if (!make_room(edges, 1, err))
            return false;
        uint32_t first = edges->count++;
        uint64_t *key = lw_edge_key(edges, first, 0);
        lw_key_copy(key, state, words);
        if (edges->width > words)
            memset(key + words, 0, (edges->width - words) * sizeof *key);
        if (!take_step(edges, first, step, err) ||
            (step->partner && !move_individual(edges, first, 0, step->partner, err)))
            return false;
        for (uint32_t edge = first; edge < edges->count; edge++)
            edges->step_of[edge] = s;
    }
    return true;
}
